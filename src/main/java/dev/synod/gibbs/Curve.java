package dev.synod.gibbs;

import dev.synod.gp.Kernel;
import java.util.Arrays;

/** The targets of one expert's rows, under a Gaussian process that is integrated out. */
final class Curve {
  private final InfiniteMixture model;
  private final double[] hyperparameters;
  private final double signal;
  private final double noise;
  private final double[] weights; // of each input's squared gap
  private final Triangle factor = new Triangle();
  private int[] rows = new int[0];
  private double[] whitened = new double[0];

  Curve(InfiniteMixture model, double[] hyperparameters, int... members) {
    this.model = model;
    this.hyperparameters = hyperparameters;
    signal = Math.exp(2 * hyperparameters[Kernel.SIGNAL]);
    noise = Math.exp(2 * hyperparameters[Kernel.NOISE]);
    weights =
        Arrays.stream(hyperparameters, Kernel.LENGTHS, hyperparameters.length)
            .map(log -> Math.exp(-2 * log))
            .toArray();
    for (int row : members) {
      append(row);
    }
    whiten(0);
  }

  /** Not to be changed, and never changed here; nor are the {@link #rows}. */
  double[] hyperparameters() {
    return hyperparameters;
  }

  int[] rows() {
    return rows;
  }

  void add(int row) {
    append(row);
    whiten(rows.length - 1);
  }

  void remove(int row) {
    int position = positionOf(row);
    factor.remove(position);
    rows = Arrays.stream(rows).filter(other -> other != row).toArray();
    whiten(position);
  }

  /** The log predictive density of a new row's target. */
  double logDensity(int row) {
    double[] solved = factor.solve(covariances(row), 0);
    return logNormal(
        model.targets()[row] - Triangle.dot(solved, whitened),
        noise + Math.max(0, signal - Triangle.dot(solved, solved)));
  }

  /** The same for one of its own, given the others. */
  double logDensityWithout(int row) {
    double[] column = factor.inverseColumn(positionOf(row));
    double precision = Triangle.dot(column, column);
    return logNormal(Triangle.dot(column, whitened) / precision, 1 / precision);
  }

  double logEvidence() {
    return -0.5
        * (factor.logDeterminant()
            + Triangle.dot(whitened, whitened)
            + rows.length * Math.log(2 * Math.PI));
  }

  private void append(int row) {
    factor.append(covariances(row), signal + noise, noise);
    rows = Arrays.copyOf(rows, rows.length + 1);
    rows[rows.length - 1] = row;
  }

  /** Those before {@code first} are as they were. */
  private void whiten(int first) {
    whitened = Arrays.copyOf(whitened, rows.length);
    for (int i = first; i < rows.length; i++) {
      whitened[i] = model.targets()[rows[i]];
    }
    factor.solveRest(whitened, first);
  }

  private double[] covariances(int row) {
    double[] x = model.inputs()[row];
    double[] values = new double[rows.length];
    for (int i = 0; i < values.length; i++) {
      double[] other = model.inputs()[rows[i]];
      double square = 0;
      for (int input = 0; input < x.length; input++) {
        square += weights[input] * (x[input] - other[input]) * (x[input] - other[input]);
      }
      values[i] = signal * model.kernel().correlation(square);
    }
    return values;
  }

  private int positionOf(int row) {
    int position = 0;
    while (rows[position] != row) {
      position++;
    }
    return position;
  }

  private static double logNormal(double error, double variance) {
    return -0.5 * (error * error / variance + Math.log(2 * Math.PI * variance));
  }
}
