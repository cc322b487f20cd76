package dev.synod.data;

import static dev.synod.data.InputException.quote;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A numeric column. A missing cell takes the median, and if any was missing in training a second
 * term flags those rows.
 *
 * @param scale null if the values that were present were all equal, which leaves only the flag
 * @param powers the scales of the standardised value's square, cube and so on
 * @param median rounded to three digits of the range
 * @param missingShare of the training rows
 * @param least with {@code most}, the training range without far outliers, widened to round numbers
 * @param dates whether the numbers are days
 * @param clipped whether a value counts as at most {@value #CLIP_SDS} sds out
 */
record NumberFeature(
    String column,
    @Nullable Scale scale,
    List<Scale> powers,
    double median,
    double missingShare,
    double least,
    double most,
    boolean dates,
    boolean clipped)
    implements Feature {

  static final String ADVICE = "; if the column holds labels, fit with it in --categorical";

  /** In training sds. Further out, float32 products overflow. */
  static final double FARTHEST = 1e9;

  private static final int CLIP_SDS = 10;

  NumberFeature {
    Objects.requireNonNull(column, "a feature has no column");
    powers = List.copyOf(powers);
  }

  /** Learns from values, NaN where missing, of which at least one is present. */
  static NumberFeature learn(String column, double[] values, boolean dates, RowWeights weights) {
    double[] present = Arrays.stream(values).filter(v -> !Double.isNaN(v)).toArray();
    Arrays.sort(present);
    int count = present.length;
    double low = present[count / 50];
    double high = present[count - 1 - count / 50];
    double middle = weights.median(values, present);
    double median =
        high > low
            ? BigDecimal.valueOf(middle)
                .setScale(countDecimals(high - low) + 1, RoundingMode.HALF_EVEN)
                .doubleValue()
            : middle;
    Scale scale = isConstant(present) ? null : Scale.of(imputed(values, median), weights);
    double reach = high > low ? 2 * (high - low) : Double.POSITIVE_INFINITY;
    DoubleSummaryStatistics near =
        Arrays.stream(present)
            .filter(v -> v >= low - reach && v <= high + reach)
            .summaryStatistics();
    double missingShare = weights.mean(values.length, row -> Double.isNaN(values[row]) ? 1 : 0);
    double[] range = roundOutwards(near.getMin(), near.getMax());
    if (scale == null) { // no term reads the one value, which may be a single row's
      return new NumberFeature(column, null, List.of(), 0, missingShare, 0, 0, dates, false);
    }
    return new NumberFeature(
        column, scale, List.of(), median, missingShare, range[0], range[1], dates, false);
  }

  /** To two digits of the distance between them, so that a model holds neither cell. */
  static double[] roundOutwards(double min, double max) {
    int decimals = countDecimals(max - min);
    return new double[] {
      BigDecimal.valueOf(min).setScale(decimals, RoundingMode.FLOOR).doubleValue(),
      BigDecimal.valueOf(max).setScale(decimals, RoundingMode.CEILING).doubleValue()
    };
  }

  private static int countDecimals(double distance) {
    return distance > 0 ? 1 - (int) Math.floor(Math.log10(distance)) : 0;
  }

  /** The name of the term that flags a column's missing cells. */
  static String nameFlag(String column) {
    return column + " (missing)";
  }

  /**
   * With powers up to {@code degree}, or as far as the column's different values tell them apart.
   */
  NumberFeature withPowers(Table table, int degree, RowWeights weights) {
    return withPowers(table, degree, values -> Scale.of(values, weights));
  }

  private NumberFeature withPowers(Table table, int degree, Function<double[], Scale> scaling) {
    Scale base = scale;
    if (base == null || degree == 1) {
      return this;
    }
    double[] values = Arrays.stream(filled(table)).map(base::standardize).toArray();
    long distinct = Arrays.stream(values).distinct().limit(degree + 1L).count();
    List<Scale> scales =
        IntStream.range(2, (int) distinct)
            .mapToObj(power ->
                scaling.apply(Arrays.stream(values).map(z -> Math.pow(z, power)).toArray()))
            .toList();
    return new NumberFeature(
        column, scale, scales, median, missingShare, least, most, dates, clipped);
  }

  /** Scaled as if any far outliers were not there; {@code notices} hears of them. */
  NumberFeature resistant(
      Table table, RowWeights weights, boolean clips, Consumer<String> notices) {
    Outliers outliers = scale == null ? null : Outliers.find(filled(table), weights, scale);
    if (outliers == null) {
      return this;
    }
    notices.accept(outliers.notice(table, column));
    return new NumberFeature(
            column, outliers.scale(), List.of(), median, missingShare, least, most, dates, clips)
        .withPowers(
            table,
            powers.size() + 1,
            values -> {
              Scale plain = Scale.of(values, weights);
              Outliers ofPower = Outliers.find(values, weights, plain);
              return ofPower == null ? plain : ofPower.scale();
            });
  }

  double[] filled(Table table) {
    return filled(table, notice -> {});
  }

  /**
   * Whether sorted values are one number, apart from float64's rounding or, among a few, float32's.
   */
  private static boolean isConstant(double[] sorted) {
    double range = sorted[sorted.length - 1] - sorted[0];
    double magnitude = Math.abs(sorted[0]);
    boolean hasFractions = Arrays.stream(sorted).anyMatch(value -> value != Math.rint(value));
    return range == 0
        || (hasFractions && range <= 64 * Math.ulp(magnitude))
        || (hasFractions
            && range <= 2 * Math.ulp((float) magnitude)
            && Arrays.stream(sorted).distinct().limit(4).count() < 4);
  }

  private static double[] imputed(double[] values, double median) {
    return Arrays.stream(values).map(v -> Double.isNaN(v) ? median : v).toArray();
  }

  /** Says so if some values lie more than two training ranges outside that range. */
  void noteFarValues(Table table, Consumer<String> notices) {
    double reach =
        2 * Math.max(most - least, scale == null ? Double.POSITIVE_INFINITY : scale.sd());
    double[] values = table.numbers(column, ADVICE);
    int[] far =
        IntStream.range(0, values.length)
            .filter(row -> values[row] < least - reach || values[row] > most + reach)
            .toArray();
    if (far.length > 0) {
      String first = table.locate(far[0], column) + ": " + quote(table.cell(column, far[0]));
      Notices.count(
          notices,
          "far " + column,
          far.length,
          count ->
              "%s is far outside the training range%s, so its prediction is an extrapolation"
                  .formatted(first, Notices.oneOf(count)));
    }
  }

  @Override
  public Kind kind() {
    return dates ? Kind.DATES : Kind.NUMBERS;
  }

  @Override
  public Axis axis() {
    return new Axis(column, least, scale == null ? least : most, List.of());
  }

  @Override
  public List<Term> terms() {
    List<Term> terms = new ArrayList<>();
    if (scale != null) {
      terms.add(Term.of(column, scale));
      for (int i = 0; i < powers.size(); i++) {
        terms.add(Term.power(column + "^" + (i + 2), scale, i + 2, powers.get(i)));
      }
    }
    if (missingShare > 0) {
      terms.add(Term.of(nameFlag(column), new Scale(missingShare, 1)));
    }
    return terms;
  }

  @Override
  public void encode(Table table, Cursor out, Consumer<String> notices) {
    double[] values = filled(table, notices);
    for (int row = 0; scale != null && row < values.length; row++) {
      double exact = standardize(table, row, column, scale, values[row]);
      double z = clipped ? Math.clamp(exact, -CLIP_SDS, CLIP_SDS) : exact;
      out.set(row, 0, z);
      for (int i = 0; i < powers.size(); i++) {
        out.set(row, i + 1, standardize(table, row, column, powers.get(i), Math.pow(z, i + 2)));
      }
    }
    flag(table, out);
  }

  /** Writes the term that flags missing cells, if there is one. */
  void flag(Table table, Cursor out) {
    if (missingShare > 0) {
      double[] values = table.numbers(column);
      for (int row = 0; row < values.length; row++) {
        out.set(
            row,
            scale == null ? 0 : 1 + powers.size(),
            (Double.isNaN(values[row]) ? 1 : 0) - missingShare);
      }
    }
  }

  /** With the median for each missing cell. */
  double[] filled(Table table, Consumer<String> notices) {
    double[] values = table.numbers(column, ADVICE);
    int missing = 0;
    for (int row = 0; row < values.length; row++) {
      if (Double.isNaN(values[row])) {
        values[row] = median;
        missing++;
      } else if (row == missing && table.isText(column) && table.hasDates(column) != dates) {
        throw table.error(
            row,
            column,
            quote(table.cell(column, row))
                + (dates
                    ? " is not a date, and the model was fitted to dates"
                    : " is a date, and the model was fitted to numbers"));
      }
    }
    String source = table.source();
    Notices.count(
        notices,
        "missing " + column,
        missing,
        count ->
            Notices.count(source, count, "missing cell")
                + " in "
                + quote(column)
                + (missingShare > 0
                    ? " imputed with the training median and flagged"
                    : " treated as unknown"));
    return values;
  }

  static double standardize(Table table, int row, String column, Scale scale, double value) {
    double standardized = scale.standardize(value);
    if (Math.abs(standardized) > FARTHEST) {
      throw table.error(
          row, column, quote(table.cell(column, row)) + " is too far from the training values");
    }
    return standardized;
  }
}
