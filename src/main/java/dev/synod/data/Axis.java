package dev.synod.data;

import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;

/**
 * One input, as a chart shows it. A position is a number, or the index of a level.
 *
 * @param least about the least position in the training rows
 * @param levels empty for a number; the empty string is the level of missing cells
 */
public record Axis(String column, double least, double most, List<String> levels) {
  public boolean isNumber() {
    return levels.isEmpty();
  }

  /** Whether the range is wide enough to divide into a grid. */
  public boolean varies() {
    return most - least > 1e-11 * Math.abs(most);
  }

  /** Every level, or {@code count} numbers spaced evenly over the range. */
  public double[] grid(int count) {
    return isNumber()
        ? IntStream.range(0, count)
            .mapToDouble(i -> least + (most - least) * i / (count - 1))
            .toArray()
        : IntStream.range(0, levels.size()).asDoubleStream().toArray();
  }

  /** Each row's position; NaN if it is missing, unknown or out of range. */
  public double[] positions(Table table) {
    if (isNumber()) {
      return Arrays.stream(table.numbers(column))
          .map(at -> at >= least && at <= most ? at : Double.NaN)
          .toArray();
    }
    Lookup lookup = new Lookup(levels);
    return IntStream.range(0, table.rows())
        .map(row -> lookup.find(Objects.requireNonNullElse(table.label(column, row), "")))
        .mapToDouble(index -> index < 0 ? Double.NaN : index)
        .toArray();
  }

  /** Adds this column, with a row at each position. */
  public void addTo(Table.Builder table, double[] positions) {
    if (isNumber()) {
      table.numbers(column, positions);
    } else {
      table.text(
          column,
          Arrays.stream(positions).mapToObj(at -> levels.get((int) at)).toArray(String[]::new));
    }
  }
}
