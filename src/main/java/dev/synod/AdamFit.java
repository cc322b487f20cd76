package dev.synod;

import ai.djl.ndarray.NDArray;
import ai.djl.nn.Parameter;
import dev.synod.data.Clock;
import dev.synod.data.Encoding;
import dev.synod.data.Rows;
import dev.synod.data.Split;
import dev.synod.family.Distribution;
import dev.synod.infer.Epochs;
import dev.synod.infer.Optimizer;
import dev.synod.infer.Schedule;
import dev.synod.inspect.History;
import dev.synod.model.ArraySource;
import dev.synod.model.Average;
import dev.synod.model.Mixture;
import dev.synod.model.Predictive;
import dev.synod.nn.Branching;
import dev.synod.nn.LinearGate;
import dev.synod.nn.Tree;
import dev.synod.nn.Weights;
import dev.synod.select.Candidates;
import dev.synod.select.Plausibility;
import dev.synod.select.Replica;
import dev.synod.tensor.Host;
import dev.synod.tensor.Noise;
import dev.synod.tensor.Ops;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;
import java.util.function.IntToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** Trains every candidate number of experts and every restart as one stack, and keeps the best. */
final class AdamFit {
  private static final int CHECKED_ROWS = 4_096;

  private final Job job;
  private final Spec spec;
  private final Candidates candidates;
  private final Mixture stack;
  private final Rows training;
  private final @Nullable Rows validation;

  /** The stack after training, and each replica's validation NLL or, failing that, its BIC. */
  private record Trained(Optimizer.Result result, IntToDoubleFunction loss) {}

  AdamFit(Job job, Spec spec) {
    this.job = job;
    this.spec = spec;
    candidates = new Candidates(spec.get(Option.EXPERTS), spec.get(Option.RESTARTS));
    stack = job.architecture(spec).mixture(candidates.trees());
    Split split = job.data().split(spec);
    boolean holdsOut = split.held().length > 0;
    training = holdsOut ? rows(split.kept()) : job.rows();
    validation = holdsOut ? rows(split.held()) : null;
  }

  Findings run() {
    Weights start = job.start(stack, candidates.replicas(), spec.get(Option.BATCH));
    Trained trained = train(start);
    double[] before = height(stack, start);
    double[] after = height(stack, trained.result.weights());
    IntToDoubleFunction score =
        r -> Job.diverged(before[r], after[r]) ? Double.NaN : -trained.loss.applyAsDouble(r);
    IntPredicate isPlausible = checkPlausibility(trained.result.weights(), score);
    int winner =
        choose(
                trained.result.weights(),
                r -> isPlausible.test(r) ? score.applyAsDouble(r) : Double.NaN)
            .orElseThrow(Job::divergence);

    Findings.Evidence evidence = new Findings.Evidence();
    List<Integer> finalists =
        candidates
            .finalists(score)
            .map(r -> candidates.layoutOf(r).equals(candidates.layoutOf(winner)) ? winner : r)
            .boxed()
            .toList();
    evidence.candidates =
        finalists.stream()
            .map(r -> candidate(candidates.layoutOf(r), trained.loss.applyAsDouble(r)))
            .toList();
    evidence.history =
        new History(
            finalists.stream()
                .map(r ->
                    job.curve(
                        candidates.layoutOf(r).experts(),
                        r == winner,
                        trained.result.curves().get(r)))
                .toList(),
            List.of());
    Spec chosen = withExperts(candidates.layoutOf(winner));
    Average model =
        (Average)
            job.architecture(chosen)
                .predictor(replica(trained.result.weights(), winner), List.of());
    if (validation != null) {
      Refinement refinement = new Refinement(job, spec, validation);
      model = refinement.calibrate(model);
      evidence.validationNll =
          -Job.score(model.mixture(), model.weights(), validation)[0] / knownShare(validation)
              - job.logJacobian();
      model = refinement.finish(model, trained.result.best().get(winner).steps());
    } else if (2 * stack.freeParameters(candidates.layoutOf(winner).experts()) > training.count()) {
      job.notices()
          .accept("under two rows for each parameter, and none held out: it may be overconfident");
    }
    return new Findings(chosen, model, Findings.Estimates.of(model), evidence);
  }

  private Trained train(Weights start) {
    int rows = training.count();
    Optimizer.Result result =
        job.train(
            spec,
            stack,
            start,
            training,
            part -> validation == null ? null : stopping(part.apply(validation)));
    double share = knownShare(validation == null ? training : validation);
    if (validation != null) {
      return new Trained(result, r -> -result.best().get(r).score() / share - job.logJacobian());
    }
    double[] scores = Job.score(stack, result.weights(), training);
    return new Trained(
        result,
        r ->
            Candidates.bic(
                rows * (scores[r] + share * job.logJacobian()),
                stack.freeParameters(candidates.layoutOf(r).experts()),
                rows * share));
  }

  static Optimizer optimizer(Job job, Spec spec, Mixture stack, int rows) {
    Optimizer plain = Job.optimizer(spec, rows);
    Parameter gate =
        stack.gate() instanceof LinearGate flat
            ? flat.weight()
            : stack.gate() instanceof Branching tree ? tree.weight() : null;
    if (gate == null || !stack.experts().isLinear()) {
      return plain;
    }
    Schedule schedule = plain.schedule().faster(gate, Defaults.fewTerms(job.data().encoding()));
    return new Optimizer(plain.batch(), plain.steps(), schedule);
  }

  private Optimizer.Validation stopping(Rows held) {
    long perEpoch = Epochs.steps(training.count(), spec.get(Option.BATCH));
    return new Optimizer.Validation(
        held,
        (weights, rows) -> Job.score(stack, weights, rows),
        spec.get(Option.PATIENCE) * perEpoch);
  }

  private double[] height(Mixture mixture, Weights weights) {
    return job.height(
        job.posterior(spec, mixture, training), weights, training, mixture.valuesPerRow());
  }

  /** Each replica's mean and variance on the table's rows, beside the simplest finalist's. */
  private IntPredicate checkPlausibility(Weights weights, IntToDoubleFunction score) {
    Encoding encoding = job.data().encoding();
    OptionalInt simplest = candidates.finalists(score).findFirst();
    if (simplest.isEmpty()
        || spec.hasMemory()
        || !encoding.target().isNumber()
        || encoding.targets().size() > 1) {
      return _ -> true;
    }
    Average all = new Average(stack, weights);
    double[] means =
        job.rows()
            .spread(CHECKED_ROWS)
            .meanOfChunks(
                all.valuesPerRow(),
                chunk -> {
                  Predictive each = all.predict(chunk.terms());
                  Distribution.OverNumbers members = (Distribution.OverNumbers) each.members();
                  NDArray shares = each.logWeights().softmax(1);
                  NDArray mean = Ops.sum(shares.mul(members.mean()), 1).expandDims(1);
                  NDArray variance =
                      Ops.sum(
                          shares.mul(members.mean().sub(mean).square().add(members.variance())), 1);
                  return Ops.mean(
                      Ops.concat(
                          List.of(mean.sub(chunk.targets()).square().squeeze(1), variance), 0),
                      1);
                });
    IntFunction<Plausibility> ofReplica =
        r -> new Plausibility(means[r], means[weights.replicas() + r]);
    return r ->
        r == simplest.getAsInt()
            || ofReplica.apply(r).holdsBeside(ofReplica.apply(simplest.getAsInt()));
  }

  private OptionalInt choose(Weights weights, IntToDoubleFunction score) {
    if (validation == null) {
      return candidates.best(score);
    }
    NDArray each =
        validation.mapChunks(
            weights.replicas() * stack.valuesPerRow(),
            chunk -> stack.logLikelihood(weights.store(Noise.ENGINE), chunk));
    return candidates.simplestAsGood(score, r -> Host.doubles(Ops.narrow(each, 0, r, 1)));
  }

  private Summary.Candidate candidate(Tree tree, double loss) {
    return new Summary.Candidate(
        tree.experts(),
        Summary.Candidate.nested(tree),
        validation == null ? null : loss,
        validation == null ? loss : null,
        null,
        null,
        null,
        null,
        null);
  }

  private Spec withExperts(Tree tree) {
    Spec chosen = spec.set(Option.EXPERTS, List.of(tree));
    return spec.has(Option.TOP_K)
        ? chosen.set(Option.TOP_K, Math.min(tree.experts(), spec.get(Option.TOP_K)))
        : chosen;
  }

  /** One replica's arrays, without the experts that were masked. */
  private ArraySource replica(Weights weights, int replica) {
    Map<String, NDArray> arrays =
        Replica.of(weights, replica, candidates.layoutOf(replica)).arrays();
    return (name, shape, type) -> Objects.requireNonNull(arrays.get(name));
  }

  private Rows rows(int[] indices) {
    return job.rows().take(Host.indices(job.rows().manager(), indices));
  }

  /** A gap in a chain is a row that scores 0. */
  private double knownShare(Rows rows) {
    return spec.hasMemory() ? Host.doubles(Clock.of(rows.terms()).known().mean())[0] : 1;
  }
}
