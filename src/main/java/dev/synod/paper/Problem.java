package dev.synod.paper;

import dev.synod.data.Scale;
import dev.synod.family.Bernoulli;
import dev.synod.family.Family;
import dev.synod.family.Gaussian;
import dev.synod.tensor.Randomness;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;

/** One of the paper's generated data sets: a regression or a classification of some degree. */
record Problem(boolean isRegression, int degree, long seed) {
  /** The rows that a model may learn from. The test rows follow them. */
  static final int ROWS = 10_000;

  static final int TEST_ROWS = 2_000;
  static final double NOISE_SD = 0.1;

  private static final double[] COEFFICIENTS = {2, 3, -1, -1, 1, 1}; // highest power first
  private static final double COEFFICIENT_SD = 10;

  /** The rows, which depend on this problem alone. */
  Dataset generate() {
    SplittableRandom random = new SplittableRandom(key());
    return isRegression ? regression(random) : classification(random);
  }

  /** A stream of this problem's own, for starting weights. */
  Randomness randomness() {
    return new Randomness(~key());
  }

  Family family() {
    return isRegression ? new Gaussian(NOISE_SD, 0) : new Bernoulli();
  }

  /** The paper's: that of polynomial classifiers of this degree in the plane. */
  int vcDimension() {
    return (degree + 2) * (degree + 1) / 2;
  }

  private long key() {
    return new SplittableRandom(seed).nextLong() + 2L * degree + (isRegression ? 0 : 1);
  }

  /** The curve is standardised before the noise is added. */
  private Dataset regression(SplittableRandom random) {
    double[] x = random.doubles(ROWS + TEST_ROWS, -2, 1).toArray();
    double[] curve = standardize(polynomial(Arrays.copyOf(COEFFICIENTS, degree + 1), x));
    return new Dataset(List.of(standardize(x)), noisy(curve, NOISE_SD, random), curve);
  }

  /** The second input is the curve plus as much noise, and the class says which is higher. */
  private Dataset classification(SplittableRandom random) {
    double[] x = random.doubles(ROWS + TEST_ROWS, -3, 3).toArray();
    double[] curve =
        standardize(polynomial(noisy(new double[degree + 1], COEFFICIENT_SD, random), x));
    double[] height = standardize(noisy(curve, 1, random));
    double[] classes = new double[x.length];
    Arrays.setAll(classes, row -> height[row] > curve[row] ? 1 : 0);
    return new Dataset(List.of(standardize(x), height), classes, curve);
  }

  private static double[] polynomial(double[] coefficients, double[] x) {
    double[] values = new double[x.length];
    for (double coefficient : coefficients) {
      for (int row = 0; row < x.length; row++) {
        values[row] = values[row] * x[row] + coefficient;
      }
    }
    return values;
  }

  private static double[] noisy(double[] values, double sd, SplittableRandom random) {
    return Arrays.stream(values).map(value -> random.nextGaussian(value, sd)).toArray();
  }

  private static double[] standardize(double[] values) {
    return Arrays.stream(values).map(Scale.of(values)::standardize).toArray();
  }
}
