package dev.synod.data;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Rows that share an expert.
 *
 * @param ofRow each row's group, numbered from 0 in order of appearance
 */
@SuppressWarnings("ArrayRecordComponent")
public record Groups(int[] ofRow, int count) {
  /** Every row must name its group, which a message calls by {@code noun}. */
  public static Groups read(Table table, String column, String noun) {
    for (int row = 0; row < table.rows(); row++) {
      if (table.isMissing(column, row)) {
        throw table.error(row, column, "the " + noun + " is missing");
      }
    }
    return readWhereGiven(table, column);
  }

  /** A row that names no group is alone in one. */
  public static Groups readWhereGiven(Table table, String column) {
    Map<Object, Integer> numbers = new HashMap<>();
    int[] ofRow = new int[table.rows()];
    for (int row = 0; row < ofRow.length; row++) {
      String label = table.label(column, row);

      ofRow[row] = numbers.computeIfAbsent(label == null ? row : label, key -> numbers.size());
    }
    return new Groups(ofRow, numbers.size());
  }

  /** From any number for each row's group. */
  static Groups renumber(int[] labels) {
    Map<Integer, Integer> numbers = new HashMap<>();
    int[] ofRow = new int[labels.length];
    Arrays.setAll(ofRow, row -> numbers.computeIfAbsent(labels[row], _ -> numbers.size()));
    return new Groups(ofRow, numbers.size());
  }

  /** Where a column first differs within a group; null if it never does. */
  public @Nullable String variation(Table table, String column) {
    int[] first = new int[count];
    Arrays.fill(first, -1);
    for (int row = 0; row < ofRow.length; row++) {
      if (first[ofRow[row]] < 0) {
        first[ofRow[row]] = row;
      } else if (!Objects.equals(
          table.label(column, row), table.label(column, first[ofRow[row]]))) {
        return table.locate(row, column);
      }
    }
    return null;
  }

  /** Each group's first row. */
  public int[] firsts() {
    int[] order = order();
    return Arrays.stream(starts(), 0, count).map(start -> order[start]).toArray();
  }

  /** Where each group begins in {@link #order}, and then the end. */
  int[] starts() {
    int[] starts = new int[count + 1];
    Arrays.stream(ofRow).forEach(group -> starts[group + 1]++);
    Arrays.parallelPrefix(starts, Integer::sum);
    return starts;
  }

  /** The rows, with each group's together and as they came. */
  int[] order() {
    int[] next = starts();
    int[] order = new int[ofRow.length];
    for (int row = 0; row < order.length; row++) {
      order[next[ofRow[row]]++] = row;
    }
    return order;
  }
}
