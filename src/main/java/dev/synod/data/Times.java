package dev.synod.data;

import static dev.synod.data.InputException.quote;

import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import java.util.function.IntToDoubleFunction;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Columns that tell the order of a sequence's rows. */
final class Times {
  private static final Pattern NAME =
      Pattern.compile("(?i)t|time|timestamp|date|year|month|week|day|period|step");
  private static final double UNEVEN = 1.5; // times the usual step

  private static final int MIN_DISTINCT = 5; // times, before a column can show an order

  /** The times of a table that runs forwards or backwards in time. */
  @SuppressWarnings("ArrayRecordComponent")
  record Order(String column, double[] times) {
    /** Counted from the earliest row. */
    int getRank(int row) {
      return times[0] < times[times.length - 1] ? row : times.length - 1 - row;
    }

    /** At most {@code count} runs of about equal length, which part no rows of one time. */
    Groups cutIntoBlocks(int count) {
      int[] blocks = new int[times.length];
      for (int row = 1; row < blocks.length; row++) {
        blocks[row] =
            times[row] == times[row - 1]
                ? blocks[row - 1]
                : (int) ((long) row * count / blocks.length);
      }
      return Groups.renumber(blocks);
    }
  }

  private Times() {}

  /** By the first column of dates or times that never turns back; null if there is none. */
  static @Nullable Order findOrder(Table table, List<String> excluded) {
    for (String column : table.columns()) {
      if (!excluded.contains(column) && isTime(table, column)) {
        double[] times = table.numbersOrNaN(column);
        double direction = Math.signum(times[times.length - 1] - times[0]);
        if (IntStream.range(1, times.length)
                .allMatch(row -> direction * (times[row] - times[row - 1]) >= 0)
            && direction != 0
            && Arrays.stream(times).distinct().limit(MIN_DISTINCT).count() == MIN_DISTINCT) {
          return new Order(column, times);
        }
      }
    }
    return null;
  }

  private static boolean isTime(Table table, String column) {
    return NAME.matcher(column).matches() || table.hasDates(column);
  }

  /** Sorts each sequence's {@code rows} in place, and tells of steps that are longer than most. */
  static void sort(Table table, String column, int[] rows, int[] starts, Consumer<String> notices) {
    double[] times = table.numbers(column, "; --time needs numbers or dates");
    for (int row = 0; row < times.length; row++) {
      if (Double.isNaN(times[row])) {
        throw table.error(row, column, "the time is missing");
      }
    }
    IntStream.Builder later = IntStream.builder();
    for (int i = 0; i + 1 < starts.length; i++) {
      int[] sorted =
          Arrays.stream(rows, starts[i], starts[i + 1])
              .boxed()
              .sorted(Comparator.comparingDouble(row -> times[row]))
              .mapToInt(row -> row)
              .toArray();
      System.arraycopy(sorted, 0, rows, starts[i], sorted.length);
      IntStream.range(starts[i] + 1, starts[i + 1]).forEach(later);
    }
    int[] steps = later.build().toArray();
    for (int step : steps) {
      if (times[rows[step - 1]] == times[rows[step]]) {
        throw table.error(
            rows[step],
            column,
            "the time "
                + quote(table.cell(column, rows[step]))
                + " comes twice in one sequence, to 15 digits"
                + (starts.length == 2
                    ? "; if there are several, name their column with --sequence"
                    : ""));
      }
    }
    double[] clock = table.hasDates(column) ? withoutIdleWeekends(times) : times;
    IntToDoubleFunction length = step -> clock[rows[step]] - clock[rows[step - 1]];
    double usual =
        Arrays.stream(steps)
            .mapToDouble(length)
            .sorted()
            .skip(Math.max(0, steps.length - 1) / 2)
            .findFirst()
            .orElse(0);
    int[] jumps =
        Arrays.stream(steps).filter(step -> length.applyAsDouble(step) > UNEVEN * usual).toArray();
    if (jumps.length > 0) {
      notices.accept(
          table.locate(rows[jumps[0]], column)
              + ": the time jumps"
              + Notices.oneOf(jumps.length)
              + ", but each row counts as one step; for a step that was missed, add a row with an empty target");
    }
  }

  /** Fails if a column of times always falls, and so shows that the rows came newest first. */
  static void requireForward(Table table, int[] rows) {
    for (String column : table.columns()) {
      IntPredicate falls = i -> table.number(column, rows[i]) < table.number(column, rows[i - 1]);
      if (rows.length > 2
          && IntStream.range(1, rows.length).allMatch(falls)
          && isTime(table, column)) {
        throw table.error(
            rows[1],
            column,
            "the times run backwards; put the oldest row first, or fit with --time "
                + quote(column));
      }
    }
  }

  /** Counts working days, if no date is on a Saturday or Sunday. Day 4 was a Monday. */
  private static double[] withoutIdleWeekends(double[] days) {
    return Arrays.stream(days).anyMatch(day -> Math.floorMod((long) Math.floor(day) - 4, 7) >= 5)
        ? days
        : Arrays.stream(days).map(day -> day - 2 * Math.floor((day - 4) / 7)).toArray();
  }
}
