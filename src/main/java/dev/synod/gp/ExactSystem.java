package dev.synod.gp;

import ai.djl.ndarray.NDArray;
import dev.synod.tensor.Indexing;
import dev.synod.tensor.Matrices;
import dev.synod.tensor.Ops;
import java.util.List;

/**
 * The equations of a batch of exact processes. With {@code S} the diagonal of each row's root
 * weight over the noise sd, they are in {@code B = I + S K S}, which repeated inputs and padding
 * leave positive definite.
 */
final class ExactSystem {
  private final Kernel kernel;
  private final Points.Batch batch;
  private final NDArray noiseSd;
  private final NDArray points; // in length scales
  private final NDArray gains; // [batch, size, 1]: S times the signal sd
  private final NDArray targets; // S y
  private final NDArray correlations;
  private final Matrices.Factor factor;
  private final NDArray solution; // B^-1 S y

  ExactSystem(Kernel kernel, Points.Batch batch, NDArray hyperparameters) {
    this.kernel = kernel;
    this.batch = batch;
    noiseSd = Kernel.sd(hyperparameters, Kernel.NOISE);
    points = Kernel.scaled(batch.inputs(), hyperparameters);
    NDArray roots = batch.weights().sqrt().div(noiseSd);
    gains = roots.mul(Kernel.sd(hyperparameters, Kernel.SIGNAL)).expandDims(2);
    targets = roots.mul(batch.values()).expandDims(2);
    correlations = kernel.correlations(points, points);
    factor =
        Matrices.factor(
            Matrices.addToDiagonal(correlations.mul(gains).muli(gains.swapAxes(1, 2)), 1));
    solution =
        Matrices.solveUpper(
            Matrices.transposed(factor.lower()), Matrices.solveLower(factor.lower(), targets));
  }

  /**
   * The log of the integral over the process of each row's density to the power of its weight:
   * {@code [batch]}.
   */
  NDArray evidence() {
    return evidence(
        factor.logDeterminant().add(Ops.sum(targets.mul(solution), 1, 2)),
        Ops.sum(batch.weights(), 1),
        noiseSd.flatten());
  }

  /** The same, given the log determinant plus the quadratic form, and the rows' total weight. */
  static NDArray evidence(NDArray deviance, NDArray mass, NDArray noiseSd) {
    return Ops.scale(deviance.add(mass.mul(Ops.scale(noiseSd.square(), 2 * Math.PI).log())), -0.5);
  }

  /**
   * The evidence's gradient in the hyperparameters, and their average information (Gilmour,
   * Thompson and Cullis). By formula, since autodiff through the factor would cost several times as
   * much.
   */
  List<NDArray> slopeAndInformation() {
    NDArray inverse = factor.inverse();
    NDArray slopes = kernel.slopes(points, correlations);
    NDArray fitted = targets.sub(solution);
    NDArray explained = Ops.affine(Matrices.diagonal(inverse), -1, 1).expandDims(2);
    NDArray ofSignal = solution.mul(fitted).sub(explained);
    NDArray ofNoise = solution.square().add(explained).sub(batch.weights().expandDims(2));

    // A length scale changes B by the slopes times the squared gaps along its input.
    NDArray weighted = gains.mul(solution);
    NDArray moves = alongInputs(slopes, weighted);
    NDArray changes =
        Ops.concat(List.of(Ops.scale(fitted, 2), Ops.scale(solution, 2), gains.mul(moves)), 2);
    NDArray information =
        Ops.scale(changes.swapAxes(1, 2).batchMatMul(inverse.batchMatMul(changes)), 0.5);
    NDArray ofLengths =
        weighted.mul(moves).sub(gains.mul(alongInputs(inverse.muli(slopes), gains)));
    return List.of(
        Ops.sum(Ops.concat(List.of(ofSignal, ofNoise, Ops.scale(ofLengths, 0.5)), 2), 1),
        information);
  }

  Posterior posterior(NDArray experts, NDArray signalSd) {
    return new Posterior(
        experts, points, gains.mul(solution).mul(signalSd.expandDims(2)), gains, factor.lower());
  }

  /** For each point and input, the sum over the others of {@code matrix vector gap^2}. */
  private NDArray alongInputs(NDArray matrix, NDArray vector) {
    NDArray squares = points.square();
    long width = points.size(2);
    List<NDArray> sums =
        Indexing.split(
            matrix.batchMatMul(
                Ops.concat(List.of(vector, points.mul(vector), squares.mul(vector)), 2)),
            2,
            1,
            width,
            width);
    return Ops.addProduct(squares.mul(sums.get(0)).add(sums.get(2)), points, sums.get(1), -2);
  }
}
