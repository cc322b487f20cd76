package dev.synod.tensor;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.Shape;
import java.util.List;

/**
 * Linear algebra on stacks of matrices, {@code [..., n, n]}. One singular matrix spoils only its
 * own answer, except in {@link #eigen}.
 */
public final class Matrices {
  private Matrices() {}

  /**
   * Eigenvalues {@code [..., n]} in ascending order, and eigenvectors {@code [..., n, n]} as
   * columns.
   */
  public record Eigen(NDArray values, NDArray vectors) {}

  /**
   * {@code matrix = lower lower'}.
   *
   * @param logDeterminant {@code [...]}; NaN for a matrix that is not positive definite
   */
  public record Factor(NDArray lower, NDArray logDeterminant) {
    /** The matrix's. */
    public NDArray inverse() {
      return Bridge.call("cholesky_inverse", lower);
    }

    /** The inverse of {@code lower}. */
    public NDArray whitener() {
      return solveLower(lower, identity(lower, lower.getShape().tail()));
    }
  }

  /** Cholesky's decomposition, of matrices that may fail to be positive definite. */
  public static Factor factor(NDArray matrix) {
    List<NDArray> parts = Bridge.callForList("cholesky_and_failure", matrix);
    NDArray logs = Ops.sum(diagonal(parts.get(0)).log(), matrix.getShape().dimension() - 2);
    NDArray sound = parts.get(1).toType(matrix.getDataType(), false).neg().sqrt(); // 0 or NaN
    return new Factor(parts.get(0), Ops.addScaled(sound, logs, 2));
  }

  /** Decomposes finite symmetric matrices. */
  public static Eigen eigen(NDArray symmetric) {
    List<NDArray> parts = Bridge.callForList("eigen", symmetric);
    return new Eigen(parts.get(0), parts.get(1));
  }

  /** The upper triangular R of {@code matrix = Q R}. */
  public static NDArray triangleOfQr(NDArray matrix) {
    return Bridge.call("triangle_of_qr", matrix);
  }

  /** Of positive definite matrices. The engine's general inverse fails on a stack of large ones. */
  public static NDArray inverse(NDArray matrix) {
    NDArray root = solveLower(cholesky(matrix), identity(matrix, matrix.getShape().tail()));
    return transposed(root).matMul(root);
  }

  /** The lower triangular L of {@code matrix = L L'}. */
  public static NDArray cholesky(NDArray matrix) {
    return Bridge.call("cholesky", matrix);
  }

  /** Solves {@code matrix x = right}, reading only the lower triangle. */
  public static NDArray solveLower(NDArray matrix, NDArray right) {
    return Bridge.call("solve_triangular", matrix, right, 0);
  }

  /** Solves {@code matrix x = right}, reading only the upper triangle. */
  public static NDArray solveUpper(NDArray matrix, NDArray right) {
    return Bridge.call("solve_triangular", matrix, right, 1);
  }

  /** Solves {@code matrix x = right}, for small matrices. */
  public static NDArray solve(NDArray matrix, NDArray right) {
    return Bridge.call("solve", matrix, right);
  }

  /** With zeros on and above the diagonal. */
  public static NDArray belowDiagonal(NDArray matrix) {
    return Bridge.call("lower", matrix, -1);
  }

  /** A view, {@code [..., n]}. */
  public static NDArray diagonal(NDArray matrix) {
    return Bridge.call("diagonal", matrix);
  }

  public static NDArray fromDiagonal(NDArray values) {
    return Bridge.call("from_diagonal", values);
  }

  /** A view with the last two axes swapped. */
  public static NDArray transposed(NDArray matrix) {
    int axes = matrix.getShape().dimension();
    return matrix.swapAxes(axes - 2, axes - 1);
  }

  /** One identity matrix, with the type and device of {@code like}. */
  public static NDArray identity(NDArray like, long size) {
    return fromDiagonal(like.getManager().ones(new Shape(size), like.getDataType()));
  }

  /** Adds a number along the diagonal, in place. */
  public static NDArray addToDiagonal(NDArray matrix, double number) {
    NDArray diagonal = diagonal(matrix);
    Ops.assign(diagonal, Ops.shift(diagonal, number));
    return matrix;
  }
}
