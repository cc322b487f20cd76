package dev.synod;

import dev.synod.data.Observations;
import dev.synod.data.Split;
import dev.synod.infer.Assignment;
import dev.synod.infer.Climb;
import dev.synod.infer.Hessian;
import dev.synod.infer.Information;
import dev.synod.infer.PooledAssignment;
import dev.synod.infer.Sweep;
import dev.synod.model.Average;
import dev.synod.model.Mixture;
import dev.synod.model.PooledClassifier;
import dev.synod.model.PooledMixture;
import dev.synod.nn.Tree;
import dev.synod.nn.Weights;
import dev.synod.part.CoefficientPrior;
import dev.synod.part.Parts;
import dev.synod.select.Criterion;
import dev.synod.select.Replica;
import dev.synod.select.Search;
import dev.synod.select.Solution;
import dev.synod.tensor.Memory;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Fits a mixture of linear experts by EM, and finds its standard errors. */
final class EmFit {
  // Of standard errors under "auto": about ten seconds' work on two cores.
  private static final double MOST_WORK = 2e9;
  private static final int MOST_COEFFICIENTS = 1_000;

  private final Job job;
  private final Spec spec;
  private final LinearSearch searching;
  private final Observations all;
  private List<Summary.Candidate> candidates = List.of();
  private @Nullable Double validationNll;

  EmFit(Job job, Spec spec) {
    this.job = job;
    this.spec = spec;
    searching = new LinearSearch(job, spec, this::stack);
    all = searching.all();
  }

  Findings run() {
    Search.Result result = search();
    Solution best = result.winner().best().inCanonicalOrder();
    Findings.Evidence evidence = searching.evidence(best);
    evidence.candidates = candidates;
    evidence.validationNll = validationNll;
    Spec chosen = spec.set(Option.EXPERTS, List.of(best.tree()));
    Sweep sweep = stack(List.of(best.tree()));
    Weights weights = Replica.stack(sweep.mixture(), List.of(best.replica()), all.manager());
    evidence.logLikelihood = restored(best.scores(), all.total()).logLikelihood();

    String excuse = excuse(sweep, weights);
    if (excuse == null) {
      evidence.information =
          sweep.onSuitableCores(all, 1, () -> Information.at(sweep, all, weights));
    }
    evidence.em = summary(result.winner(), excuse);
    notice(best);
    PooledMixture pooled = sweep.mixture() instanceof PooledMixture whole ? whole : null;
    Average rows =
        new Average(pooled == null ? (Mixture) sweep.mixture() : pooled.mixture(), weights);
    evidence.center = rows;

    return new Findings(
        chosen,
        pooled == null ? rows : new PooledClassifier(pooled, weights),
        Findings.Estimates.of(rows),
        evidence);
  }

  /**
   * With validation rows, it searches without them, is scored on them, and then climbs on every
   * row.
   */
  private Search.Result search() {
    Search search = searching.rankedBy(spec.get(Option.CRITERION));
    Split split = job.data().split(spec);
    Observations training = split.held().length == 0 ? all : all.select(split.kept());
    Search.Result result = search.run(training, spec.get(Option.EXPERTS));
    int[] near = split.held().length == 0 ? findNearRows() : new int[0];
    if (near.length > 0) { // a far input pins a line to itself, from any start that includes it
      Search.Result robust =
          search.extend(search.run(all.select(near), spec.get(Option.EXPERTS)), all);
      result = computeBic(robust) < computeBic(result) ? robust : result;
    }
    candidates = result.tried().stream().map(entry -> candidate(entry, training.total())).toList();
    if (split.held().length == 0) {
      return result;
    }
    Observations held = all.select(split.held());
    validationNll =
        -search.em().score(held, result.winner().best().replica()).logLikelihood() / held.total()
            - job.logJacobian();
    return search.extend(result, all);
  }

  /** All but the far rows; none unless there are some, and the likelihood can discount them. */
  private int[] findNearRows() {
    TrainingSet data = job.data();
    if (!spec.is(Option.FAMILY, Choices.Family.STUDENT_T)
        || spec.hasMemory()
        || data.groups() != null
        || data.whole() != null) {
      return new int[0];
    }
    int[] far = data.matrix().findFarRows();
    return IntStream.range(0, far.length == 0 || 2 * far.length > data.count() ? 0 : data.count())
        .filter(row -> Arrays.binarySearch(far, row) < 0)
        .toArray();
  }

  private double computeBic(Search.Result result) {
    Solution best = result.winner().best();
    return Criterion.BIC.of(best.scores(), best.parameters(), all.total());
  }

  private Sweep stack(List<Tree> trees) {
    return stack(job.architecture(spec), all.total(), trees);
  }

  /** A sweep with a replica for each tree, for rows that weigh so much. */
  static Sweep stack(Architecture architecture, double total, List<Tree> trees) {
    Spec spec = architecture.spec();
    Mixture mixture = architecture.mixture(trees);
    CoefficientPrior prior =
        new CoefficientPrior(
            spec.getOr(Option.PRIOR_SD, Double.POSITIVE_INFINITY),
            spec.is(Option.PRIOR, Choices.Prior.CAUCHY));
    Parts parts =
        new Parts(
            spec.find(Option.SOLVER),
            prior,
            spec.getOr(Option.GATE_PRIOR_SD, Double.POSITIVE_INFINITY),
            total);
    if (spec.isWhole()) {
      PooledMixture pooled = new PooledMixture(mixture);
      return new Sweep(pooled, parts.of(pooled), new PooledAssignment());
    }
    return new Sweep(mixture, parts.of(mixture), Assignment.of(mixture), trees);
  }

  /** Why there will be no standard errors; null if there will. */
  private @Nullable String excuse(Sweep sweep, Weights weights) {
    if (spec.is(Option.STANDARD_ERRORS, Choices.Errors.NONE)) {
      return "they were not asked for";
    }
    long coefficients = Weights.flatten(weights.learned()).size();
    if (spec.is(Option.STANDARD_ERRORS, Choices.Errors.OBSERVED)) {
      Memory.require(
          all.manager().getDevice(),
          16.0 * Double.BYTES * coefficients * coefficients,
          "--standard-errors observed",
          "leave it out");
      return null;
    }
    boolean slow =
        coefficients > MOST_COEFFICIENTS || new Hessian(sweep, all, weights).work() > MOST_WORK;
    return slow ? "they would be slow to find; ask with --standard-errors observed" : null;
  }

  private Sweep.Scores restored(Sweep.Scores scores, double rows) {
    return new Sweep.Scores(
        scores.logLikelihood() + rows * job.logJacobian(), scores.entropy(), scores.logPrior());
  }

  private Summary.Candidate candidate(Search.Entry entry, double rows) {
    Solution best = entry.best();
    Sweep.Scores scores = restored(best.scores(), rows);
    Function<Criterion, @Nullable Double> value =
        criterion -> !best.isSound() ? null : criterion.of(scores, best.parameters(), rows);
    Double held = entry.validationNll();
    return new Summary.Candidate(
        best.tree().experts(),
        Summary.Candidate.nested(best.tree()),
        held == null || !Double.isFinite(held) ? null : held - job.logJacobian(),
        value.apply(Criterion.BIC),
        value.apply(Criterion.AIC),
        value.apply(Criterion.ICL),
        Choices.name(best.outcome().end()),
        null,
        null);
  }

  private Summary.Em summary(Search.Entry winner, @Nullable String excuse) {
    Solution best = winner.best();
    Sweep.Scores scores = restored(best.scores(), all.total());
    return new Summary.Em(
        Criterion.AIC.of(scores, best.parameters(), all.total()),
        Criterion.ICL.of(scores, best.parameters(), all.total()),
        best.outcome().trace().size() - 1,
        best.outcome().end() == Climb.End.CONVERGED,
        winner.tally().starts(),
        winner.tally().agreed(),
        winner.tally().abandoned(),
        winner.tally().discarded(),
        excuse == null ? null : "There are no standard errors: " + excuse + ".");
  }

  private void notice(Solution best) {
    int terms = job.data().encoding().expertInputs().size();
    List<Double> mass = best.outcome().mass();
    for (int expert = 0; expert < mass.size(); expert++) {
      long rows =
          Math.max(1, Math.round(Math.max(mass.get(expert), best.outcome().rows().get(expert))));
      if (rows < 2L * terms) {
        job.notices()
            .accept(
                "expert %d rests on %d row%s for %s, so %s"
                    .formatted(
                        expert + 1,
                        rows,
                        rows == 1 ? "" : "s",
                        Structure.counted(terms, "term"),
                        spec.has(Option.PRIOR_SD)
                            ? "the prior shapes its estimates"
                            : "its estimates are unreliable"));
      }
    }
  }
}
