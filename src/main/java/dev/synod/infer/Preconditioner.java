package dev.synod.infer;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.DataType;
import dev.synod.tensor.Matrices;
import dev.synod.tensor.Ops;

/**
 * Coordinates {@code z} in which the posterior is roughly a standard normal: {@code weights = L z}.
 * They also make the minibatch noise diagonal, since its covariance is the empirical Fisher
 * information times rows / batch. It is worked out in float64.
 *
 * @param factor L, {@code [chains, coordinates, coordinates]}, or its diagonal
 * @param information the Fisher information in {@code z}, {@code [chains, coordinates]}
 */
record Preconditioner(NDArray factor, NDArray information) {
  // Away from a mode, curvature can be zero or negative.
  private static final double LEAST_CURVATURE = 0.005;

  /** {@code L L' = (fisher + priorPrecision)^-1}, for a matrix for each chain or its diagonal. */
  static Preconditioner of(NDArray fisher, NDArray priorPrecision) {
    NDArray priorSd = Ops.rsqrt(priorPrecision.toType(DataType.FLOAT64, false));
    NDArray ratios; // of the data's precision to the prior's
    NDArray factor;
    if (fisher.getShape().dimension() == 2) {
      ratios = fisher.mul(priorSd.square());
      factor = priorSd.mul(Ops.rsqrt(Ops.shift(ratios, 1)));
    } else {
      Matrices.Eigen eigen =
          Matrices.eigen(fisher.mul(priorSd.expandDims(1)).mul(priorSd.expandDims(2)));
      ratios = Ops.atLeast(eigen.values(), 0);
      factor = shrink(eigen.vectors(), Ops.shift(ratios, 1)).mul(priorSd.expandDims(2));
    }
    return new Preconditioner(factor, ratios.div(Ops.shift(ratios, 1)));
  }

  /**
   * {@code L L' = (curvature + noiseWeight * fisher)^-1}. The Fisher information equals the
   * curvature only if the model is right; a few outliers can make it a hundred times larger.
   */
  Preconditioner refine(NDArray curvature, double noiseWeight) {
    NDArray identity = factor.getManager().eye((int) factor.size(1));
    NDArray fisher = identity.mul(information.expandDims(1));
    Matrices.Eigen shape =
        Matrices.eigen(Ops.addScaled(within(factor, curvature), fisher, noiseWeight));
    NDArray whitening = shrink(shape.vectors(), Ops.atLeast(shape.values().abs(), LEAST_CURVATURE));
    Matrices.Eigen noise = Matrices.eigen(within(whitening, fisher));
    return new Preconditioner(
        factor.matMul(whitening).matMul(noise.vectors()), Ops.atLeast(noise.values(), 0));
  }

  Preconditioner toType(DataType type) {
    return new Preconditioner(factor.toType(type, false), information.toType(type, false));
  }

  /** {@code L z}: a move in the weights. */
  NDArray toWeights(NDArray z) {
    return isDense() ? times(z, factor.swapAxes(1, 2)) : z.mul(factor);
  }

  /** {@code L' g}: the gradient with respect to {@code z}. */
  NDArray toWhite(NDArray gradient) {
    return isDense() ? times(gradient, factor) : gradient.mul(factor);
  }

  private boolean isDense() {
    return factor.getShape().dimension() == 3;
  }

  private static NDArray shrink(NDArray columns, NDArray precisions) {
    return columns.mul(Ops.rsqrt(precisions).expandDims(1));
  }

  private static NDArray within(NDArray basis, NDArray matrix) {
    return basis.swapAxes(1, 2).matMul(matrix).matMul(basis);
  }

  private static NDArray times(NDArray rows, NDArray matrices) {
    return rows.expandDims(1).batchMatMul(matrices).squeeze(1);
  }
}
