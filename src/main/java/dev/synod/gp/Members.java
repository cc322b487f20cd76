package dev.synod.gp;

import dev.synod.data.Split;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The rows that one expert learns from.
 *
 * @param weights its share of each, above 0. A share of one half doubles the noise variance.
 */
@SuppressWarnings("ArrayRecordComponent")
public record Members(int[] rows, double[] weights) {
  /** So many rows from {@code first} on, each whole. */
  public static Members range(int first, int count) {
    return whole(IntStream.range(first, first + count).toArray());
  }

  public static Members whole(int[] rows) {
    return new Members(rows, Arrays.stream(rows).mapToDouble(row -> 1).toArray());
  }

  static Members joined(List<Members> parts) {
    return new Members(
        parts.stream().flatMapToInt(part -> Arrays.stream(part.rows)).toArray(),
        parts.stream().flatMapToDouble(part -> Arrays.stream(part.weights)).toArray());
  }

  public int size() {
    return rows.length;
  }

  /** Those at some positions. */
  Members select(int[] positions) {
    return new Members(
        Arrays.stream(positions).map(i -> rows[i]).toArray(),
        Arrays.stream(positions).mapToDouble(i -> weights[i]).toArray());
  }

  /** At most so many, evenly spaced. */
  public Members thinned(int most) {
    return select(Split.spread(most, size()));
  }
}
