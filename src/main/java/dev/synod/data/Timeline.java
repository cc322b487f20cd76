package dev.synod.data;

import java.util.Arrays;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/**
 * Where some rows stand in time.
 *
 * @param ticks a row follows another in a chain if its tick is one more
 * @param progress the share of its sequence's known steps that come before each row
 */
@SuppressWarnings("ArrayRecordComponent")
public record Timeline(int[] ticks, double[] progress) {
  private static final int STRETCH = 100; // rows, that a sample keeps together

  /** Of some of the rows. */
  public Timeline select(int[] rows) {
    return new Timeline(
        Arrays.stream(rows).map(row -> ticks[row]).toArray(),
        Arrays.stream(rows).mapToDouble(row -> progress[row]).toArray());
  }

  /** For a model in which no row depends on another, given its lags. */
  public Timeline unchained() {
    return new Timeline(new int[ticks.length], progress);
  }

  /** Holds out the end of each sequence. */
  public Split latest(double share) {
    return Split.holding(ticks.length, row -> progress[row] >= 1 - share - 1e-9 && share > 0);
  }

  /**
   * Cuts each sequence into one more block than there are folds, and holds out each block from
   * those before it.
   */
  List<Split> folds(int count) {
    double end = Math.nextUp(Arrays.stream(progress).max().orElseThrow());
    IntUnaryOperator block = row -> Math.min(count, (int) (progress[row] / end * (count + 1)));
    return IntStream.rangeClosed(1, count)
        .mapToObj(fold ->
            new Split(
                rows(row -> block.applyAsInt(row) < fold),
                rows(row -> block.applyAsInt(row) == fold)))
        .filter(split -> split.held().length > 0 && split.kept().length > 0)
        .toList();
  }

  /** The first row, from this one on, that does not follow the one before it; or the end. */
  int nextBreak(int from) {
    int row = from;
    while (row < ticks.length && ticks[row] == ticks[row - 1] + 1) {
      row++;
    }
    return row;
  }

  /** The rows of the longest chain. */
  int longest() {
    int longest = 0;
    for (int row = 0, next; row < ticks.length; row = next) {
      next = nextBreak(row + 1);
      longest = Math.max(longest, next - row);
    }
    return longest;
  }

  /** Where each short stretch of a chain begins, and then the end. */
  int[] stretches() {
    IntStream.Builder starts = IntStream.builder();
    for (int row = 0, length = 0; row < ticks.length; row++, length++) {
      if (row == 0 || length == STRETCH || ticks[row] != ticks[row - 1] + 1) {
        starts.add(row);
        length = 0;
      }
    }
    return starts.add(ticks.length).build().toArray();
  }

  private int[] rows(IntPredicate test) {
    return IntStream.range(0, ticks.length).filter(test).toArray();
  }
}
