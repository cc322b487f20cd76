package dev.synod.infer;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.Shape;
import dev.synod.data.Rows;
import dev.synod.nn.Weights;
import dev.synod.tensor.Host;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Randomness;
import dev.synod.tensor.Scope;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One run of a {@link Sampler}: the chains' positions and what they have learned to tune. */
final class Chains {
  private static final int WINDOWS = 10;
  private static final int DENSE_SPANS = 20;
  private static final int DIAGONAL_SPANS = 50;
  private static final double MEMORY = 0.7; // of earlier windows' measurements

  // Step size times the largest curvature. A direction's variance is too large by about a quarter
  // of it: under a full matrix that is every direction, and under a diagonal only the stiffest.
  private static final double DENSE_STABILITY = 0.08;
  private static final double DIAGONAL_STABILITY = 0.4;

  // The most of the friction that minibatch noise may balance. A diagonal estimate of that noise
  // misses its correlations, so it is trusted less.
  private static final double DENSE_NOISE_SHARE = 0.5;
  private static final double DIAGONAL_NOISE_SHARE = 0.1;

  private final Sampler settings;
  private final LogPosterior target;
  private final Weights layout;
  private final Randomness randomness;
  private final GradientLoop loop;
  private final Minibatches batches;
  private final Geometry geometry;
  private final double noisePerInformation;
  private final NDArray position; // [chains, coordinates]
  private final NDArray fisher;
  private final @Nullable NDArray curvature;
  private final NDArray caution; // [chains, 1]: shrinks a step size that has failed

  Chains(
      Sampler settings,
      LogPosterior target,
      Weights start,
      Rows rows,
      Randomness randomness,
      Meter meter) {
    this.settings = settings;
    this.target = target;
    this.layout = start;
    this.randomness = randomness;
    loop = new GradientLoop(target, randomness.fork(0), meter);
    batches = Minibatches.independent(rows, settings.batch(), randomness.fork(1));
    geometry = new Geometry(target, start, rows, isDense(), randomness.fork(2));
    noisePerInformation =
        settings.batch() >= rows.count() ? 0 : (double) rows.count() / settings.batch();
    position = Weights.flatten(start.learned());
    fisher = Ops.contiguous(geometry.fisher(position));
    curvature =
        settings.metric() == Sampler.Metric.HESSIAN ? Ops.contiguous(measureCurvature()) : null;
    caution = Ops.narrow(position, 1, 0, 1).onesLike();
  }

  void burnIn(long steps, Checkpoint checkpoint) {
    inRounds(
        WINDOWS,
        checkpoint,
        state ->
            Stream.of(fisher, curvature, caution).filter(Objects::nonNull).forEach(state::array),
        window -> {
          if (part(steps, window, WINDOWS) > 0) {
            adapt(part(steps, window, WINDOWS));
          }
        });
  }

  /** Records in spans. A chain that diverges in a span stays where it was, as if rejected. */
  Sampler.Draws record(long steps, int records, Checkpoint checkpoint) {
    Sghmc rule = tunedRule();
    NDArray level = geometry.logDensity(position);
    NDArray accepted = level.zerosLike();
    int spans = Math.min(records, isDense() ? DENSE_SPANS : DIAGONAL_SPANS);
    NDArray draws =
        position
            .getManager()
            .zeros(new Shape(position.size(0), records, position.size(1)), position.getDataType());
    inRounds(
        spans,
        checkpoint,
        state -> {
          rule.sync(state);
          Stream.of(level, accepted, draws).forEach(state::array);
        },
        span -> {
          int count = (int) part(records, span, spans);
          Ops.assign(
              Ops.narrow(draws, 1, (long) span * records / spans, count),
              recordSpan(rule, part(steps, span, spans), count, level, accepted));
        });
    return new Sampler.Draws(
        draws, list(rule.stepSize()), list(Ops.affine(accepted, -1.0 / spans, 1)));
  }

  /**
   * Runs the rounds that a checkpoint has not seen, each of which may change what {@code more}
   * names.
   */
  private void inRounds(
      int rounds, Checkpoint checkpoint, Consumer<State> more, IntConsumer round) {
    int[] done = {0};
    Consumer<State> contents =
        state -> {
          done[0] = (int) state.number(done[0]);
          loop.sync(state);
          geometry.sync(state);
          randomness.skipTo(state.number(randomness.draws()));
          state.array(position);
          more.accept(state);
        };
    checkpoint.restore(contents);
    while (done[0] < rounds) {
      Scope.run(() -> round.accept(done[0]++));
      checkpoint.offer(done[0] == rounds, contents);
    }
  }

  private NDArray recordSpan(Sghmc rule, long steps, int count, NDArray level, NDArray accepted) {
    NDArray start = position.duplicate();
    List<NDArray> draws = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      loop.run(rule, batches, part(steps, i, count));
      draws.add(position.duplicate().expandDims(1));
    }
    NDArray sound = undoDivergence(start, level, 0);
    rule.stopUnless(sound);
    accepted.addi(sound.squeeze(1));
    return Ops.where(sound.expandDims(2), Ops.concat(draws, 1), start.expandDims(1));
  }

  /** Runs one window. A chain that diverges in it goes back, and takes shorter steps. */
  private void adapt(long steps) {
    NDArray start = position.duplicate();
    NDArray level = geometry.logDensity(position);
    loop.run(tunedRule(), batches, steps);
    // A chain that starts at the mode falls by about T / 2 for each coordinate as it warms.
    NDArray sound = undoDivergence(start, level, (double) position.size(1));
    Ops.assign(caution, Ops.where(sound, caution, Ops.scale(caution, 0.25)));
    blendIn(fisher, geometry.fisher(position));
    if (curvature != null) {
      blendIn(curvature, measureCurvature());
    }
  }

  /**
   * Sends a chain back to {@code start} if its log density is NaN, or has fallen from {@code level}
   * by more than heat and the sample of rows explain. Updates the level, and returns {@code
   * [chains, 1]}: true for the chains that stay.
   */
  private NDArray undoDivergence(NDArray start, NDArray level, double warming) {
    double heat = warming + 6 * Math.sqrt((double) position.size(1)) + 20;
    double fall = heat * Math.max(1, settings.temperature()) + 0.1 * target.rows();
    NDArray now = geometry.logDensity(position);
    NDArray sound = now.gt(Ops.shift(level, -fall));
    Ops.assign(level, Ops.where(sound, now, level));
    Ops.assign(position, Ops.where(sound.expandDims(1), position, start));
    return sound.expandDims(1);
  }

  private Sghmc tunedRule() {
    Preconditioner preconditioner = preconditioner();
    Sghmc.Dynamics dynamics = dynamics(preconditioner);
    return new Sghmc(layout, position, target.rows(), preconditioner, dynamics, randomness);
  }

  /** The size of one of {@code parts} nearly equal parts. */
  private static long part(long total, int index, int parts) {
    return (index + 1) * total / parts - index * total / parts;
  }

  private static List<Double> list(NDArray values) {
    return Arrays.stream(Host.doubles(values)).boxed().toList();
  }

  private static void blendIn(NDArray average, NDArray latest) {
    Ops.assign(average, Ops.addScaled(Ops.scale(average, MEMORY), latest, 1 - MEMORY));
  }

  private NDArray measureCurvature() {
    return geometry.curvature(position, Preconditioner.of(fisher, target.priorPrecision(layout)));
  }

  private Preconditioner preconditioner() {
    Preconditioner rough = Preconditioner.of(fisher, target.priorPrecision(layout));
    // Weighs the two limits on the step, so that no direction is held back by another's.
    double noiseWeight = noisePerInformation * DENSE_STABILITY / roomForNoise();
    return (curvature == null ? rough : rough.refine(curvature, noiseWeight))
        .toType(position.getDataType());
  }

  /** The most that step size times the gradient's variance may be. */
  private double roomForNoise() {
    double share = isDense() ? DENSE_NOISE_SHARE : DIAGONAL_NOISE_SHARE;
    return 2 * share * settings.friction() * settings.temperature();
  }

  private boolean isDense() {
    return settings.metric() != Sampler.Metric.DIAGONAL;
  }

  private Sghmc.Dynamics dynamics(Preconditioner preconditioner) {
    NDArray gradientVariance = Ops.scale(preconditioner.information(), noisePerInformation);
    NDArray stepSize =
        settings.stepSize() == null
            ? findStepSize(preconditioner, gradientVariance)
            : Ops.shift(caution.zerosLike(), settings.stepSize());
    NDArray noiseEstimate =
        settings.noiseEstimate() == null
            ? Ops.scale(gradientVariance.mul(stepSize), 0.5 / settings.temperature())
            : Ops.shift(caution.zerosLike(), settings.noiseEstimate());
    return new Sghmc.Dynamics(stepSize, settings.friction(), noiseEstimate, settings.temperature());
  }

  /** The longest step that is accurate, and that leaves the friction room for minibatch noise. */
  private NDArray findStepSize(Preconditioner preconditioner, NDArray gradientVariance) {
    double stability = isDense() ? DENSE_STABILITY : DIAGONAL_STABILITY;
    NDArray stiffness = Ops.scale(geometry.stiffness(position, preconditioner), 1 / stability);
    NDArray noise = Ops.scale(Ops.max(gradientVariance, 1).expandDims(1), 1 / roomForNoise());
    return caution.div(Ops.atLeast(stiffness.maximum(noise), 1 / stability));
  }
}
