package dev.synod.gp;

import ai.djl.ndarray.NDArray;
import dev.synod.tensor.Ops;
import java.util.List;

/**
 * The correlation of a process at two points, given the square of their distance in length scales.
 *
 * <p>An expert's hyperparameters are a vector of logs: the sd of its process at {@link #SIGNAL},
 * that of its noise at {@link #NOISE}, and a length scale for each input from {@link #LENGTHS} on.
 */
public enum Kernel {
  /** The squared exponential. */
  RBF(0, 0),
  /** Matérn's, with smoothness 3/2. */
  MATERN32(3, 0),
  /** Matérn's, with smoothness 5/2. */
  MATERN52(5, 1.0 / 3);

  public static final int SIGNAL = 0;
  public static final int NOISE = 1;
  public static final int LENGTHS = 2;

  private static final double FARTHEST = 80; // of an exponent: products that underflow are slow

  // Matérn's is (1 + d + curve d^2) exp(-d), where d^2 is the stretch times the square.
  private final double stretch;
  private final double curve;

  Kernel(double stretch, double curve) {
    this.stretch = stretch;
    this.curve = curve;
  }

  public double correlation(double square) {
    if (this == RBF) {
      return Math.exp(-Math.min(FARTHEST, square / 2));
    }
    double d = Math.min(FARTHEST, Math.sqrt(stretch * square));
    return (1 + d + curve * d * d) * Math.exp(-d);
  }

  /**
   * Between points {@code [batch, m, inputs]} and {@code [batch, n, inputs]}: {@code [batch, m,
   * n]}.
   */
  NDArray correlations(NDArray first, NDArray second) {
    if (this == RBF) {
      return Ops.expBetween(squares(first, second, -0.5), -FARTHEST, 0);
    }
    NDArray d = distances(first, second);
    return Ops.shift(Ops.addProduct(d, d, d, curve), 1)
        .muli(Ops.expBetween(d.negi(), -FARTHEST, 0));
  }

  /**
   * Minus twice the derivative in the square, among points whose {@code correlations} are known.
   */
  NDArray slopes(NDArray points, NDArray correlations) {
    if (this == RBF) {
      return correlations;
    }
    NDArray d = distances(points, points);
    return Ops.affine(d, stretch * curve, stretch * (1 - 2 * curve))
        .muli(Ops.expBetween(d.negi(), -FARTHEST, 0));
  }

  /**
   * Points {@code [batch or 1, n, inputs]} in the length scales of {@code [batch,
   * hyperparameters]}.
   */
  static NDArray scaled(NDArray points, NDArray hyperparameters) {
    return points.div(Ops.narrow(hyperparameters, 1, LENGTHS, points.size(2)).exp().expandDims(1));
  }

  /** The {@link #SIGNAL} or {@link #NOISE} sd, {@code [batch, 1]}. */
  public static NDArray sd(NDArray hyperparameters, int which) {
    return Ops.narrow(hyperparameters, 1, which, 1).exp();
  }

  private NDArray distances(NDArray first, NDArray second) {
    return Ops.between(squares(first, second, stretch), 0, FARTHEST * FARTHEST).sqrt();
  }

  /** Squared distances times a factor, as one product. */
  private static NDArray squares(NDArray first, NDArray second, double factor) {
    int[] inputs = {2};
    NDArray ofFirst = first.square().sum(inputs, true);
    NDArray ofSecond = second.square().sum(inputs, true);
    NDArray left = Ops.concat(List.of(Ops.scale(first, -2), ofFirst, ofFirst.onesLike()), 2);
    NDArray right = Ops.concat(List.of(second, ofSecond.onesLike(), ofSecond), 2);
    return Ops.scale(left, factor).batchMatMul(right.swapAxes(1, 2));
  }
}
