package dev.synod;

import ai.djl.ndarray.NDArray;
import dev.synod.data.Term;
import dev.synod.infer.Assignment;
import dev.synod.infer.Information;
import dev.synod.infer.Sweep;
import dev.synod.model.Average;
import dev.synod.model.MeanField;
import dev.synod.model.Mixture;
import dev.synod.nn.Tree;
import dev.synod.nn.Weights;
import dev.synod.part.Hyperprior;
import dev.synod.part.Parts;
import dev.synod.select.Factors;
import dev.synod.select.Loss;
import dev.synod.select.Replica;
import dev.synod.select.Search;
import dev.synod.select.Solution;
import dev.synod.tensor.Host;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Randomness;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.function.BinaryOperator;
import java.util.function.ToDoubleFunction;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Fits a mixture of linear experts by variational Bayes, and averages draws from each candidate in
 * proportion to its bound. Under EM the same factors learn a sparse prior, and only their mode is
 * kept.
 */
final class MeanFieldFit {
  // Of precisions, on standardised terms. A logit's coefficients can be far larger than a number's.
  private static final Hyperprior OF_NUMBERS = new Hyperprior.Gamma(1, 0.1);
  private static final Hyperprior OF_LOGITS = new Hyperprior.Gamma(1, 1);
  private static final double SPARSE_INTERCEPT_SD = 10;
  private static final int AMPLE_ROWS = 10; // for each coefficient

  private static final double CONTENDING = 15; // how far under the best a bound may be

  private final Job job;
  private final Spec spec;
  private final LinearSearch searching;

  MeanFieldFit(Job job, Spec spec) {
    this.job = job;
    this.spec = spec;
    searching = new LinearSearch(job, spec, this::stack);
  }

  Findings run() {
    List<Solution> tried = candidates();
    Solution best =
        tried.stream()
            .filter(this::isAllowed)
            .max(Comparator.comparingDouble(this::bound))
            .orElseThrow(Job::divergence);
    Findings.Evidence evidence = searching.evidence(isSparse() ? best : best.inCanonicalOrder());
    ToDoubleFunction<Solution> odds =
        each -> isAllowed(each) ? Math.exp(bound(each) - bound(best)) : 0;
    double total = tried.stream().mapToDouble(odds).sum();
    ToDoubleFunction<Solution> probability = each -> odds.applyAsDouble(each) / total;
    evidence.elbo = bound(best);
    evidence.candidates =
        tried.stream()
            .map(each ->
                Summary.Candidate.of(
                    ordered(each, Map.of()).tree(),
                    each.isSound() ? bound(each) : null,
                    probability.applyAsDouble(each)))
            .toList();

    Factors factors = factors(best);
    Replica mean = ordered(best, factors.mean());
    Average center = average(List.of(mean), List.of(mean.tree()));
    describe(evidence, center, best, factors);

    return new Findings(
        spec.set(Option.EXPERTS, List.of(mean.tree())),
        spec.has(Option.DRAWS) ? draw(best, tried, probability, evidence) : center,
        Findings.Estimates.of(center),
        evidence);
  }

  /** The best solution for each tree. Pruning can have made two of them the same. */
  private List<Solution> candidates() {
    Search search = searching.rankedBy(Loss.BOUND);
    Search.Result result = search.run(searching.all(), spec.get(Option.EXPERTS));
    double close = bound(result.winner().best()) - CONTENDING;
    Map<Tree, Solution> byTree = new LinkedHashMap<>();
    for (Search.Entry entry : result.tried()) {
      Solution found = entry.best();
      Solution kept =
          isSparse() && isAllowed(found) && bound(found) > close
              ? reanchored(search, found)
              : found;
      byTree.merge(
          kept.tree(),
          kept,
          BinaryOperator.maxBy(
              Comparator.comparing(this::isAllowed).thenComparingDouble(this::bound)));
    }
    return List.copyOf(byTree.values());
  }

  /**
   * Which of a gate's weights are 0 depends on the branch that they are measured from. So a sparse
   * mixture is put in order, learns its gate's precisions again, and then stays as it is.
   */
  private Solution reanchored(Search search, Solution found) {
    Replica sorted = found.inCanonicalOrder().replica();
    Map<String, NDArray> arrays = new HashMap<>(sorted.arrays());
    field(List.of(sorted.tree())).normals().stream()
        .skip(1)
        .forEach(gate -> arrays.remove(gate.spread().getName()));
    Solution again =
        search.polish(searching.all(), new Replica(sorted.tree(), arrays), found.losses());
    return isAllowed(again) ? again : found;
  }

  private Replica ordered(Solution solution, Map<String, NDArray> arrays) {
    return isSparse() ? new Replica(solution.tree(), arrays) : solution.inCanonicalOrder(arrays);
  }

  private boolean isAllowed(Solution solution) {
    return solution.isSound()
        && Collections.min(solution.outcome().mass())
            >= spec.getOr(Option.MIN_SHARE, 0.0) * searching.all().total();
  }

  private Sweep stack(List<Tree> trees) {
    MeanField field = field(trees);
    Hyperprior ofExperts =
        prior(Option.PRIOR_SD, job.data().encoding().target().isNumber() ? OF_NUMBERS : OF_LOGITS);
    return new Sweep(
        field,
        Parts.of(field, ofExperts, prior(Option.GATE_PRIOR_SD, OF_LOGITS)),
        Assignment.POSTERIOR);
  }

  private MeanField field(List<Tree> trees) {
    return new MeanField(job.architecture(spec).mixture(trees), trees);
  }

  private Hyperprior prior(Option<Double> sd, Hyperprior learned) {
    return isSparse() ? sparse() : spec.has(sd) ? new Hyperprior.Fixed(spec.get(sd)) : learned;
  }

  /**
   * With few rows, enough terms fit by chance to interpolate them, unless each has a price. That
   * slows a climb.
   */
  private Hyperprior sparse() {
    int terms = job.data().encoding().expertInputs().size();
    boolean ample = job.data().total() >= (double) AMPLE_ROWS * terms * spec.mostExperts();
    return new Hyperprior.Relevance(SPARSE_INTERCEPT_SD, ample ? 0 : Math.log(terms) / 2);
  }

  private double bound(Solution solution) {
    return solution.outcome().objective() + job.data().total() * job.logJacobian();
  }

  /** A sparse weight stays if it would lower BIC. Its own prior has taken 1 from its square. */
  private Factors factors(Solution solution) {
    return new Factors(
        field(List.of(solution.tree())),
        solution.replica(),
        job.rows().manager(),
        isSparse() ? Math.max(1, Math.log(job.data().total()) - 1) : 0);
  }

  private void describe(
      Findings.Evidence evidence, Average center, Solution best, Factors factors) {
    evidence.center = center;
    evidence.pruned = factors.pruned();
    Map<String, NDArray> spread = factors.spread();
    if (spread != null) {
      Map<String, NDArray> ordered = ordered(best, spread).arrays();
      evidence.information =
          new Information(
              Weights.assemble(
                  center.mixture(),
                  parameter -> Objects.requireNonNull(ordered.get(parameter.getName()))),
              null);
    }
    if (isSparse()) {
      List<Term> terms = job.data().encoding().terms();
      double[] sizes =
          Host.doubles(
              Ops.sum(center.weights().get(center.mixture().experts().firstWeight()).abs(), 2));
      evidence.kept =
          IntStream.range(0, center.experts())
              .mapToObj(expert ->
                  IntStream.range(1, terms.size())
                      .filter(term -> sizes[expert * terms.size() + term] > 0)
                      .mapToObj(term -> terms.get(term).name())
                      .toList())
              .toList();
    }
  }

  /** The winner's draws come first, and it takes what rounding leaves. */
  private Average draw(
      Solution best,
      List<Solution> tried,
      ToDoubleFunction<Solution> probability,
      Findings.Evidence evidence) {
    int draws = spec.get(Option.DRAWS);
    List<Solution> others = tried.stream().filter(each -> !each.equals(best)).toList();
    ToIntFunction<Solution> share = each -> (int) (draws * probability.applyAsDouble(each));
    Job.requireSavable((double) draws * best.parameters());
    Randomness randomness = job.randomness().fork(2);
    SplittableRandom random = new SplittableRandom(spec.get(Option.SEED));
    List<Replica> replicas = new ArrayList<>();
    List<Tree> trees = new ArrayList<>();
    for (Solution each : Stream.concat(Stream.of(best), others.stream()).toList()) {
      int count =
          trees.isEmpty() ? draws - others.stream().mapToInt(share).sum() : share.applyAsInt(each);
      if (count > 0) {
        Replica drawn = ordered(each, factors(each).draw(count, randomness, random));
        replicas.add(drawn);
        trees.addAll(Collections.nCopies(count, drawn.tree()));
      }
    }
    evidence.drawn = replicas.size() == 1 ? List.of() : trees;
    return average(replicas, trees);
  }

  private Average average(List<Replica> replicas, List<Tree> trees) {
    Mixture mixture = job.architecture(spec).mixture(trees);
    return new Average(
        mixture, Replica.stack(mixture, replicas, job.rows().manager()), trees.get(0).experts(), 0);
  }

  private boolean isSparse() {
    return !Applies.DENSE.holds(spec);
  }
}
