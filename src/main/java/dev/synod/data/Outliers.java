package dev.synod.data;

import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The few values of a column that lie so far out that its sd says nothing of the others.
 *
 * @param scale of the column without them
 * @param rows where they are
 */
public record Outliers(Scale scale, List<Integer> rows) {
  private static final double INFLATION = 4;
  private static final int TRIMMED_ONE_IN = 20;
  private static final int HANDFUL = 10;
  private static final double FAR = 10; // in widths of the range that is left after trimming

  /** Null unless they inflate {@code plain}, the scale of all the values, several times over. */
  static @Nullable Outliers find(double[] values, RowWeights weights, Scale plain) {
    // Otherwise the rest are not narrow enough, and no sort is needed.
    if (weights.mean(values.length, row -> Math.abs(plain.standardize(values[row])) < 1 ? 1 : 0)
        < 0.85) {
      return null;
    }
    double[] sorted = Arrays.stream(values).sorted().toArray();
    int trimmed = Math.max(1, sorted.length / TRIMMED_ONE_IN);
    double low = sorted[trimmed];
    double high = sorted[sorted.length - 1 - trimmed];
    IntPredicate far =
        row -> values[row] < low - FAR * (high - low) || values[row] > high + FAR * (high - low);
    if (high <= low) {
      return null;
    }
    int[] near = IntStream.range(0, values.length).filter(far.negate()).toArray();
    Scale scale =
        Scale.of(
            Arrays.stream(near).mapToDouble(row -> values[row]).toArray(), weights.select(near));
    double farthest =
        Math.max(-scale.standardize(sorted[0]), scale.standardize(sorted[sorted.length - 1]));
    // Wide enough that they can still be encoded.
    double sd = scale.sd() * Math.max(1, 2 * farthest / NumberFeature.FARTHEST);
    return plain.sd() < INFLATION * sd
        ? null
        : new Outliers(
            new Scale(scale.center(), sd),
            IntStream.range(0, values.length).filter(far).boxed().toList());
  }

  /**
   * The rows that hold a column's far outliers, for each numeric column that has only a handful:
   * too few for an expert, and enough to spoil one.
   *
   * @param mostKnown outliers, past which the table may be a sample that lacks some of them
   */
  public static Set<Integer> handfuls(
      Table table, Encoding encoding, RowWeights weights, int mostKnown, Consumer<String> notices) {
    Set<Integer> found = new TreeSet<>();
    BiConsumer<String, @Nullable Outliers> search =
        (column, outliers) -> {
          if (outliers != null
              && outliers.rows.size() <= mostKnown
              && outliers.rows.stream().mapToDouble(weights::of).sum()
                  <= HANDFUL * Math.max(1, weights.total(table.rows()) / table.rows())) {
            notices.accept(
                outliers.locate(table, column) + "; left out of the fit, as --outliers drop asks");
            found.addAll(outliers.rows);
          }
        };
    encoding.targets().stream()
        .filter(Target::isNumber)
        .forEach(target -> search.accept(target.column(), target.outliers(table, weights)));
    for (Feature feature : encoding.features()) {
      if (feature instanceof NumberFeature number && number.scale() != null) {
        search.accept(number.column(), find(number.filled(table), weights, number.scale()));
      }
    }
    return found;
  }

  /** For outliers that stay. */
  String notice(Table table, String column) {
    return locate(table, column)
        + "; it sets no scale, but its row is fitted; --outliers drop leaves out a handful";
  }

  /** Names the cell without quoting it, since a model stores its fit's notices. */
  private String locate(Table table, String column) {
    return table.locate(rows.get(0), column)
        + " is a far outlier"
        + (rows.size() == 1 ? "" : ", one of " + rows.size());
  }
}
