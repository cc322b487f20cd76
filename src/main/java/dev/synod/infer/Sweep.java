package dev.synod.infer;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Parameter;
import dev.synod.data.Observations;
import dev.synod.model.Latent;
import dev.synod.nn.Tree;
import dev.synod.nn.Weights;
import dev.synod.part.Part;
import dev.synod.tensor.Autodiff;
import dev.synod.tensor.Cores;
import dev.synod.tensor.Host;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Scope;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * One pass of a stack over the rows: an E-step, reduced chunk by chunk to what the M-steps need.
 *
 * @param mixture in float64, under a dense gate
 * @param trees each replica's, from which another machine can build the same sweep; may be empty
 */
public record Sweep(Latent mixture, List<Part> parts, Assignment assignment, List<Tree> trees) {
  private static final int POORLY = 10; // times less well than a step of Adam

  /**
   * Sums for each replica.
   *
   * @param logLikelihood of the targets given the inputs, whatever the gate
   * @param entropy of the responsibilities
   * @param logPrior the rest of the objective
   */
  public record Scores(double logLikelihood, double entropy, double logPrior) {}

  public Sweep(Latent mixture, List<Part> parts, Assignment assignment) {
    this(mixture, parts, assignment, List.of());
  }

  public Sweep with(Assignment other) {
    return new Sweep(mixture, parts, other);
  }

  /**
   * Runs passes on one thread unless they are long: chunks are small, and split between cores
   * poorly.
   */
  public <T> T onSuitableCores(Observations data, int replicas, Supplier<T> work) {
    return Cores.suitedTo(replicas * mixture.valuesPerRow() * data.rows() / POORLY, work);
  }

  /** What a {@link SweepLoop} climbs. */
  public Landscape on(Observations data) {
    return new SweptRows(this, data);
  }

  Landscape.Pass over(Observations data, Weights at, boolean withMetrics) {
    Reduction reduction =
        new Reduction(this, withMetrics ? Reduction.Kind.STATISTICS : Reduction.Kind.GRADIENT, at);
    List<NDArray> sums = data.sum(reduction);
    List<List<NDArray>> metrics = withMetrics ? reduction.metrics(sums) : List.of();
    List<NDArray> prior = prior(reduction.tracked());
    return new Landscape.Pass(
        sums.get(0).add(prior.get(0)), sums.get(1).add(prior.get(1)), sums.get(2), metrics);
  }

  /** {@code [replicas]}. */
  public NDArray logPrior(Weights at) {
    List<NDArray> terms = priorTerms(at);
    return terms.isEmpty()
        ? at.manager().zeros(new Shape(at.replicas()), DataType.FLOAT64)
        : Ops.sum(Weights.flatten(terms), 1);
  }

  /** The log prior and its gradient, at tracked weights. Both broadcast to a pass's. */
  List<NDArray> prior(Weights tracked) {
    List<NDArray> terms = Autodiff.recording(true, () -> priorTerms(tracked));
    if (terms.isEmpty()) {
      return Collections.nCopies(2, tracked.manager().zeros(new Shape(1), DataType.FLOAT64));
    }
    List<NDArray> pull =
        Autodiff.weightedGradient(
            terms, terms.stream().map(NDArray::onesLike).toList(), tracked.learned());
    return List.of(Ops.sum(Weights.flatten(terms).stopGradient(), 1), Weights.flatten(pull));
  }

  /** Every part's M-step, {@code [replicas, coordinates]}. */
  NDArray step(Weights at, NDArray gradient, List<List<NDArray>> metrics) {
    Weights slopes = at.unflatten(gradient);
    Map<Parameter, NDArray> steps = new HashMap<>();
    for (int i = 0; i < parts.size(); i++) {
      steps.putAll(parts.get(i).step(at, slopes, metrics.get(i)));
    }
    return Weights.flatten(at.learnedParameters().stream().map(steps::get).toList());
  }

  /** Joins what the parts say of their parameters into {@code [replicas, coordinates]}. */
  NDArray gather(
      Weights at,
      Function<Part, Map<Parameter, NDArray>> question,
      UnaryOperator<NDArray> otherwise) {
    Map<Parameter, NDArray> answers = new HashMap<>();
    parts.forEach(part -> answers.putAll(question.apply(part)));
    return Weights.flatten(
        at.learnedParameters().stream()
            .map(p ->
                answers.containsKey(p)
                    ? answers.get(p).broadcast(at.get(p).getShape())
                    : otherwise.apply(at.get(p)))
            .toList());
  }

  public List<Scores> score(Observations data, Weights at) {
    Supplier<double[]> pass =
        () -> Host.doubles(data.sum(new Reduction(this, Reduction.Kind.SCORES, at)).get(0));
    double[] sums = onSuitableCores(data, at.replicas(), () -> Scope.call(pass));
    double[] priors = Scope.call(() -> Host.doubles(logPrior(at)));
    return IntStream.range(0, at.replicas())
        .mapToObj(r -> new Scores(sums[r], sums[at.replicas() + r], priors[r]))
        .toList();
  }

  private List<NDArray> priorTerms(Weights at) {
    return parts.stream().flatMap(part -> part.logPrior(at).stream()).toList();
  }
}
