package dev.synod.infer;

import dev.synod.nn.Weights;
import java.util.List;

/**
 * What a run of sweeps is to do.
 *
 * @param most sweeps
 * @param plain sweeps before acceleration begins, which let EM find its basin
 * @param grace sweeps before any is found hopeless: a start that is nearly symmetric is slow at
 *     first
 * @param tolerance a replica has converged when its objective rises by less, sweep after sweep
 * @param rivals for each replica, a number that it shares with those it competes with. If it is
 *     empty, no replica leaves the stack before the last sweep.
 * @param bar an objective that is not worth falling short of
 */
public record Climb(
    int most, int plain, int grace, double tolerance, List<Integer> rivals, double bar) {
  /** Exactly so many plain sweeps. */
  public static Climb exactly(int sweeps) {
    return new Climb(sweeps, sweeps, 0, 0, List.of(), Double.NEGATIVE_INFINITY);
  }

  /** Why a replica stopped. */
  public enum End {
    CONVERGED,
    OUT_OF_SWEEPS,
    /** It could not catch up with a rival, or reach the bar. */
    HOPELESS,
    /** An expert had no rows left, so this is a fit with fewer. */
    EMPTIED,
    /** An expert shrank onto a handful of rows, so its objective means nothing. */
    COLLAPSED
  }

  /**
   * One replica's result.
   *
   * @param trace the objective at the start and after each sweep
   * @param mass each expert's weight of rows
   * @param rows the same if every row counted once
   * @param collapsed the experts that did, or were emptied
   */
  public record Outcome(
      End end,
      double tolerance,
      List<Double> trace,
      List<Double> mass,
      List<Double> rows,
      List<Integer> collapsed) {
    public double objective() {
      return trace.get(trace.size() - 1);
    }
  }

  /** The stack at the end, and each replica's outcome. */
  public record Result(Weights weights, List<Outcome> outcomes) {}
}
