package dev.synod.data;

import static dev.synod.data.InputException.quote;

import java.io.Serializable;
import java.util.Arrays;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The column to predict: a standardised number, a count as it is, or a class numbered from 0.
 *
 * @param resolution the least gap between a number's values if most of them are repeats, as with
 *     counts and ratings; otherwise 0
 * @param classes empty for a number
 * @param logCount for a count, the log of a typical one; otherwise null
 * @param ofLogs the scale of a number's logs; null unless every value is above 0
 */
public record Target(
    String column,
    Scale scale,
    double resolution,
    List<String> classes,
    @Nullable Double logCount,
    @Nullable Scale ofLogs)
    implements Serializable {
  private static final double MOST_COUNT = 1e12;

  /** What a target column is taken to hold. */
  public enum Kind {
    /** Classes if it holds text or only two values, and otherwise numbers. */
    AUTO,
    NUMBERS,
    COUNTS,
    CLASSES
  }

  public Target {
    Objects.requireNonNull(column);
    Objects.requireNonNull(scale);
    classes = List.copyOf(classes);
  }

  /** Classes. */
  public Target(String column, List<String> classes) {
    this(column, Scale.NONE, 0, classes, null, null);
  }

  /** The rows that have all of the targets, of which there must be some. */
  public static Table rowsWith(Table table, List<String> columns, Consumer<String> notices) {
    Table rows = anyRowsWith(table, columns, notices);
    if (rows.rows() == 0) {
      throw none(table.source(), columns);
    }
    return rows;
  }

  /** The same, though there be none. {@code notices} hears how many do not. */
  public static Table anyRowsWith(Table table, List<String> columns, Consumer<String> notices) {
    return anyRowsWith(table, columns, false, notices);
  }

  /**
   * The same for targets that are known to be {@code numbers}, which a table with none does not
   * show.
   */
  public static Table anyRowsWith(
      Table table, List<String> columns, boolean numbers, Consumer<String> notices) {
    Table rows = table;
    for (String column : columns) {
      table.require(column);
      Table all = rows;
      int[] kept =
          IntStream.range(0, all.rows())
              .filter(row ->
                  !(numbers
                      ? Double.isNaN(all.number(column, row))
                          && Cells.isMissingNumber(all.cell(column, row))
                      : all.isMissing(column, row)))
              .toArray();
      String source = table.source();
      Notices.count(
          notices,
          "no " + column,
          all.rows() - kept.length,
          count -> Notices.count(source, count, "row") + " with no " + quote(column) + " dropped");
      rows = kept.length == all.rows() ? all : all.select(kept);
    }
    return rows;
  }

  /** A table has no row with the targets. */
  public static InputException none(String source, List<String> columns) {
    return new InputException(
        source + ", column " + quote(String.join(",", columns)) + ": no row has a value");
  }

  /** Learns from rows that all have a target. */
  static Target learn(
      Table table,
      String column,
      Kind kind,
      RowWeights weights,
      UnaryOperator<Map<String, Integer>> spelling) {
    if (kind == Kind.COUNTS) {
      double[] counts = counts(table, column);
      requireVariety(table, column, Arrays.stream(counts).distinct().limit(2).count());
      return new Target(
          column,
          Scale.NONE,
          1,
          List.of(),
          weights.mean(counts.length, row -> Math.log(counts[row] + 0.5)),
          null);
    }
    if (kind == Kind.NUMBERS || (kind == Kind.AUTO && Levels.isNumeric(table, column))) {
      String advice = kind == Kind.AUTO ? "; for classes, pass --family categorical" : "";
      double[] values = table.numbers(column, advice);
      long distinct = Arrays.stream(values).map(v -> v + 0.0).distinct().limit(3).count();
      requireVariety(table, column, distinct);
      if (kind == Kind.NUMBERS || distinct > 2) {
        return new Target(
            column,
            Scale.of(values, weights),
            resolution(values),
            List.of(),
            null,
            ofLogs(values, weights));
      }
    }
    List<String> classes =
        Levels.sorted(
            table,
            column,
            spelling.apply(Levels.count(table, column)),
            "is this the right target?");
    requireVariety(table, column, classes.size());
    return new Target(column, classes);
  }

  public boolean isNumber() {
    return classes.isEmpty();
  }

  /** Scaled as if any far outliers were not there; {@code notices} hears of them. */
  Target resistant(Table table, RowWeights weights, Consumer<String> notices) {
    if (!isNumber()) {
      return this;
    }
    Outliers outliers = outliers(table, weights);
    if (outliers == null) {
      return this;
    }
    notices.accept(outliers.notice(table, column));
    return logCount != null
        ? this
        : new Target(column, outliers.scale(), resolution, classes, null, ofLogs);
  }

  @Nullable Outliers outliers(Table table, RowWeights weights) {
    double[] values = table.numbers(column);
    return Outliers.find(values, weights, logCount == null ? scale : Scale.of(values, weights));
  }

  /** The targets of rows that all have one. */
  public double[] encode(Table table) {
    if (logCount != null) {
      return counts(table, column);
    }
    double[] encoded = new double[table.rows()];
    if (isNumber()) {
      double[] values = table.numbers(column);
      Arrays.setAll(
          encoded, row -> NumberFeature.standardize(table, row, column, scale, values[row]));
      return encoded;
    }
    Lookup lookup = new Lookup(classes);
    for (int row = 0; row < encoded.length; row++) {
      int position = lookup.find(Objects.requireNonNullElse(table.label(column, row), ""));
      if (position < 0) {
        throw table.error(
            row,
            column,
            "class " + quote(table.cell(column, row)) + " is not in the training rows");
      }
      encoded[row] = position;
    }
    return encoded;
  }

  /** A number's or a count's own values, in rows that all have one. */
  double[] values(Table table) {
    return logCount == null ? table.numbers(column) : counts(table, column);
  }

  private static double[] counts(Table table, String column) {
    double[] values = table.numbers(column);
    for (int row = 0; row < values.length; row++) {
      if (values[row] < 0 || values[row] > MOST_COUNT || values[row] != Math.rint(values[row])) {
        throw table.error(
            row,
            column,
            quote(table.cell(column, row))
                + " is not a count: --family poisson needs whole numbers from 0 to 1e12");
      }
    }
    return values;
  }

  private static @Nullable Scale ofLogs(double[] values, RowWeights weights) {
    double[] logs = Arrays.stream(values).map(Math::log).toArray();
    return Arrays.stream(logs).allMatch(Double::isFinite)
            && Arrays.stream(logs).anyMatch(log -> log != logs[0])
        ? Scale.of(logs, weights)
        : null;
  }

  private static double resolution(double[] values) {
    double[] sorted = Arrays.stream(values).sorted().toArray();
    DoubleSummaryStatistics gaps =
        IntStream.range(1, sorted.length)
            .mapToDouble(i -> sorted[i] - sorted[i - 1])
            .filter(gap -> gap > 0)
            .summaryStatistics();
    return gaps.getCount() < values.length / 2 ? gaps.getMin() : 0;
  }

  private static void requireVariety(Table table, String column, long distinct) {
    if (distinct < 2) {
      throw new InputException(
          "%s, column %s: the target is constant (always %s), so there is nothing to learn"
              .formatted(table.source(), quote(column), quote(table.cell(column, 0))));
    }
  }
}
