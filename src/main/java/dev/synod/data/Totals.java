package dev.synod.data;

import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.commons.lang3.Strings;

/**
 * Removes the row of sums that ends a spreadsheet, and any averages and the like under it. One
 * instance takes a table's batches in order.
 */
public final class Totals {
  private static final Set<String> TOTAL_LABELS = Set.of("total", "totals", "grand total", "sum");
  private static final Set<String> SUMMARY_LABELS =
      Set.of("average", "mean", "median", "min", "max", "count");
  private static final double TOLERANCE =
      1e-3; // for cells that were rounded after they were summed
  private static final double STALE_TOLERANCE =
      0.2; // for a labelled sum of rows that have since changed
  private static final int MIN_ADDENDS = 5; // before an unlabelled match is more than chance

  private final Consumer<String> notices;
  private final Map<String, RunningSum> sums = new HashMap<>();

  private static final class RunningSum {
    double total;
    double absoluteTotal;
    double maxMagnitude;
    long nonzeroCount;

    void add(double value) {
      if (Math.abs(value) > 0) {
        total += value;
        absoluteTotal += Math.abs(value);
        maxMagnitude = Math.max(maxMagnitude, Math.abs(value));
        nonzeroCount++;
      }
    }

    boolean matches(double value) {
      return nonzeroCount > 1
          && Math.abs(value - total)
              <= TOLERANCE
                  * Math.max(Math.abs(total), absoluteTotal / Math.sqrt((double) nonzeroCount));
    }
  }

  public Totals(Consumer<String> notices) {
    this.notices = notices;
  }

  /** {@code batch} without the totals at its end, if it has any. */
  public Table removeFrom(Table batch) {
    if (batch.rows() == 0) {
      return batch;
    }
    int candidate = findCandidate(batch);
    if (!addAndCompare(batch, candidate)) {
      for (String column : batch.columns()) {
        IntStream.range(candidate, batch.rows())
            .forEach(row -> getSum(column).add(batch.number(column, row)));
      }
      return batch;
    }
    notices.accept(
        batch.source()
            + ", row "
            + batch.numberOf(candidate)
            + " begins the totals, which are left out");
    return batch.select(IntStream.range(0, candidate).toArray());
  }

  /** The last row that is not labelled as an average or the like. */
  private static int findCandidate(Table batch) {
    int row = batch.rows() - 1;
    while (row > 0
        && batch.rows() - row <= SUMMARY_LABELS.size()
        && SUMMARY_LABELS.contains(readHeading(batch, row))) {
      row--;
    }
    return row;
  }

  /** Adds the rows above {@code candidate} to the sums, and returns whether it holds those sums. */
  private boolean addAndCompare(Table batch, int candidate) {
    int numberCount = 0;
    int matchCount = 0;
    int extremeMatchCount = 0; // that no ordinary row could have
    boolean isNearSum = false;
    for (String column : batch.columns()) {
      RunningSum sum = getSum(column);
      double[] values = batch.numbersOrNaN(column);
      Arrays.stream(values, 0, candidate).forEach(sum::add);
      double value = values[candidate];
      if (!Double.isNaN(value) && sum.nonzeroCount > 0) {
        numberCount++;
        boolean isExtreme = Math.abs(value) > 2 * sum.maxMagnitude;
        isNearSum |= isExtreme && Math.abs(value / sum.total - 1) < STALE_TOLERANCE;
        matchCount += sum.matches(value) ? 1 : 0;
        extremeMatchCount +=
            sum.matches(value) && isExtreme && sum.nonzeroCount >= MIN_ADDENDS ? 1 : 0;
      }
    }
    if (TOTAL_LABELS.contains(readHeading(batch, candidate))) {
      return matchCount > 0 || isNearSum;
    }
    boolean hasEvidence = sums.values().stream().anyMatch(sum -> sum.nonzeroCount >= MIN_ADDENDS);
    return (extremeMatchCount > 0 && 2 * matchCount >= numberCount)
        || (hasEvidence && matchCount > 1 && matchCount == numberCount);
  }

  private RunningSum getSum(String column) {
    return sums.computeIfAbsent(column, _ -> new RunningSum());
  }

  /** The text that a row begins with, in lower case. */
  private static String readHeading(Table table, int row) {
    List<String> columns = table.columns();
    String first = table.cell(columns.getFirst(), row);
    String text = first.isEmpty() && columns.size() > 1 ? table.cell(columns.get(1), row) : first;
    return Strings.CS.removeEnd(text.toLowerCase(Locale.ROOT), ":");
  }
}
