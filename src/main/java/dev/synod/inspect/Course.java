package dev.synod.inspect;

import java.util.List;

/**
 * The end of one sequence, up to its last target, in the data's own units. NaN is a gap.
 *
 * @param name empty if no column names the sequences
 * @param firstStep of these, counted from 1
 * @param values numbers, or the indices of classes
 * @param lower with {@code upper}, the central 90% of each step's prediction; empty for classes
 * @param regimes the expert that likeliest made each step, counted from 0; -1 if none is known
 */
public record Course(
    String name,
    int firstStep,
    List<Double> values,
    List<Double> lower,
    List<Double> upper,
    List<Integer> regimes) {
  /** The most sequences that are drawn. */
  public static final int MOST = 4;

  /** The most steps of each. */
  public static final int MOST_STEPS = 600;
}
