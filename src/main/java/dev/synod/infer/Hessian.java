package dev.synod.infer;

import ai.djl.ndarray.NDArray;
import dev.synod.data.Chunk;
import dev.synod.data.Observations;
import dev.synod.model.Channels;
import dev.synod.nn.Weights;
import dev.synod.part.Grams;
import dev.synod.part.Shares;
import dev.synod.tensor.Autodiff;
import dev.synod.tensor.Host;
import dev.synod.tensor.Matrices;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Scope;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The second derivatives of one replica's objective, by differencing its exact gradient. Each
 * coordinate's step is a replica, which serves any gate, family and assignment.
 *
 * <p>Where rows are independent, a coefficient acts on a row only through its {@link Channels}. So
 * on a large table one step for each channel, not each coefficient, gives the coefficients' block.
 */
public final class Hessian {
  private static final double STEP = 1e-6;
  private static final double ONE_SIDED_STEP = 1e-8;
  private static final long MOST_WORK_FOR_TWO_SIDES = 5_000_000;
  private static final long VALUES_PER_STACK = 1 << 8; // for a row, so that a chunk keeps many rows

  private final Sweep sweep;
  private final Observations data;
  private final Weights mode;
  private final NDArray center;
  private final @Nullable Channels channels;

  public Hessian(Sweep sweep, Observations data, Weights mode) {
    this.sweep = sweep;
    this.data = data;
    this.mode = mode;
    center = Weights.flatten(mode.learned());
    channels = data.units() == data.rows() ? Channels.of(sweep.mixture(), mode) : null;
  }

  /** Roughly how many values it takes to compute. */
  public double work() {
    if (channels == null) {
      return passes(center.size());
    }
    long others = Arrays.stream(channels.places()).filter(place -> place < 0).count();
    double products = Math.pow((double) channels.count() * sweep.mixture().inputs().width(), 2);
    return passes(channels.count() + others) + data.rows() * products / 100;
  }

  /** {@code [coordinates, coordinates]}. */
  NDArray compute() {
    boolean small = passes(center.size()) <= MOST_WORK_FOR_TWO_SIDES;
    return small || channels == null ? along(identity(), small) : throughChannels(channels);
  }

  /** The gradient's slopes along each of some {@code directions}. */
  NDArray along(NDArray directions, boolean twoSided) {
    return slopes(this::gradients, directions, twoSided);
  }

  NDArray throughChannels(Channels linear) {
    int[] places = linear.places();
    int size = linear.count() * sweep.mixture().inputs().width();
    NDArray grams = data.sum(new Reduction(sweep, Reduction.Kind.CURVATURE, mode)).get(0);
    NDArray picks =
        Host.indices(
            data.manager(), Arrays.stream(places).map(place -> Math.max(0, place)).toArray());
    NDArray block =
        Ops.take(Ops.take(grams.swapAxes(1, 2).reshape(size, size), 0, picks), 1, picks);
    NDArray isLinear =
        Host.upload(
            data.manager(),
            Arrays.stream(places).mapToDouble(place -> place < 0 ? 0 : 1).toArray(),
            places.length,
            1);
    NDArray linearPart =
        block
            .add(slopes(this::priorGradients, identity(), true))
            .mul(isLinear)
            .mul(isLinear.transpose());
    int[] others = IntStream.range(0, places.length).filter(i -> places[i] < 0).toArray();
    if (others.length == 0) {
      return linearPart;
    }
    NDArray axes = Ops.take(identity(), 0, Host.indices(data.manager(), others));
    NDArray rows = axes.transpose().matMul(along(axes, false));
    return linearPart.add(rows).add(rows.transpose().mul(isLinear));
  }

  /** For each pair of channels, the rows' cross-products weighted by their second derivative. */
  static NDArray reduce(Assignment assignment, Channels linear, Chunk chunk) {
    NDArray at = linear.at(chunk.rows().terms());
    NDArray steps = Matrices.identity(at, linear.count());
    NDArray here = scores(assignment, linear, at, chunk);
    List<NDArray> changes =
        IntStream.range(0, linear.count())
            .mapToObj(i ->
                Scope.array(() ->
                    scores(
                            assignment,
                            linear,
                            Ops.addScaled(at, Ops.narrow(steps, 1, i, 1), ONE_SIDED_STEP),
                            chunk)
                        .subi(here)))
            .toList();
    return Ops.scale(Grams.of(Ops.concat(changes, 0), chunk.rows().terms()), 1 / ONE_SIDED_STEP);
  }

  /** Each row's gradient in the channels. */
  private static NDArray scores(Assignment assignment, Channels linear, NDArray at, Chunk chunk) {
    List<NDArray> tracked = Autodiff.track(linear.split(at));
    List<NDArray> logs =
        Autodiff.recording(
            true,
            () ->
                List.of(
                    linear.logExperts(tracked.get(0), chunk.rows().targets()),
                    linear.logGate(tracked.get(1))));
    Shares shares =
        assignment.assign(logs.get(1).stopGradient(), logs.get(0).stopGradient(), chunk);
    return Ops.concat(
        Autodiff.weightedGradient(logs, List.of(shares.ofExperts(), shares.ofGate()), tracked), 1);
  }

  private NDArray slopes(UnaryOperator<NDArray> gradient, NDArray directions, boolean twoSided) {
    double step = twoSided ? STEP : ONE_SIDED_STEP;
    NDArray ahead = gradient.apply(Ops.addScaled(center, directions, step));
    NDArray behind = gradient.apply(twoSided ? Ops.addScaled(center, directions, -step) : center);
    return Ops.scale(ahead.sub(behind), 1 / (twoSided ? 2 * step : step));
  }

  private NDArray gradients(NDArray points) {
    long together =
        Math.max(
            1,
            VALUES_PER_STACK
                * Math.max(1, 1_024 / data.rows())
                / sweep.mixture().valuesPerRow()
                / (1 + data.longestChain() / 4_096));
    List<NDArray> gradients = new ArrayList<>();
    for (long first = 0; first < points.size(0); first += together) {
      NDArray some = Ops.narrow(points, 0, first, Math.min(together, points.size(0) - first));
      gradients.add(Scope.array(() -> sweep.over(data, mode.unflatten(some), false).gradient()));
    }
    return Ops.concat(gradients, 0);
  }

  private NDArray priorGradients(NDArray points) {
    Weights at = mode.unflatten(points);
    return sweep.prior(at.withLearned(Autodiff.track(at.learned()))).get(1);
  }

  private NDArray identity() {
    return Matrices.identity(center, center.size());
  }

  private double passes(long count) {
    return (double) count * sweep.mixture().valuesPerRow() * data.rows();
  }
}
