package dev.synod.data;

import java.io.Serializable;
import java.util.Arrays;

/** Standardises a number: {@code (value - center) / sd}. */
public record Scale(double center, double sd) implements Serializable {
  static final Scale NONE = new Scale(0, 1);

  public Scale {
    if (!Double.isFinite(center) || !Double.isFinite(sd) || sd <= 0) {
      throw new IllegalArgumentException("not a scale: " + center + ", " + sd);
    }
  }

  /** The mean and the sample standard deviation of values that are not all equal. */
  public static Scale of(double[] values) {
    return of(values, RowWeights.EQUAL);
  }

  /** The same, as if each row were there as many times as its weight. */
  static Scale of(double[] values, RowWeights weights) {
    double mean = values[0] + weights.mean(values.length, row -> values[row] - values[0]);
    // In units of the widest gap, so that tiny values do not underflow when squared.
    double unit = Arrays.stream(values).map(v -> Math.abs(v - mean)).max().orElseThrow();
    double square = weights.mean(values.length, row -> Math.pow((values[row] - mean) / unit, 2));
    return ofMoments(mean, unit, square, weights.total(values.length));
  }

  /** From the mean square about the mean, in some {@code unit}, of rows that weigh so much. */
  static Scale ofMoments(double mean, double unit, double square, double weight) {
    double total = Math.max(2, weight);
    return new Scale(mean, unit * Math.sqrt(square * total / (total - 1)));
  }

  public double standardize(double value) {
    return (value - center) / sd;
  }

  public double restore(double standardized) {
    return center + sd * standardized;
  }
}
