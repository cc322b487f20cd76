package dev.synod;

import java.util.List;

/**
 * Predictions some steps past the last target of each sequence.
 *
 * @param sequences their names, in order of appearance; one empty name if no column names them
 * @param predictions a row for each step of the first sequence, then of the second, and so on
 */
public record Forecast(List<String> sequences, int steps, Predictions predictions) {
  /** The most steps. */
  public static final int MOST_STEPS = 10_000;

  /** The paths that are simulated for each sequence, unless another number is asked for. */
  public static final int USUAL_PATHS = 4_000;
}
