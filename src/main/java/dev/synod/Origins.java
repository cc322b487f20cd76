package dev.synod;

import static dev.synod.data.InputException.quote;

import dev.synod.data.InputException;
import dev.synod.data.Sequences;
import dev.synod.data.Series;
import dev.synod.data.Table;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/**
 * Where a forecast of so many steps starts: each sequence's last step with its targets.
 *
 * @param inputs the features that are not lags
 */
record Origins(Series series, List<String> targets, List<String> inputs, int steps) {
  /**
   * Fails unless the sequence has the lags that its next step needs, and the inputs of every step.
   */
  int of(int sequence) {
    Sequences sequences = series.sequences();
    Table table = series.table();
    IntPredicate present =
        step -> targets.stream().noneMatch(column -> table.isMissing(column, step));
    int start = sequences.starts()[sequence];
    int end = sequences.starts()[sequence + 1];
    int origin =
        IntStream.iterate(end - 1, step -> step >= start, step -> step - 1)
            .filter(present)
            .findFirst()
            .orElse(start - 1);
    int needed = Math.max(1, series.lags().count());
    if (origin + 1 - start < needed) {
      throw new InputException(
          "%s: a forecast needs the last %d values of %s, and %s has %d"
              .formatted(
                  table.source(),
                  needed,
                  quote(targets.get(0)),
                  sequences.describe(sequence),
                  origin + 1 - start));
    }
    for (int step = origin - needed + 1; step < origin; step++) {
      if (!present.test(step)) {
        throw table.error(
            step,
            targets.get(0),
            "a forecast needs the last "
                + needed
                + " values, and this one is missing; fill it in, or end the file before it");
      }
    }
    if (!inputs.isEmpty() && origin + steps >= end) {
      throw new InputException(
          "%s: the model reads %s, so a forecast of %d steps needs as many rows with its values and an empty %s at the end of %s, which has %d"
              .formatted(
                  table.source(),
                  quote(inputs.get(0)),
                  steps,
                  quote(targets.get(0)),
                  sequences.describe(sequence),
                  end - 1 - origin));
    }
    return origin;
  }
}
