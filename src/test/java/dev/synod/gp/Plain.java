package dev.synod.gp;

import java.util.Arrays;
import java.util.stream.IntStream;

/** Gaussian processes by textbook formulas and Gaussian elimination. */
public final class Plain {
  private Plain() {}

  public static double covariance(Kernel kernel, double[] logs, double[] a, double[] b) {
    double r =
        Math.sqrt(
            IntStream.range(0, a.length)
                .mapToDouble(i -> Math.pow((a[i] - b[i]) / Math.exp(logs[2 + i]), 2))
                .sum());
    return Math.exp(2 * logs[0])
        * switch (kernel) {
          case RBF -> Math.exp(-r * r / 2);
          case MATERN32 -> (1 + Math.sqrt(3) * r) * Math.exp(-Math.sqrt(3) * r);
          case MATERN52 -> (1 + Math.sqrt(5) * r + 5 * r * r / 3) * Math.exp(-Math.sqrt(5) * r);
        };
  }

  /**
   * The log density of the targets of some rows, whose noise variances are divided by their
   * weights.
   */
  public static double logDensity(
      Kernel kernel, double[] logs, double[][] x, double[] y, Members members) {
    int[] rows = members.rows();
    double[][] matrix = new double[rows.length][rows.length];
    for (int i = 0; i < rows.length; i++) {
      for (int j = 0; j < rows.length; j++) {
        matrix[i][j] = covariance(kernel, logs, x[rows[i]], x[rows[j]]);
      }
      matrix[i][i] += Math.exp(2 * logs[1]) / members.weights()[i];
    }
    double[] right = Arrays.stream(rows).mapToDouble(row -> y[row]).toArray();
    double deviance = 0;
    for (int i = 0; i < rows.length; i++) {
      deviance += Math.log(2 * Math.PI * matrix[i][i]) + right[i] * right[i] / matrix[i][i];
      for (int j = i + 1; j < rows.length; j++) {
        double factor = matrix[j][i] / matrix[i][i];
        right[j] -= factor * right[i];
        for (int k = i; k < rows.length; k++) {
          matrix[j][k] -= factor * matrix[i][k];
        }
      }
    }
    return -deviance / 2;
  }
}
