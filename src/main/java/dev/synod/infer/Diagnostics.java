package dev.synod.infer;

import java.util.Arrays;

/**
 * Split R-hat and effective sample size (Gelman et al., Bayesian Data Analysis, third edition),
 * with Geyer's initial monotone sequence to cut off the autocorrelations.
 */
public record Diagnostics(double rhat, double ess) {
  private static final double STUCK = 99; // the R-hat of chains that differ and never move

  /** For one quantity, {@code [chain][draw]}, with at least four draws in each chain. */
  public static Diagnostics of(double[][] chains) {
    int length = chains[0].length / 2;
    double[][] halves = new double[2 * chains.length][];
    for (int i = 0; i < halves.length; i++) {
      int start = i % 2 == 0 ? 0 : chains[0].length - length;
      halves[i] = Arrays.copyOfRange(chains[i / 2], start, start + length);
    }
    double[] means = Arrays.stream(halves).mapToDouble(Diagnostics::center).toArray();
    center(means);
    double between = Arrays.stream(means).map(m -> m * m).sum() / (means.length - 1);
    double within = autocovariance(halves, 0) * length / (length - 1);
    double total = within * (length - 1) / length + between;
    double draws = (double) halves.length * length;
    if (within == 0) {
      return between == 0 ? new Diagnostics(1, draws) : new Diagnostics(STUCK, 1);
    }
    // Anticorrelated draws can beat independent ones, but the estimate of by how much is unstable.
    double time = Math.max(autocorrelationTime(halves, within, total), 1 / Math.log10(draws));
    return new Diagnostics(Math.sqrt(total / within), draws / time);
  }

  /** The worst over the quantities of {@code [chains, draws, quantities]}, laid out row by row. */
  public static Diagnostics worst(double[] values, int chains, int draws) {
    int quantities = values.length / (chains * draws);
    double rhat = 0;
    double ess = Double.POSITIVE_INFINITY;
    for (int quantity = 0; quantity < quantities; quantity++) {
      Diagnostics one = of(series(values, chains, draws, quantity));
      rhat = Math.max(rhat, one.rhat);
      ess = Math.min(ess, one.ess);
    }
    return new Diagnostics(rhat, ess);
  }

  /** One quantity of {@code [chains, draws, quantities]}, as {@code [chain][draw]}. */
  public static double[][] series(double[] values, int chains, int draws, int quantity) {
    int quantities = values.length / (chains * draws);
    double[][] series = new double[chains][draws];
    for (int i = 0; i < chains * draws; i++) {
      series[i / draws][i % draws] = values[i * quantities + quantity];
    }
    return series;
  }

  private static double autocorrelationTime(double[][] halves, double within, double total) {
    double time = -1;
    double previous = Double.POSITIVE_INFINITY;
    for (int lag = 0; lag + 1 < halves[0].length; lag += 2) {
      double even = lag == 0 ? 1 : 1 - (within - autocovariance(halves, lag)) / total;
      double odd = 1 - (within - autocovariance(halves, lag + 1)) / total;
      if (even + odd <= 0) {
        break;
      }
      previous = Math.min(previous, even + odd);
      time += 2 * previous;
    }
    return time;
  }

  /** Averaged over centred series. */
  private static double autocovariance(double[][] series, int lag) {
    double sum = 0;
    for (double[] values : series) {
      for (int i = lag; i < values.length; i++) {
        sum += values[i] * values[i - lag];
      }
    }
    return sum / ((double) series.length * series[0].length);
  }

  /** Subtracts the mean in place, and returns it. */
  private static double center(double[] values) {
    double mean = Arrays.stream(values).average().orElseThrow();
    Arrays.setAll(values, i -> values[i] - mean);
    return mean;
  }
}
