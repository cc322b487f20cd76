package dev.synod.gibbs;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The Cholesky factor of a matrix that gains and loses a row and column at a time, each in
 * quadratic time.
 */
final class Triangle {
  private final List<double[]> rows = new ArrayList<>();

  int size() {
    return rows.size();
  }

  /**
   * Adds a last row to the matrix, which must stay positive definite by at least {@code
   * leastPivot}.
   */
  void append(double[] offDiagonal, double diagonal, double leastPivot) {
    int size = size();
    double[] row = Arrays.copyOf(solve(offDiagonal, 0), size + 1);
    row[size] = Math.sqrt(Math.max(leastPivot, diagonal - dot(row, row, 0, size)));
    rows.add(row);
  }

  /** Takes a row out of the matrix, by a rank-one update of the factor below it. */
  void remove(int index) {
    rows.remove(index);
    double[] cosines = new double[size()];
    double[] sines = new double[size()];
    for (int i = index; i < size(); i++) {
      double[] row = rows.get(i);
      double spare = row[index];
      for (int j = index; j < i; j++) {
        double value = row[j + 1];
        row[j] = cosines[j] * value + sines[j] * spare;
        spare = cosines[j] * spare - sines[j] * value;
      }
      row[i] = Math.hypot(row[i + 1], spare);
      cosines[i] = row[i + 1] / row[i];
      sines[i] = spare / row[i];
    }
  }

  /** Solves {@code factor x = right} in place, where {@code right} is 0 before {@code first}. */
  double[] solve(double[] right, int first) {
    return substitute(right, first, first);
  }

  /** The same, where {@code right} already holds the answer before {@code first}. */
  void solveRest(double[] right, int first) {
    substitute(right, first, 0);
  }

  /** A column of the factor's inverse. */
  double[] inverseColumn(int index) {
    double[] unit = new double[size()];
    unit[index] = 1;
    return solve(unit, index);
  }

  /** Of the matrix. */
  double logDeterminant() {
    return 2 * IntStream.range(0, size()).mapToDouble(i -> Math.log(rows.get(i)[i])).sum();
  }

  static double dot(double[] a, double[] b) {
    return dot(a, b, 0, a.length);
  }

  /** In four sums, so that the additions need not wait for one another. */
  private static double dot(double[] a, double[] b, int from, int to) {
    double first = 0;
    double second = 0;
    double third = 0;
    double fourth = 0;
    int i = from;
    for (; i + 3 < to; i += 4) {
      first += a[i] * b[i];
      second += a[i + 1] * b[i + 1];
      third += a[i + 2] * b[i + 2];
      fourth += a[i + 3] * b[i + 3];
    }
    for (; i < to; i++) {
      first += a[i] * b[i];
    }
    return first + second + third + fourth;
  }

  private double[] substitute(double[] right, int firstRow, int firstColumn) {
    for (int i = firstRow; i < size(); i++) {
      double[] row = rows.get(i);
      right[i] = (right[i] - dot(row, right, firstColumn, i)) / row[i];
    }
    return right;
  }
}
