package dev.synod.inspect;

import ai.djl.ndarray.NDArray;
import dev.synod.data.Rows;
import dev.synod.data.Scale;
import dev.synod.data.Split;
import dev.synod.data.Target;
import dev.synod.model.Predictor;
import dev.synod.tensor.Host;
import dev.synod.tensor.Ops;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.TreeMap;
import java.util.function.IntToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.commons.statistics.descriptive.StandardDeviation;

/**
 * How a model's predictions compare with some rows, in the data's own units.
 *
 * @param nllSd the sd over the rows of their log densities
 * @param calibration for a number, the share of targets at or under each predictive quantile; for
 *     classes, how often a prediction of each probability came true
 * @param residuals for a number, grouped by predicted mean; for classes, by true class
 * @param load each expert's mean gate weight
 */
public record Checks(
    int rows, double nllSd, List<Point> calibration, List<Residuals> residuals, List<Double> load) {
  /** The most rows that are looked at. Of more, a fixed random sample is. */
  public static final int MOST_ROWS = 5_000;

  private static final int QUANTILES = 20;
  private static final int MOST_GROUPS = 15;
  private static final int LEAST_GROUP = 10;

  public Checks {
    calibration = List.copyOf(calibration);
    residuals = List.copyOf(residuals);
    load = List.copyOf(load);
  }

  /** A probability that was predicted, and the share of so many rows that bore it out. */
  public record Point(double predicted, double observed, int rows) {}

  /**
   * A group's residuals: the target less the predicted mean, or 1 less the true class's
   * probability.
   *
   * @param at the group's mean prediction, or the index of its class
   * @param rms the residuals' root mean square
   * @param expectedRms what the model's own sds imply; 0 for classes
   */
  public record Residuals(double at, int rows, double mean, double rms, double expectedRms) {}

  /** At most {@code most} of so many rows: the same ones every time, but with no pattern. */
  public static int[] sample(int rows, int most) {
    return Split.random(most, rows, 1);
  }

  public static Checks of(Predictor predictor, Rows rows, Target target) {
    List<Double> load = Numbers.list(predictor.load(rows));
    return target.isNumber()
        ? ofNumbers(predictor, rows, target.scale(), load)
        : ofClasses(predictor, rows, load);
  }

  /** Without the groups that are small enough to give a row away. */
  public Checks fitToSave() {
    return new Checks(
        rows,
        nllSd,
        calibration.stream().filter(point -> point.rows >= LEAST_GROUP).toList(),
        residuals.stream().filter(group -> group.rows >= LEAST_GROUP).toList(),
        load);
  }

  private static Checks ofNumbers(Predictor predictor, Rows rows, Scale scale, List<Double> load) {
    double[][] answers =
        Answers.of(
            predictor,
            rows,
            (p, chunk) ->
                List.of(
                    p.mean(),
                    p.sd(),
                    p.cdf(chunk.targets()),
                    p.logDensity(chunk.targets()),
                    p.below(chunk.targets())));
    double[] mean = answers[0];
    double[] y = Host.doubles(rows.withTarget(0).targets());
    List<Point> calibration = new ArrayList<>();
    for (int i = 1; i < QUANTILES; i++) {
      double level = (double) i / QUANTILES;
      double under =
          IntStream.range(0, y.length)
              .mapToDouble(row -> shareUnder(level, answers[4][row], answers[2][row]))
              .sum();
      calibration.add(new Point(level, under / y.length, y.length));
    }
    List<Residuals> residuals =
        groups(mean).stream()
            .map(group ->
                new Residuals(
                    scale.restore(mean(group, row -> mean[row])),
                    group.size(),
                    scale.sd() * mean(group, row -> y[row] - mean[row]),
                    scale.sd() * rms(group, row -> y[row] - mean[row]),
                    scale.sd() * rms(group, row -> answers[1][row])))
            .toList();
    return new Checks(y.length, sd(answers[3]), calibration, residuals, load);
  }

  /** Of two classes, the second one's probability is checked; of more, the likeliest one's. */
  private static Checks ofClasses(Predictor predictor, Rows rows, List<Double> load) {
    double[][] answers =
        Answers.of(
            predictor,
            rows,
            (predictive, chunk) -> {
              NDArray each = predictive.probabilities();
              NDArray own = predictive.logDensity(chunk.targets());
              return each.size(0) == 2
                  ? List.of(each.get(1), own.onesLike(), own)
                  : List.of(Ops.max(each, 0), each.argMax(0), own);
            });
    double[] y = Host.doubles(rows.withTarget(0).targets());
    List<Point> calibration =
        groups(answers[0]).stream()
            .map(group ->
                new Point(
                    mean(group, row -> answers[0][row]),
                    mean(group, row -> answers[1][row] == y[row] ? 1 : 0),
                    group.size()))
            .toList();
    IntToDoubleFunction miss = row -> -Math.expm1(answers[2][row]);
    List<Residuals> residuals = new ArrayList<>();
    IntStream.range(0, y.length)
        .boxed()
        .collect(Collectors.groupingBy(row -> y[row], TreeMap::new, Collectors.toList()))
        .forEach((at, group) ->
            residuals.add(new Residuals(at, group.size(), mean(group, miss), rms(group, miss), 0)));
    return new Checks(y.length, sd(answers[2]), calibration, residuals, load);
  }

  /**
   * Rows in order of their values, in nearly equal groups. Tied rows stay together: parted in the
   * order of a sorted file, they would show a pattern that the model has not made.
   */
  private static List<List<Integer>> groups(double[] values) {
    List<Integer> order =
        IntStream.range(0, values.length)
            .boxed()
            .sorted(Comparator.comparingDouble(row -> values[row]))
            .toList();
    int size = Math.max(LEAST_GROUP, values.length / MOST_GROUPS);
    List<List<Integer>> groups = new ArrayList<>();
    int start = 0;
    for (int end = size; end <= values.length - size; end++) {
      if (end - start >= size && values[order.get(end)] > values[order.get(end - 1)]) {
        groups.add(order.subList(start, end));
        start = end;
      }
    }
    groups.add(order.subList(start, values.length));
    return groups;
  }

  /** A count covers a step of the cdf, and is under a level by the part of the step that is. */
  private static double shareUnder(double level, double below, double cdf) {
    return cdf <= level ? 1 : below >= level ? 0 : (level - below) / (cdf - below);
  }

  private static double sd(double[] values) {
    return values.length == 1 ? 0 : StandardDeviation.of(values).getAsDouble();
  }

  private static double mean(List<Integer> rows, IntToDoubleFunction value) {
    return rows.stream().mapToDouble(value::applyAsDouble).average().orElseThrow();
  }

  private static double rms(List<Integer> rows, IntToDoubleFunction value) {
    return Math.sqrt(mean(rows, row -> Math.pow(value.applyAsDouble(row), 2)));
  }
}
