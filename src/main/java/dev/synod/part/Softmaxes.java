package dev.synod.part;

import ai.djl.ndarray.NDArray;
import dev.synod.tensor.Matrices;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Pairs;
import java.util.List;
import java.util.function.Supplier;

/**
 * The M-step of many softmax regressions, by one {@link Solver}. Coefficients are {@code [replicas,
 * softmaxes, logits, terms]}.
 *
 * @param sd of the normal prior on each coefficient
 */
record Softmaxes(Solver solver, int count, int logits, int terms, double sd) {
  static final double REACH = 8;

  /**
   * The blocks of the curvature that the solver needs.
   *
   * @param mass each row's weight in each softmax, {@code [replicas, softmaxes, rows]}
   * @param probabilities {@code [replicas, softmaxes, logits, rows]}
   */
  NDArray statistics(NDArray mass, Supplier<NDArray> probabilities, NDArray x) {
    NDArray each = mass.expandDims(2);
    if (solver == Solver.LEAST_SQUARES) {
      return Grams.of(Ops.scale(each, 0.5), x);
    }
    NDArray p = probabilities.get();
    return Grams.of(
        solver == Solver.IRLS
            ? Ops.addProduct(p, p, p, -1).muli(each)
            : new Pairs(x.getManager(), logits).products(p.mul(each.sqrt()), 2),
        x);
  }

  NDArray metric(NDArray statistics) {
    if (!isCoupled()) {
      // With two logits, each one's step would make the whole change.
      return Grams.invert(
          solver == Solver.IRLS && logits == 2 ? Ops.scale(statistics, 2) : statistics,
          Math.pow(sd, -2));
    }
    long replicas = statistics.size(0);
    NDArray identity = Matrices.identity(statistics, logits).reshape(logits, logits, 1, 1);
    // The Hessian is a graph Laplacian: a diagonal block is the sum of the others in its row.
    NDArray links =
        new Pairs(statistics.getManager(), logits)
            .unpack(statistics, 2)
            .reshape(replicas, count, logits, logits, terms, terms)
            .mul(Ops.affine(identity, -1, 1));
    NDArray own = links.sum(new int[] {3}, true).mul(identity);
    if (solver == Solver.NEWTON) {
      return Grams.invert(joined(own.sub(links)), Math.pow(sd, -2));
    }
    // Gauss-Seidel: (D - L)^-1 = (I - D^-1 L)^-1 D^-1, for the blocks on and below the diagonal.
    NDArray below =
        Matrices.belowDiagonal(identity.reshape(logits, logits).onesLike())
            .reshape(logits, logits, 1, 1);
    NDArray alone = Grams.invert(joined(own), Math.pow(sd, -2));
    return Matrices.solveLower(
        Matrices.identity(alone, (long) logits * terms).sub(alone.matMul(joined(links.mul(below)))),
        alone);
  }

  /** Makes one matrix of blocks {@code [replicas, softmaxes, logits, logits, terms, terms]}. */
  private NDArray joined(NDArray blocks) {
    long size = (long) logits * terms;
    return blocks.swapAxes(3, 4).reshape(blocks.size(0), count, size, size);
  }

  NDArray step(NDArray coefficients, NDArray gradient, NDArray metric) {
    NDArray step = Grams.times(metric, isCoupled() ? gradient.flatten(2, 3) : gradient);
    return Grams.restrain(
            step.reshape(gradient.size(0), count, -1), coefficients.flatten(2, 3), REACH)
        .reshape(gradient.getShape());
  }

  long valuesPerRow() {
    return count * (logits + blocks() * Grams.valuesPerRow(terms));
  }

  long metricSize() {
    return (long) count * (isCoupled() ? logits * (long) logits : blocks()) * terms * terms;
  }

  private long blocks() {
    return isCoupled() ? logits * (logits + 1L) / 2 : solver == Solver.IRLS ? logits : 1;
  }

  private boolean isCoupled() {
    return solver == Solver.NEWTON || solver == Solver.ECM;
  }

  List<NDArray> logPrior(NDArray coefficients) {
    return CoefficientPrior.normal(sd).logDensity(coefficients);
  }
}
