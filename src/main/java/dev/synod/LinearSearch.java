package dev.synod;

import ai.djl.ndarray.NDArray;
import dev.synod.data.InputException;
import dev.synod.data.Observations;
import dev.synod.data.Target;
import dev.synod.infer.Climb;
import dev.synod.infer.Sweep;
import dev.synod.model.Serial;
import dev.synod.nn.Tree;
import dev.synod.part.Part;
import dev.synod.select.Em;
import dev.synod.select.Loss;
import dev.synod.select.Search;
import dev.synod.select.Solution;
import dev.synod.select.Start;
import dev.synod.tensor.Memory;
import dev.synod.tensor.Ops;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** The search for a mixture of linear experts that EM and variational Bayes share. */
final class LinearSearch {
  private static final int LOOP_COPIES = 50; // of the weights: the accelerator's memory, mostly
  private static final int METRIC_COPIES = 8;
  private static final int MOST_RESEEDED_FIELDS =
      8; // experts: with more, some are meant to be empty

  private final Job job;
  private final Spec spec;
  private final Observations all;
  private final Em em;

  /** {@code stacks} builds a sweep with a replica for each tree. */
  LinearSearch(Job job, Spec spec, Function<List<Tree>, Sweep> stacks) {
    this.job = job;
    this.spec = spec;
    Scattered whole = job.data().whole();
    all =
        whole == null
            ? job.data().observations(spec, job.rows())
            : new ScatteredObservations(job, spec, whole);
    em =
        new Em(
            stacks,
            forClustering(job.data().encoding().target()),
            spec.getOr(Option.START, Start.MIXED),
            spec.get(Option.EPOCHS),
            !spec.is(Option.ACCELERATION, Choices.Acceleration.NONE),
            job.meter(),
            job.checkpoint().climbs());
  }

  /** Every training row. */
  Observations all() {
    return all;
  }

  /** Once it is known to fit in memory. */
  Search rankedBy(Loss loss) {
    requireRoom();
    job.meter().plan(spec.get(Option.RESTARTS) * spec.get(Option.EXPERTS).size(), 100);
    return new Search(
        em,
        loss,
        spec.get(Option.RESTARTS),
        spec.getOr(Option.FOLDS, 0),
        spec.get(Option.TOLERANCE),
        spec.getOr(Option.MIN_SHARE, 0.0),
        spec.getOr(Option.GROW, 0),
        !spec.hasRegions(),
        spec.readsInOrder()
            ? 0
            : Applies.CLASSICAL.holds(spec) ? Integer.MAX_VALUE : MOST_RESEEDED_FIELDS,
        spec.get(Option.SEED));
  }

  /** With the winner's shares and learning curve. Notices say how its climb ended. */
  Findings.Evidence evidence(Solution best) {
    best.losses().forEach(job.notices());
    if (best.outcome().end() != Climb.End.CONVERGED) {
      job.notices()
          .accept(
              spec.get(Option.METHOD)
                  + " had not converged after "
                  + spec.get(Option.EPOCHS)
                  + " sweeps; allow more with --epochs");
    }
    if (spec.get(Option.EXPERTS).size() > 2
        && best.tree().experts() == spec.mostExperts()
        && !spec.has(Option.GROW)) {
      job.notices()
          .accept(
              "the most experts that were tried, "
                  + spec.mostExperts()
                  + ", did best; try more with --experts");
    }
    Findings.Evidence evidence = new Findings.Evidence();
    evidence.shares =
        best.outcome().mass().stream().mapToDouble(mass -> mass / all.total()).toArray();
    evidence.history =
        job.history(
            best.tree().experts(),
            best.outcome().trace().stream().map(objective -> objective / all.total()).toList());
    return evidence;
  }

  private static UnaryOperator<NDArray> forClustering(Target target) {
    Double logCount = target.logCount();
    if (logCount != null) {
      return y -> Ops.shift(Ops.shift(y, 0.5).log(), -logCount);
    }
    return target.isNumber() ? y -> y : NDArray::zerosLike;
  }

  private void requireRoom() {
    if (spec.getOr(Option.GROW, Integer.MAX_VALUE) <= spec.get(Option.EXPERTS).get(0).experts()) {
      throw new InputException("--grow must be more than --experts, from which it starts");
    }
    Job.requireUnits(spec, all.units());
    Sweep sweep = em.stacks().apply(spec.get(Option.EXPERTS));
    Serial.requireRoom(
        all.manager().getDevice(), 2 * sweep.mixture().valuesPerRow(), all.longestChain());
    double each =
        LOOP_COPIES * (double) sweep.mixture().freeParameters(spec.mostExperts())
            + METRIC_COPIES * (double) sweep.parts().stream().mapToLong(Part::metricSize).sum();
    Memory.require(
        all.manager().getDevice(),
        Double.BYTES * each * spec.get(Option.RESTARTS) * spec.get(Option.EXPERTS).size(),
        "this fit",
        "ask for fewer experts, restarts or features, or use --method adam");
  }
}
