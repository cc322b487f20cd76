package dev.synod.gibbs;

import dev.synod.model.DirichletGate;
import java.util.Arrays;
import org.apache.commons.numbers.gamma.LogGamma;

/**
 * The inputs of one expert's rows, under a normal distribution whose mean and covariance are
 * integrated out. Their normal-inverse-Wishart prior expects a region of half the table's volume,
 * and holds a covariance near to diagonal with a row's worth for each of its cells.
 */
final class Region {
  private final double priorRows; // of the mean, which is about 0
  private final double priorScatter;
  private final int size;
  private final double[] sum;
  private final double[][] products;
  private int count;
  private Triangle scatter;
  private double logPeak;
  private double logPeakWithout; // a row

  Region(int size) {
    this.size = size;
    double variance = Math.pow(0.25, 1.0 / size);
    priorRows = variance / (1.25 - variance);
    priorScatter = variance * size * size;
    sum = new double[size];
    products = new double[size][size];
    scatter = refresh();
  }

  /** Adds a row with a sign of 1, and removes it with -1. */
  void change(double[] x, int sign) {
    count += sign;
    for (int i = 0; i < size; i++) {
      sum[i] += sign * x[i];
      for (int j = 0; j <= i; j++) {
        products[i][j] += sign * x[i] * x[j];
      }
    }
    scatter = refresh();
  }

  /** The log predictive density of a new row. */
  double logDensity(double[] x) {
    return logPeak - power(count) * Math.log1p(shrinkage() * square(x));
  }

  /** The same for one of its own, given the others. */
  double logDensityWithout(double[] x) {
    double kept =
        1 - square(x) * (count + priorRows) / (count - 1 + priorRows); // of the determinant
    return logPeakWithout + (power(count - 1) - 0.5) * Math.log(Math.max(kept, Double.MIN_NORMAL));
  }

  /** As a gate sees it, with so many rows' worth of prior weight. */
  DirichletGate.Region forGate(double rows) {
    double[] whitener = new double[size * size];
    for (int j = 0; j < size; j++) {
      double[] column = scatter.inverseColumn(j);
      for (int i = j; i < size; i++) {
        whitener[i * size + j] = column[i] * Math.sqrt(shrinkage());
      }
    }
    return new DirichletGate.Region(
        Math.log(rows) + logPeak,
        Arrays.stream(sum).map(total -> total / (count + priorRows)).toArray(),
        whitener,
        power(count));
  }

  private double square(double[] x) {
    double[] gap = new double[size];
    Arrays.setAll(gap, i -> x[i] - sum[i] / (count + priorRows));
    scatter.solve(gap, 0);
    return Triangle.dot(gap, gap);
  }

  private Triangle refresh() {
    Triangle factor = new Triangle();
    for (int i = 0; i < size; i++) {
      double[] row = new double[i + 1];
      for (int j = 0; j <= i; j++) {
        row[j] = products[i][j] - sum[i] * sum[j] / (count + priorRows);
      }
      factor.append(row, row[i] + priorScatter, priorScatter);
    }
    double logDeterminant = factor.logDeterminant();
    logPeak = constant(count) - logDeterminant / 2;
    logPeakWithout = constant(Math.max(0, count - 1)) - logDeterminant / 2;
    return factor;
  }

  private double constant(int rows) {
    return LogGamma.value(power(rows))
        - LogGamma.value(power(rows) - size / 2.0)
        - size / 2.0 * Math.log(Math.PI * (1 + 1 / (rows + priorRows)));
  }

  private double power(int rows) {
    return (size * size + size + 2 + rows) / 2.0;
  }

  private double shrinkage() {
    return 1 / (1 + 1 / (count + priorRows));
  }
}
