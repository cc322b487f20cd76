package dev.synod.data;

import java.util.Random;

/** Tables made from a known rule. */
public final class Generated {
  private Generated() {}

  /**
   * A regression with three regimes. Two inputs decide the regime, and each regime has its own
   * plane and noise. The columns are {@code x1} to {@code x4} and the target {@code y}.
   */
  public static Table regimes(int rows, long seed) {
    double[][] planes = {{2, 1.5, 0, 1, 0}, {-1, -2, 1, 0, 0}, {0, 0.5, -2, -1, 0}};
    double[] noise = {0.1, 0.3, 0.6};
    Random random = new Random(seed);
    double[][] x = new double[4][rows];
    double[] y = new double[rows];
    for (int row = 0; row < rows; row++) {
      for (double[] column : x) {
        column[row] = random.nextGaussian();
      }
      int regime = x[0][row] < -0.4 ? 0 : x[1][row] < 0 ? 1 : 2;
      y[row] = planes[regime][0] + noise[regime] * random.nextGaussian();
      for (int i = 0; i < x.length; i++) {
        y[row] += planes[regime][i + 1] * x[i][row];
      }
    }
    Table.Builder table = Table.builder("generated regimes");
    for (int i = 0; i < x.length; i++) {
      table.numbers("x" + (i + 1), x[i]);
    }
    return table.numbers("y", y).build();
  }

  /**
   * A series {@code y} that switches among three autoregressions of order one, and the {@code
   * regime} of each step, from 1. A regime lasts 25 steps on average.
   */
  public static Table switching(int rows, long seed) {
    double[][] laws = {{0.3, 0.8, 0.2}, {-1, 0.3, 0.5}, {0.5, -0.5, 1}}; // constant, lag, noise
    Random random = new Random(seed);
    double[] y = new double[rows];
    double[] regimes = new double[rows];
    int regime = random.nextInt(laws.length);
    for (int row = 0; row < rows; row++) {
      regime = random.nextDouble() < 0.96 ? regime : (regime + 1 + random.nextInt(2)) % laws.length;
      double[] law = laws[regime];
      y[row] = law[0] + (row == 0 ? 0 : law[1] * y[row - 1]) + law[2] * random.nextGaussian();
      regimes[row] = regime + 1;
    }
    return Table.builder("generated switching").numbers("y", y).numbers("regime", regimes).build();
  }
}
