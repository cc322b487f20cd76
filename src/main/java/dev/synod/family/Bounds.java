package dev.synod.family;

import ai.djl.ndarray.NDArray;
import dev.synod.tensor.Ops;

/** Bounds on what normal noise in logits takes from the expected log probability of any outcome. */
public final class Bounds {
  private Bounds() {}

  /** The logistic bound of Jaakkola and Jordan, at the best value of its parameter. */
  public static NDArray logistic(NDArray logit, NDArray variance) {
    NDArray reach = Ops.shift(Ops.addProduct(variance, logit, logit, 1), 1e-30).sqrt();
    return logCosh(reach).sub(logCosh(logit));
  }

  /**
   * The tilted bound of Knowles and Minka, with the probabilities as its parameters.
   *
   * @param logProbabilities a softmax's, over the third of four axes, which is dropped
   */
  public static NDArray softmax(NDArray logProbabilities, NDArray variances) {
    NDArray probabilities = logProbabilities.softmax(2);
    NDArray tilted =
        Ops.addProduct(logProbabilities, Ops.affine(probabilities, -1, 0.5), variances, 1);
    return Ops.addScaled(
        Ops.quickLogSumExp(tilted, 2), Ops.sum(probabilities.square().mul(variances), 2), 0.5);
  }

  /** {@code log(2 cosh(x / 2))}. */
  private static NDArray logCosh(NDArray x) {
    return Ops.addScaled(Ops.logSigmoid(x).neg(), x, 0.5);
  }
}
