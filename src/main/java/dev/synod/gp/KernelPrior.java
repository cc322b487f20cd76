package dev.synod.gp;

import java.util.Arrays;

/** Independent normal priors on an expert's hyperparameters, which are logs, within limits. */
@SuppressWarnings("ArrayRecordComponent")
public record KernelPrior(double[] center, double[] sd, double leastNoiseSd) {
  /** For a sole process on standardised columns. It barely moves the likeliest values. */
  public static KernelPrior vague(int inputs, double leastNoiseSd) {
    return new KernelPrior(
        vector(inputs, 0, -1, Math.log(inputs) / 2), vector(inputs, 3, 3, 3), leastNoiseSd);
  }

  /** For the experts of a mixture, about what suits one process on all the rows. */
  public KernelPrior about(double[] shared) {
    return new KernelPrior(
        shared, vector(inputs(), 1, 1.5, Math.min(1, sd[Kernel.LENGTHS])), leastNoiseSd);
  }

  /** With the log length scales' centres moved by {@code shift}, and another sd for them. */
  public KernelPrior withLengths(double shift, double lengthSd) {
    return new KernelPrior(
        vector(
            inputs(), center[Kernel.SIGNAL], center[Kernel.NOISE], center[Kernel.LENGTHS] + shift),
        vector(inputs(), sd[Kernel.SIGNAL], sd[Kernel.NOISE], lengthSd),
        leastNoiseSd);
  }

  /** Together with {@link #most}, these keep a kernel matrix positive definite in float64. */
  public double[] least() {
    return vector(inputs(), Math.log(1e-4), Math.log(leastNoiseSd), Math.log(2e-3));
  }

  public double[] most() {
    return vector(inputs(), Math.log(30), Math.log(30), Math.log(1e4));
  }

  public int inputs() {
    return center.length - Kernel.LENGTHS;
  }

  public static double[] vector(int inputs, double signal, double noise, double length) {
    double[] values = new double[Kernel.LENGTHS + inputs];
    Arrays.fill(values, length);
    values[Kernel.SIGNAL] = signal;
    values[Kernel.NOISE] = noise;
    return values;
  }
}
