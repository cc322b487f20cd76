package dev.synod.infer;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One replica's progress in a {@link SweepLoop}: how far to step, and when to stop. */
final class Climber {
  private static final int QUIET_SWEEPS = 3;
  private static final double SHORTEST_ACCELERATED = 0.02;
  private static final double SHORTEST = 1e-12;
  // A replica is hopeless if so many times its recent gain would still leave it this far behind.
  private static final int RECENT_SWEEPS = 8;
  private static final double OPTIMISM = 12;
  private static final double BEHIND = 5;

  private static final List<Climb.End> ENDS = List.of(Climb.End.values());

  private final int replica;
  private final int experts;
  private List<Double> trace = new ArrayList<>();
  private List<Double> mass = List.of();
  private List<Double> rows = List.of();
  private List<Integer> collapsed = List.of();
  private boolean spiked;
  private double length = 1;
  private int quiet;
  private boolean remembers;
  private Climb.@Nullable End end;

  Climber(int replica, int experts) {
    this.replica = replica;
    this.experts = experts;
  }

  int replica() {
    return replica;
  }

  /** Of the next step, as a share of the whole. */
  double length() {
    return length;
  }

  double objective() {
    return trace.get(trace.size() - 1);
  }

  /**
   * Moves to a point. An expert's {@code state} is 0 if it is sound, 1 if empty and 2 if collapsed.
   */
  void arrive(
      double objective,
      IntToDoubleFunction massOf,
      IntToDoubleFunction rowsOf,
      IntToDoubleFunction state) {
    trace.add(objective);
    mass = IntStream.range(0, experts).mapToDouble(massOf).boxed().toList();
    rows = IntStream.range(0, experts).mapToDouble(rowsOf).boxed().toList();
    collapsed =
        IntStream.range(0, experts)
            .filter(i -> experts > 1 && state.applyAsDouble(i) != 0)
            .boxed()
            .toList();
    spiked =
        collapsed.stream().anyMatch(i -> state.applyAsDouble(i) > 1) || !Double.isFinite(objective);
  }

  /**
   * Learns from a trial step, before any {@link #arrive}.
   *
   * @param gain in the objective; the step is taken unless this is negative or NaN
   * @param promised what the gradient promised
   * @return whether to empty the memory of past moves, which has misled it
   */
  boolean judge(double gain, double promised, double tolerance, boolean accelerated) {
    boolean slight =
        length == 1 && promised >= 0 && promised < 2 * tolerance && Math.abs(gain) < tolerance;
    quiet = slight ? quiet + 1 : gain >= tolerance ? 0 : quiet;
    if (gain >= 0) {
      quiet += !slight && gain < tolerance / 100 ? 1 : 0;
      length = Math.min(1, 4 * length);
      remembers = accelerated;
      return false;
    }
    trace.add(objective());
    if (slight) {
      return false; // rounding
    }
    double peak = promised / (2 * (promised - gain)); // of the parabola through what is known
    length *= promised > 0 && peak > 0.1 ? Math.min(0.5, peak) : 0.1;
    boolean misled = remembers && (length < SHORTEST_ACCELERATED || !(promised > 0));
    if (misled) {
      remembers = false;
      length = 1;
    }
    return misled;
  }

  boolean hasEnded() {
    return end != null;
  }

  /** Ends if it has collapsed or converged, or cannot reach {@code toBeat}. */
  void review(double toBeat) {
    int past = trace.size() - 1 - RECENT_SWEEPS;
    if (hasCollapsed()) {
      stop();
    } else if (collapsed.isEmpty() && (quiet >= QUIET_SWEEPS || length < SHORTEST)) {
      end = Climb.End.CONVERGED;
    } else if (past >= 0
        && objective() + OPTIMISM * (objective() - trace.get(past)) + BEHIND < toBeat) {
      end = Climb.End.HOPELESS;
    }
  }

  /** Ends, if it has not. */
  void stop() {
    if (end == null) {
      end =
          spiked
              ? Climb.End.COLLAPSED
              : collapsed.isEmpty() ? Climb.End.OUT_OF_SWEEPS : Climb.End.EMPTIED;
    }
  }

  void sync(State state) {
    long[] flags =
        state.numbers(
            quiet, remembers ? 1 : 0, end == null ? -1 : ENDS.indexOf(end), spiked ? 1 : 0);
    spiked = flags[3] == 1;
    quiet = (int) flags[0];
    remembers = flags[1] == 1;
    end = flags[2] < 0 ? null : ENDS.get((int) flags[2]);
    length = state.doubles(new double[] {length})[0];
    trace = new ArrayList<>(sync(state, trace));
    mass = sync(state, mass);
    rows = sync(state, rows);
    collapsed = sync(state, collapsed).stream().map(Double::intValue).toList();
  }

  private static List<Double> sync(State state, List<? extends Number> values) {
    return Arrays.stream(state.doubles(values.stream().mapToDouble(Number::doubleValue).toArray()))
        .boxed()
        .toList();
  }

  /** A start's first few sweeps say little. */
  boolean hasCollapsed() {
    return (!collapsed.isEmpty() && trace.size() > QUIET_SWEEPS) || !Double.isFinite(objective());
  }

  Climb.Outcome outcome(double tolerance) {
    return new Climb.Outcome(
        Objects.requireNonNull(end), tolerance, List.copyOf(trace), mass, rows, collapsed);
  }
}
