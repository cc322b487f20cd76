package dev.synod.gp;

import ai.djl.ndarray.NDArray;
import dev.synod.tensor.Matrices;
import dev.synod.tensor.Ops;
import java.util.List;

/**
 * A batch of processes, ready to predict. With {@code k} the correlations of a new point with the
 * {@code points}, the mean is {@code coefficients' k}, and the share of the prior variance that is
 * gone is the squared length of {@code lower^-1 (gains k)}.
 *
 * @param experts their indices in a {@link Bank}
 * @param points {@code [batch, size, inputs]}, in length scales
 * @param coefficients {@code [batch, size, 1]}, as are the gains
 */
record Posterior(
    NDArray experts, NDArray points, NDArray coefficients, NDArray gains, NDArray lower) {
  /**
   * The mean and that share, {@code [batch, 2, rows]}, at {@code [batch, rows, inputs]} in length
   * scales.
   */
  NDArray at(Kernel kernel, NDArray others) {
    NDArray correlations =
        kernel.correlations(others, points).swapAxes(1, 2); // by column, as the solver wants
    NDArray mean = coefficients.swapAxes(1, 2).batchMatMul(correlations);
    NDArray whitened = Matrices.solveLower(lower, correlations.muli(gains));
    return Ops.concat(List.of(mean, whitened.muli(whitened).sum(new int[] {1}, true)), 1);
  }

  List<NDArray> arrays() {
    return List.of(experts, points, coefficients, gains, lower);
  }

  static Posterior of(List<NDArray> arrays) {
    return new Posterior(arrays.get(0), arrays.get(1), arrays.get(2), arrays.get(3), arrays.get(4));
  }
}
