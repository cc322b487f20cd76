package dev.synod.select;

import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The weights under which an average of some models best predicts held-out rows.
 *
 * <p>The score is the mean log density. For a number, the log of the root mean squared error is
 * taken from it, which is the score of a normal about the mean: a spike of density on tied values
 * must not win with a poor mean.
 */
public final class Stacking {
  private static final int ITERATIONS = 150;
  // So many imagined rows are shared equally, since a few held-out ones would choose by luck.
  private static final double PRIOR_ROWS = 10;
  // A model that scores so far under the best would only be there to widen its tails.
  private static final double FAR_BEHIND = 0.25;

  private final double[] peaks;
  private final double[][] densities; // [row][model], over the row's peak
  private final double[][] products; // the means of those of each two models' errors

  /** Only rows that every model held out count. */
  public Stacking(List<HeldOut> models) {
    int[] rows =
        IntStream.range(0, models.get(0).errors().length)
            .filter(row -> models.stream().noneMatch(each -> Double.isNaN(each.errors()[row])))
            .toArray();
    peaks =
        Arrays.stream(rows)
            .mapToDouble(row ->
                models.stream().mapToDouble(each -> each.logDensities()[row]).max().orElseThrow())
            .toArray();
    densities =
        IntStream.range(0, rows.length)
            .mapToObj(i ->
                models.stream()
                    .mapToDouble(
                        each -> Math.exp(Math.max(-500, each.logDensities()[rows[i]] - peaks[i])))
                    .toArray())
            .toArray(double[][]::new);
    products =
        models.stream()
            .map(a ->
                models.stream()
                    .mapToDouble(b ->
                        Arrays.stream(rows)
                            .mapToDouble(row -> a.errors()[row] * b.errors()[row])
                            .average()
                            .orElseThrow())
                    .toArray())
            .toArray(double[][]::new);
  }

  public int rows() {
    return peaks.length;
  }

  /**
   * Leaves out the least model until all have at least this weight, and there are at most so many.
   */
  public double[] weights(double least, int most) {
    double[] scores = IntStream.range(0, products.length).mapToDouble(this::score).toArray();
    double bar = Arrays.stream(scores).max().orElseThrow() - FAR_BEHIND;
    double[] weights = Arrays.stream(scores).map(score -> score >= bar ? 1 : 0).toArray();
    while (true) {
      for (int i = 0; i < ITERATIONS; i++) {
        step(weights);
      }
      int weakest =
          IntStream.range(0, weights.length)
              .filter(i -> weights[i] > 0)
              .boxed()
              .min(Comparator.comparingDouble(i -> weights[i]))
              .orElseThrow();
      if (weights[weakest] >= least
          && Arrays.stream(weights).filter(weight -> weight > 0).count() <= most) {
        return weights;
      }
      weights[weakest] = 0;
    }
  }

  public double score(double[] weights) {
    double square = square(weights);
    return logDensity(weights) - (square > 0 ? 0.5 * Math.log(square) : 0);
  }

  public double score(int model) {
    return score(only(model));
  }

  /** The mean of the average's. */
  public double logDensity(double[] weights) {
    return IntStream.range(0, rows())
        .mapToDouble(row -> peaks[row] + Math.log(dot(weights, densities[row])))
        .average()
        .orElseThrow();
  }

  /** The share of the models' own squared errors that averaging them removes; 0 for classes. */
  public double disagreement(double[] weights) {
    double own =
        IntStream.range(0, weights.length).mapToDouble(i -> weights[i] * products[i][i]).sum();
    return own > 0 ? 1 - square(weights) / own : 0;
  }

  /** All the weight on one. */
  public double[] only(int model) {
    return IntStream.range(0, products.length).mapToDouble(i -> i == model ? 1 : 0).toArray();
  }

  /** Multiplies each weight by what pulls it up over what pulls it down, as EM would. */
  private void step(double[] weights) {
    double total = Arrays.stream(weights).sum();
    Arrays.setAll(weights, i -> weights[i] / total);
    double prior = PRIOR_ROWS / rows();
    long present = Arrays.stream(weights).filter(weight -> weight > 0).count();
    double[] pulls = new double[weights.length];
    for (double[] row : densities) {
      double mixed = dot(weights, row) * rows();
      for (int i = 0; i < pulls.length; i++) {
        pulls[i] += row[i] / mixed;
      }
    }
    double square = square(weights);
    double[] errors =
        Arrays.stream(products)
            .mapToDouble(row -> square > 0 ? Math.max(0, dot(weights, row) / square) : 1)
            .toArray();
    Arrays.setAll(
        weights,
        i ->
            weights[i] == 0
                ? 0
                : (weights[i] * (1 + pulls[i]) + prior / present) / (1 + errors[i] + prior));
    double after = Arrays.stream(weights).sum();
    Arrays.setAll(weights, i -> weights[i] / after);
  }

  private double square(double[] weights) {
    return dot(weights, Arrays.stream(products).mapToDouble(row -> dot(weights, row)).toArray());
  }

  private static double dot(double[] a, double[] b) {
    double sum = 0;
    for (int i = 0; i < a.length; i++) {
      sum += a[i] * b[i];
    }
    return sum;
  }
}
