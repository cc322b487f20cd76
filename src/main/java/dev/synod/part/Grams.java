package dev.synod.part;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.Shape;
import dev.synod.tensor.Matrices;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Pairs;

/** Weighted cross-products of terms, and the solving of normal equations. */
public final class Grams {
  // Relative to the diagonal, and absolute: they keep a singular system finite.
  private static final double RIDGE = 1e-10;
  private static final double LEAST_PIVOT = 1e-12;

  private Grams() {}

  /**
   * The sum over rows of {@code weight x x'}.
   *
   * @param weights {@code [..., rows]}
   * @param x {@code [1, terms, rows]}
   * @return {@code [..., terms, terms]}
   */
  public static NDArray of(NDArray weights, NDArray x) {
    NDArray terms = x.squeeze(0);
    long size = terms.size(0);
    Shape leading = weights.getShape().slice(0, weights.getShape().dimension() - 1);
    NDArray flat = weights.reshape(leading.size(), -1);
    if (2 * leading.size() < size) {
      return flat.expandDims(1).mul(x).matMul(terms.transpose()).reshape(leading.add(size, size));
    }
    // Many weightings share one table of the products of each pair of terms.
    Pairs pairs = new Pairs(x.getManager(), (int) size);
    return pairs
        .unpack(flat.matMul(pairs.products(terms, 0).transpose()), 1)
        .reshape(leading.add(size, size));
  }

  /** Roughly how many values {@link #of} computes for one weighting and one row. */
  static long valuesPerRow(long terms) {
    return 1 + terms / 8;
  }

  /** The inverse of each matrix plus a normal prior's {@code precision}. */
  static NDArray invert(NDArray curvature, double precision) {
    NDArray added = Ops.affine(Matrices.diagonal(curvature), RIDGE, precision + LEAST_PIVOT);
    return Matrices.inverse(curvature.add(Matrices.fromDiagonal(added)));
  }

  /** Matrices {@code [..., n, n]} times vectors {@code [..., n]}. */
  static NDArray times(NDArray matrices, NDArray vectors) {
    return matrices
        .matMul(vectors.expandDims(vectors.getShape().dimension()))
        .reshape(vectors.getShape());
  }

  /**
   * Shortens each step on the last axis to {@code reach} more than the length of the coefficients.
   * Where probabilities or rates are near 0, so is the curvature, and Newton's step has no limit.
   */
  static NDArray restrain(NDArray step, NDArray coefficients, double reach) {
    int[] last = {step.getShape().dimension() - 1};
    NDArray most = Ops.shift(coefficients.square().sum(last, true).sqrt(), reach);
    return step.div(Ops.atLeast(step.square().sum(last, true).sqrt().div(most), 1));
  }
}
