package dev.synod.data;

import static dev.synod.data.InputException.quote;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** The distinct labels of a column. */
final class Levels {
  /** The most that a feature or a target may have. */
  static final int MOST = 1_000;

  private static final int MANY_NUMBERS = 10;
  private static final int MANY_LEVELS = 30;

  // Numbers by value, then words: NaN sorts last.
  private static final Comparator<String> ORDER =
      Comparator.<String>comparingDouble(Cells::number).thenComparing(Comparator.naturalOrder());

  private Levels() {}

  /** How many rows have each label. */
  static Map<String, Integer> count(Table table, String column) {
    Map<String, Integer> counts = new HashMap<>();
    for (int row = 0; row < table.rows(); row++) {
      String label = table.label(column, row);
      if (label != null) {
        counts.merge(label, 1, Integer::sum);
      }
    }
    return counts;
  }

  /** The labels in order; fails if there are too many. */
  static List<String> sorted(
      Table table, String column, Map<String, Integer> counts, String advice) {
    if (counts.size() > MOST) {
      throw new InputException(
          "%s, column %s: %d different labels, and the limit is %d; %s"
              .formatted(table.source(), quote(column), counts.size(), MOST, advice));
    }
    return counts.keySet().stream().sorted(ORDER).toList();
  }

  /** Says so if labels are so many that they may be something else. */
  static void noteOddities(
      Table table, String column, List<String> levels, Consumer<String> notices) {
    if (levels.size() > MANY_LEVELS) {
      notices.accept(
          "%s: column %s is read as %d different labels, such as %s"
              .formatted(table.source(), quote(column), levels.size(), quote(levels.get(0))));
    }
  }

  /**
   * Whether a column is meant as numbers: most of its cells are, or it has many different ones and
   * few different words. The words are then mistakes to report, and must not turn measurements into
   * categories.
   */
  static boolean isNumeric(Table table, String column) {
    int balance = 0;
    for (int row = 0; row < table.rows() && balance <= table.rows() - row; row++) {
      if (table.looksNumeric(column, row)) {
        balance++;
      } else if (!Cells.isMissingNumber(table.cell(column, row))) {
        balance--;
      }
    }
    if (balance > 0) {
      return true;
    }
    Set<String> labels = count(table, column).keySet();
    long numbers = labels.stream().filter(Cells::isMeasure).count();
    return numbers >= MANY_NUMBERS && 2 * numbers > labels.size();
  }
}
