package dev.synod;

import dev.synod.data.InputException;
import dev.synod.data.Rows;
import dev.synod.data.Split;
import dev.synod.data.Splitter;
import dev.synod.infer.Epochs;
import dev.synod.infer.Optimizer;
import dev.synod.inspect.History;
import dev.synod.model.Average;
import dev.synod.model.Mixture;
import dev.synod.model.Predictive;
import dev.synod.nn.Weights;
import dev.synod.select.HeldOut;
import dev.synod.tensor.Host;
import dev.synod.tensor.Noise;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Scope;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * Trains a mixture for each fold as one stack, stops each early on its own fold, and averages them.
 *
 * @param folds all of one size. If there is one, every replica has it.
 */
record FoldedFit(Job job, Spec spec, List<Split> folds, int replicas) {
  /** Of one fold. From five times as many rows, replicas share one. */
  static final int MOST_HELD = 6_000;

  // Logs of factors on the noise. It is learned from training residuals, and so shrinks as a fit
  // goes on.
  private static final double[] COARSE = {0, 0.15, 0.35, 0.6, 1};
  private static final double[] FINE =
      IntStream.range(0, 25).mapToDouble(i -> i * i / 384.0).toArray();
  private static final double LEAST_NOISE_KEPT = 0.5;

  static Findings run(Job job, Spec spec) {
    int count = spec.get(Option.FOLDS);
    if (count > job.rows().count()) {
      throw new InputException("--folds " + count + " is more than the number of rows");
    }
    return new FoldedFit(
            job,
            spec,
            folds(job.data().createSplitter(job.notices()), count, spec.get(Option.SEED)),
            count)
        .run();
  }

  static List<Split> folds(Splitter splitter, int count, long seed) {
    return splitter.folds(count, 5 * MOST_HELD / count, seed);
  }

  Findings run() {
    Architecture architecture = job.architecture(spec);
    Mixture stack = architecture.mixture(replicas);
    Rows training = rows(Split::kept);
    Rows held = rows(Split::held);
    int batch = spec.get(Option.BATCH);
    Weights start = job.start(stack, replicas, batch);
    long patience = (long) spec.get(Option.PATIENCE) * Epochs.steps(training.count(), batch);
    Optimizer.Result result =
        job.train(
            spec,
            stack,
            start,
            training,
            part ->
                new Optimizer.Validation(
                    part.apply(held), (at, rows) -> score(stack, at, rows), patience));
    if (!result.best().stream().allMatch(check -> Double.isFinite(check.score()))) {
      throw Job.divergence();
    }
    Average model = new Average(stack, result.weights());
    if (stack.logScale() != null) {
      double[] tried = scores(stack, result.weights(), held, FINE);
      double[] pooled =
          IntStream.range(0, FINE.length)
              .mapToDouble(i -> Arrays.stream(tried, i * replicas, (i + 1) * replicas).sum())
              .toArray();
      model.widen(FINE[Predictions.greatest(pooled)]);
    }
    Findings.Evidence evidence = new Findings.Evidence();
    evidence.heldOut = heldOut(stack, result.weights());
    if (stack.logScale() != null && replicas > 1) {
      model.widen(narrowing(disagreement(model)));
    }
    evidence.validationNll = -evidence.heldOut.mean() - job.logJacobian();
    evidence.drawn = Collections.nCopies(replicas, architecture.tree());
    evidence.history =
        new History(
            List.of(job.curve(spec.mostExperts(), true, result.curves().get(0))), List.of());
    return new Findings(spec, model, Findings.Estimates.of(model), evidence);
  }

  /** Each replica's, with the noise that suits it best: a fit goes on while its means improve. */
  private static double[] score(Mixture stack, Weights weights, Rows held) {
    double[] tried =
        scores(stack, weights, held, stack.logScale() == null ? new double[1] : COARSE);
    int count = weights.replicas();
    return IntStream.range(0, count)
        .mapToDouble(r ->
            IntStream.range(0, tried.length / count)
                .mapToDouble(i -> tried[i * count + r])
                .max()
                .orElseThrow())
        .toArray();
  }

  /** {@code [widenings, replicas]}. */
  private static double[] scores(Mixture stack, Weights weights, Rows held, double[] widenings) {
    return held.meanOfChunks(
        weights.replicas() * stack.valuesPerRow(),
        chunk -> Ops.mean(stack.logLikelihoods(weights.store(Noise.ENGINE), chunk, widenings), 2));
  }

  /**
   * The log of a factor on the noise of averaged models. Each one's covers its own error. The
   * average's error is less by as much as they disagree, and its variance counts that once more. A
   * third time allows for folds agreeing more on the rows that they have seen.
   *
   * @param disagreement as a share of their squared errors
   */
  static double narrowing(double disagreement) {
    return 0.5 * Math.log(Math.max(LEAST_NOISE_KEPT, 1 - 3 * disagreement));
  }

  private double disagreement(Average model) {
    double share =
        job.rows()
            .spread(2_000)
            .meanOfChunks(
                model.valuesPerRow(),
                chunk -> {
                  Predictive all = model.predict(chunk.terms());
                  return all.ignorance().div(all.uncertainty()).mean().reshape(1);
                })[0];
    return share / (1 - share);
  }

  /**
   * By the replicas that did not see each row. Those chose when to stop, which flatters them a
   * little.
   */
  private HeldOut heldOut(Mixture stack, Weights weights) {
    HeldOut all = HeldOut.of(job.rows().count());

    for (int fold = 0; fold < folds.size(); fold++) {
      int[] held = folds.get(fold).held();
      Average model = new Average(stack, folds.size() == 1 ? weights : weights.replica(fold));
      all.put(
          held,
          Scope.call(
              () -> HeldOut.of(model, job.rows().take(Host.indices(weights.manager(), held)))),
          1.0 / held.length);
    }
    return all;
  }

  private Rows rows(Function<Split, int[]> part) {
    return job.rows()
        .take(
            Host.indices(
                job.rows().manager(),
                folds.stream().map(part).flatMapToInt(Arrays::stream).toArray()))
        .deal(folds.size());
  }
}
