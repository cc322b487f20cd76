package dev.synod.gp;

import ai.djl.ndarray.NDArray;
import dev.synod.tensor.Matrices;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Scope;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * One process summarised at inducing points, by Titsias's bound. See {@link Posterior} for the
 * coefficients and the factor.
 *
 * @param inputs {@code [1, points, inputs]}
 * @param evidence a lower bound on {@link ExactSystem#evidence}, {@code [1]}
 * @param residuals for each member, the variance of the process that the inducing points leave out
 */
record Inducing(
    NDArray inputs, NDArray coefficients, NDArray lower, NDArray evidence, NDArray residuals) {
  private static final double JITTER = 1e-8;
  private static final double RELATIVE_JITTER = 1e-14; // of a Gram matrix's trace
  private static final int CHUNK_ROWS = 1_024;

  /** With {@code hyperparameters} of {@code [1, hyperparameters]}. */
  static Inducing of(
      Kernel kernel, Points points, Members members, NDArray inputs, NDArray hyperparameters) {
    List<NDArray> arrays =
        Scope.arrays(
            () -> summarize(kernel, points.gather(List.of(members)), inputs, hyperparameters));
    return new Inducing(inputs, arrays.get(0), arrays.get(1), arrays.get(2), arrays.get(3));
  }

  private static List<NDArray> summarize(
      Kernel kernel, Points.Batch rows, NDArray inputs, NDArray hyperparameters) {
    NDArray support = Kernel.scaled(inputs, hyperparameters);
    NDArray root =
        Matrices.cholesky(Matrices.addToDiagonal(kernel.correlations(support, support), JITTER));
    NDArray signal = Kernel.sd(hyperparameters, Kernel.SIGNAL).square();
    NDArray noiseSd = Kernel.sd(hyperparameters, Kernel.NOISE);
    NDArray precisions = rows.weights().div(noiseSd.square());

    // The process is a linear model on these features, with standard normal coefficients.
    NDArray gram = Ops.contiguous(root.zerosLike());
    NDArray moment = Ops.narrow(gram, 2, 0, 1).zerosLike();
    NDArray residuals = precisions.zerosLike();
    for (long start = 0; start < precisions.size(); start += CHUNK_ROWS) {
      long from = start;
      UnaryOperator<NDArray> chunk =
          all -> Ops.narrow(all, 1, from, Math.min(CHUNK_ROWS, all.size(1) - from));
      Scope.run(() -> {
        NDArray correlations =
            kernel.correlations(
                Kernel.scaled(chunk.apply(rows.inputs()), hyperparameters), support);
        NDArray features =
            Matrices.solveLower(root, correlations.swapAxes(1, 2)).muli(signal.sqrt());
        NDArray weighted = features.mul(chunk.apply(precisions));
        gram.addi(weighted.batchMatMul(features.swapAxes(1, 2)));
        moment.addi(weighted.batchMatMul(chunk.apply(rows.values()).expandDims(2)));
        Ops.assign(
            chunk.apply(residuals), Ops.atLeast(signal.sub(Ops.sum(features.square(), 1)), 0));
      });
    }
    // The inverse of (1 - covariance) is 1 + gram^-1. Subtraction would round it to an indefinite
    // matrix.
    NDArray ridge =
        Ops.affine(Matrices.diagonal(gram).sum(), RELATIVE_JITTER, JITTER)
            .mul(Matrices.identity(gram, gram.size(1)));
    NDArray learned = Matrices.addToDiagonal(Matrices.factor(gram.add(ridge)).inverse(), 1);
    Matrices.Factor factor = Matrices.factor(Matrices.addToDiagonal(gram, 1));
    NDArray covariance = factor.inverse();
    NDArray mean = covariance.batchMatMul(moment);
    NDArray deviance =
        factor
            .logDeterminant()
            .add(Ops.sum(precisions.mul(rows.values().square().add(residuals)), 1))
            .sub(Ops.sum(mean.mul(moment), 1, 2));
    return List.of(
        Matrices.solveUpper(Matrices.transposed(root), mean).mul(signal.sqrt()).flatten(),
        root.batchMatMul(Matrices.cholesky(learned)).flatten(),
        ExactSystem.evidence(deviance, Ops.sum(rows.weights(), 1), noiseSd.flatten()),
        residuals.flatten());
  }
}
