package dev.synod.infer;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import dev.synod.nn.Weights;
import dev.synod.tensor.Host;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Scope;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.function.IntPredicate;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * Generalised EM on a stack. Each sweep tries the M-step, corrected by {@link Secants}, and keeps
 * it only if the objective has not fallen; otherwise the next one tries a shorter step. A sweep
 * reads the rows once, and afterwards the host reads a few numbers for each replica.
 */
public final class SweepLoop {
  private static final int SWEEPS_PER_METRIC =
      8; // under acceleration, which makes up for a stale one

  private final Landscape landscape;
  private final NDManager manager;
  private final Climb climb;
  private final Meter meter;
  private final Box box;
  private final NDArray finished;
  private final List<Climber> all;
  private int done;

  // Of the replicas that are still climbing.
  private List<Climber> climbers;
  private Weights layout;
  private NDArray position;
  private NDArray gradient;
  private List<List<NDArray>> metrics;
  private Secants secants;

  private SweepLoop(
      Landscape landscape, Weights start, List<Integer> expertCounts, Climb climb, Meter meter) {
    this.landscape = landscape;
    manager = start.manager();
    this.climb = climb;
    this.meter = meter;
    layout = start.map(NDArray::stopGradient);
    box = landscape.box(start);
    position = box.clip(Weights.flatten(start.learned()));
    finished = position.duplicate();
    secants = Secants.empty(position);
    climbers =
        IntStream.range(0, start.replicas())
            .mapToObj(r -> new Climber(r, expertCounts.get(r)))
            .toList();
    all = climbers;
    Landscape.Pass pass = landscape.over(start.unflatten(position), true);
    gradient = box.free(position, pass.gradient());
    metrics =
        pass.metrics().stream()
            .map(metric -> metric.stream().map(Ops::contiguous).toList())
            .toList();
    arrive(position, pass, Host.doubles(pass.objective()), r -> true);
    meter.record(climbers.size(), landscape.rows());
  }

  /** Climbs from {@code start}, whose replicas use so many experts each. */
  public static Climb.Result run(
      Landscape landscape,
      Weights start,
      List<Integer> expertCounts,
      Climb climb,
      Meter meter,
      Checkpoint checkpoint) {
    List<Climb.Outcome> outcomes = new ArrayList<>();
    NDArray end =
        Scope.array(() -> {
          SweepLoop loop = new SweepLoop(landscape, start, expertCounts, climb, meter);
          loop.climb(checkpoint);
          loop.all.forEach(climber -> outcomes.add(climber.outcome(climb.tolerance())));
          return loop.finished;
        });
    return new Climb.Result(start.unflatten(end), outcomes);
  }

  private void climb(Checkpoint checkpoint) {
    checkpoint.restore(this::sync);
    while (!climbers.isEmpty()) {
      if (Thread.currentThread().isInterrupted()) {
        throw new CancellationException("the fit was interrupted");
      }
      boolean accelerated = ++done > climb.plain();
      Scope.run(() -> advance(accelerated, !accelerated || done % SWEEPS_PER_METRIC == 0));
      meter.record(climbers.size(), landscape.rows());
      review();
      retire();
      checkpoint.offer(climbers.isEmpty(), this::sync);
    }
  }

  private void sync(State state) {
    done = (int) state.number(done);
    all.forEach(climber -> climber.sync(state));
    retire();
    state.array(finished);
    if (!climbers.isEmpty()) {
      List.of(position, gradient, secants.moves(), secants.turns()).forEach(state::array);
      metrics.forEach(metric -> metric.forEach(state::array));
    }
  }

  private void advance(boolean accelerated, boolean withMetrics) {
    Weights at = layout.unflatten(position);
    UnaryOperator<NDArray> step = slope -> landscape.step(at, slope, metrics);
    NDArray proposed = accelerated ? secants.direction(gradient, step) : step.apply(gradient);
    // Where an M-step has broken down, the gradient still leads uphill.
    NDArray direction =
        Ops.where(
            proposed.eq(Ops.finite(proposed)),
            proposed,
            Ops.scale(gradient, 1 / landscape.total()));
    NDArray lengths =
        Host.upload(
            manager, climbers.stream().mapToDouble(Climber::length).toArray(), climbers.size(), 1);
    NDArray trial = box.clip(Ops.addProduct(position, lengths, direction, 1));
    Landscape.Pass pass = landscape.over(layout.unflatten(trial), withMetrics);
    NDArray move = trial.sub(position);
    // NaN if the gradient is not finite, so that such a step is refused.
    NDArray reached = Ops.addScaled(pass.objective(), Ops.sum(pass.gradient(), 1), 0);
    double[] read = Host.doubles(Ops.concat(List.of(reached, Ops.sum(move.mul(gradient), 1)), 0));
    double[] taken = new double[climbers.size()];
    IntStream.Builder misled = IntStream.builder();
    for (int r = 0; r < taken.length; r++) {
      double gain = read[r] - climbers.get(r).objective();
      taken[r] = gain >= 0 ? 1 : 0;
      if (climbers.get(r).judge(gain, read[taken.length + r], climb.tolerance(), accelerated)) {
        misled.add(r);
      }
    }
    arrive(trial, pass, read, r -> taken[r] == 1);
    take(Host.upload(manager, taken, taken.length).gt(0), trial, pass, accelerated);
    int[] forgetting = misled.build().toArray();
    if (forgetting.length > 0) {
      secants.forget(Host.indices(manager, forgetting));
    }
  }

  /** Moves the {@code taken} replicas to their trial points. */
  private void take(NDArray taken, NDArray trial, Landscape.Pass pass, boolean accelerated) {
    NDArray next = box.free(trial, pass.gradient());
    if (accelerated) {
      secants.add(taken, trial.sub(position), gradient.sub(next));
    }
    update(position, taken, trial);
    update(gradient, taken, next);
    for (int part = 0; part < pass.metrics().size(); part++) {
      for (int i = 0; i < metrics.get(part).size(); i++) {
        update(metrics.get(part).get(i), taken, pass.metrics().get(part).get(i));
      }
    }
  }

  private static void update(NDArray state, NDArray taken, NDArray values) {
    long[] shape = new long[state.getShape().dimension()];
    Arrays.fill(shape, 1);
    shape[0] = -1;
    Ops.assign(state, Ops.where(taken.reshape(shape), values, state));
  }

  private void arrive(NDArray at, Landscape.Pass pass, double[] objectives, IntPredicate taken) {
    NDArray rows = Ops.narrow(pass.mass(), 1, 1, 1).squeeze(1);
    NDArray state = landscape.states(layout.unflatten(at), rows);
    double[] read = Host.doubles(Ops.concat(List.of(pass.mass(), state.expandDims(1)), 1));
    int width = (int) rows.size(1);
    for (int r = 0; r < climbers.size(); r++) {
      int first = 3 * width * r;
      if (taken.test(r)) {
        climbers
            .get(r)
            .arrive(
                objectives[r],
                i -> read[first + i],
                i -> read[first + width + i],
                i -> read[first + 2 * width + i]);
      }
    }
  }

  private void review() {
    if (!climb.rivals().isEmpty()) {
      Map<Integer, Double> leaders = new HashMap<>();
      all.stream()
          .filter(climber -> !climber.hasCollapsed())
          .forEach(climber ->
              leaders.merge(climb.rivals().get(climber.replica()), climber.objective(), Math::max));
      for (Climber climber : climbers) {
        double toBeat =
            Math.max(
                climb.bar(),
                leaders.getOrDefault(climb.rivals().get(climber.replica()), climb.bar()));
        climber.review(done < climb.grace() ? Double.NEGATIVE_INFINITY : toBeat);
      }
    }
    if (done >= climb.most()) {
      climbers.forEach(Climber::stop);
    }
  }

  /** Takes the replicas that have ended out of the stack. */
  private void retire() {
    int[] staying =
        IntStream.range(0, climbers.size()).filter(r -> !climbers.get(r).hasEnded()).toArray();
    if (staying.length < climbers.size()) {
      keep(staying);
    }
  }

  private void keep(int[] staying) {
    Ops.put(
        finished,
        Host.indices(manager, climbers.stream().mapToInt(Climber::replica).toArray()),
        position);
    climbers = Arrays.stream(staying).mapToObj(climbers::get).toList();
    if (staying.length == 0) {
      return;
    }
    NDArray indices = Host.indices(manager, staying);
    UnaryOperator<NDArray> shrink =
        array -> {
          try (array) {
            return Ops.take(array, 0, indices);
          }
        };
    layout = layout.map(shrink);
    position = shrink.apply(position);
    gradient = shrink.apply(gradient);
    metrics = metrics.stream().map(metric -> metric.stream().map(shrink).toList()).toList();
    secants = new Secants(shrink.apply(secants.moves()), shrink.apply(secants.turns()));
  }
}
