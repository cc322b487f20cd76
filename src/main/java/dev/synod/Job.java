package dev.synod;

import ai.djl.ndarray.types.DataType;
import dev.synod.data.InputException;
import dev.synod.data.Rows;
import dev.synod.infer.Checkpoint;
import dev.synod.infer.Diagnostics;
import dev.synod.infer.DivergedException;
import dev.synod.infer.Epochs;
import dev.synod.infer.Likelihood;
import dev.synod.infer.LogPosterior;
import dev.synod.infer.Meter;
import dev.synod.infer.Optimizer;
import dev.synod.infer.Schedule;
import dev.synod.infer.Shards;
import dev.synod.inspect.History;
import dev.synod.model.Mixture;
import dev.synod.model.Predictor;
import dev.synod.nn.Weights;
import dev.synod.tensor.Host;
import dev.synod.tensor.Memory;
import dev.synod.tensor.Noise;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Randomness;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What every method is given to fit one model, and the steps that they share. */
record Job(
    TrainingSet data,
    Rows rows,
    Randomness randomness,
    Meter meter,
    Consumer<String> notices,
    Checkpoint checkpoint) {
  // Of one saved model: its file holds under 2 GiB of float32.
  private static final long MOST_VALUES = 500_000_000;
  // At the peak of a fit: the start, the best, Adam's three, gradients and what is being copied.
  private static final int WEIGHT_COPIES = 8;
  private static final int ACTIVATION_COPIES = 6;
  private static final double WORRYING_RHAT = 1.05;

  Architecture architecture(Spec spec) {
    return new Architecture(spec, data.encoding());
  }

  /** The same job on other rows. */
  Job on(TrainingSet other, Spec spec) {
    return new Job(
        other,
        other.upload(spec, rows.manager(), new Architecture(spec, other.encoding()).type()),
        randomness,
        meter,
        notices,
        checkpoint);
  }

  /** Starting weights for a stack, once it is known to fit in memory. */
  Weights start(Mixture mixture, long replicas, int batch) {
    requireRoom(mixture, replicas, batch);
    return mixture.initialize(rows.manager(), DataType.FLOAT32, randomness.fork(0));
  }

  /** Fails if {@code replicas} of the mixture are too large for a step on {@code batch} rows. */
  void requireRoom(Mixture mixture, long replicas, int batch) {
    double weights = (double) mixture.freeParameters(mixture.gate().experts());
    double values =
        WEIGHT_COPIES * weights + ACTIVATION_COPIES * (double) valuesPerStep(mixture, batch);
    Memory.require(
        rows.manager().getDevice(),
        Float.BYTES * replicas * values,
        "this fit",
        "ask for fewer experts, restarts, chains or draws, narrower layers or a smaller batch");
    requireSavable(weights);
  }

  /** Fails if a model of so many weights could not be saved. */
  static void requireSavable(double weights) {
    if (weights > MOST_VALUES) {
      throw new InputException(
          String.format(
              Locale.ROOT,
              "this model has %.2g weights, and the limit is %.2g; ask for fewer experts or draws, or narrower layers",
              weights,
              (double) MOST_VALUES));
    }
  }

  /** Roughly how many values one replica computes in a step. */
  long valuesPerStep(Mixture mixture, int batch) {
    return mixture.valuesPerRow() * Math.min(batch, rows.count());
  }

  /** What turns a standardised log density into one in the target's units, for one row. */
  double logJacobian() {
    return data.encoding().logJacobian();
  }

  /**
   * With the rows that were fitted, or a row for each whole sequence, as a fitted model sees them.
   */
  Job seenBy(Predictor predictor, Spec spec) {
    Rows all = predictor.inContext(rows);
    Rows seen =
        spec.hasMemory()
            ? all.take(Host.indices(rows.manager(), Objects.requireNonNull(data.series()).known()))
            : all;
    return new Job(data, seen, randomness, meter, notices, checkpoint);
  }

  /** A replica's learning curve, as losses in the target's units. */
  History.Curve curve(int experts, boolean chosen, List<Optimizer.Point> points) {
    return History.Curve.of(
        experts,
        chosen,
        points.stream().mapToLong(Optimizer.Point::steps).toArray(),
        points.stream().mapToDouble(point -> -point.training() - logJacobian()).toArray(),
        points.stream().mapToDouble(point -> -point.validation() - logJacobian()).toArray());
  }

  /** Of one climb, given its objective for a row after each sweep. */
  History history(int experts, List<Double> trace) {
    List<Optimizer.Point> points =
        IntStream.range(0, trace.size())
            .mapToObj(i -> new Optimizer.Point(i, trace.get(i), Double.NaN))
            .toList();
    return points.isEmpty()
        ? History.NONE
        : new History(List.of(curve(experts, true, points)), List.of());
  }

  /** Fails if there are fewer rows, or groups, than experts. */
  static void requireUnits(Spec spec, int units) {
    if (spec.mostExperts() > units) {
      throw new InputException(
          "--experts %d is more than the number of %s, %d"
              .formatted(spec.mostExperts(), spec.has(Option.GROUP) ? "groups" : "rows", units));
    }
  }

  /** Tells of chains that disagree. */
  Diagnostics noted(Diagnostics worst) {
    if (worst.rhat() > WORRYING_RHAT) {
      notices.accept(
          String.format(
              Locale.ROOT,
              "the chains disagree (R-hat %.2f), so the draws only approximate the posterior; more --epochs may help",
              worst.rhat()));
    }
    return worst;
  }

  LogPosterior posterior(Spec spec, Mixture mixture, Rows given) {
    return new LogPosterior(
        Likelihood.of(mixture), architecture(spec).prior(mixture), given.count());
  }

  /**
   * Trains a stack on the cores. {@code stopping} is given the way to take a shard's part of any
   * rows.
   */
  Optimizer.Result train(
      Spec spec,
      Mixture stack,
      Weights start,
      Rows training,
      Function<UnaryOperator<Rows>, Optimizer.@Nullable Validation> stopping) {
    LogPosterior target = posterior(spec, stack, training);
    Optimizer optimizer = AdamFit.optimizer(this, spec, stack, training.count());
    meter.plan(start.replicas(), optimizer.steps());
    return Shards.train(
        start,
        valuesPerStep(stack, spec.get(Option.BATCH)),
        (shard, weights, share) ->
            optimizer
                .savingTo(checkpoint.stage("shard-" + shard))
                .run(
                    target,
                    weights,
                    share.apply(training),
                    stopping.apply(share),
                    randomness.fork(1),
                    meter));
  }

  /** Each replica's mean log-likelihood. */
  static double[] score(Mixture mixture, Weights weights, Rows rows) {
    return rows.meanOfChunks(
        weights.replicas() * mixture.valuesPerRow(),
        chunk -> Ops.mean(mixture.logLikelihood(weights.store(Noise.ENGINE), chunk), 1));
  }

  /** Each replica's log posterior divided by the rows, over all of {@code given}. */
  double[] height(LogPosterior target, Weights weights, Rows given, long valuesPerRow) {
    return given.meanOfChunks(
        weights.replicas() * valuesPerRow,
        chunk -> target.value(weights, chunk, randomness.fork(3)));
  }

  /** Whether climbing ended clearly lower than its random start, or at NaN. */
  static boolean diverged(double start, double end) {
    return !(end > start - 0.25 * (1 + Math.abs(start)));
  }

  static DivergedException divergence() {
    return new DivergedException(
        "the fit diverged, so there is no model; try a lower --learning-rate");
  }

  /** At most so many evenly spaced numbers below {@code size}, ending with the last. */
  static int[] spaced(int most, int size) {
    int count = Math.min(most, size);
    return IntStream.range(0, count).map(i -> (int) ((i + 1L) * size / count - 1)).toArray();
  }

  static long steps(Spec spec, int rows) {
    return (long) spec.get(Option.EPOCHS) * Epochs.steps(rows, spec.get(Option.BATCH));
  }

  static Optimizer optimizer(Spec spec, int rows) {
    return new Optimizer(spec.get(Option.BATCH), steps(spec, rows), schedule(spec, rows))
        .inStretches(stretch(spec));
  }

  static int stretch(Spec spec) {
    return spec.hasMemory() ? Math.min(SeriesDefaults.STRETCH, spec.get(Option.BATCH)) : 1;
  }

  private static Schedule schedule(Spec spec, int rows) {
    double rate = spec.get(Option.LEARNING_RATE);
    return switch (spec.get(Option.SCHEDULE)) {
      case CONSTANT -> Schedule.constant(rate);
      case COSINE -> Schedule.cosine(rate, steps(spec, rows));
      case EXPONENTIAL ->
          Schedule.exponential(
              rate, spec.get(Option.DECAY), Epochs.steps(rows, spec.get(Option.BATCH)));
    };
  }
}
