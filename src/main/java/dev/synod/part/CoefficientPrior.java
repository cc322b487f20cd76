package dev.synod.part;

import ai.djl.ndarray.NDArray;
import dev.synod.tensor.Matrices;
import dev.synod.tensor.Ops;
import java.util.List;

/**
 * Independent priors about 0: normal, or Cauchy, whose tails give way to rows that insist.
 *
 * @param scale a normal prior's sd; infinite for no prior
 */
public record CoefficientPrior(double scale, boolean cauchy) {
  public static final CoefficientPrior NONE = normal(Double.POSITIVE_INFINITY);

  public static CoefficientPrior normal(double sd) {
    return new CoefficientPrior(sd, false);
  }

  boolean isFlat() {
    return Double.isInfinite(scale);
  }

  /** Less its constant; nothing if it is flat. */
  List<NDArray> logDensity(NDArray coefficients) {
    if (isFlat()) {
      return List.of();
    }
    NDArray squares = Ops.scale(coefficients.square(), Math.pow(scale, -2));
    return List.of(cauchy ? Ops.log1p(squares).neg() : Ops.scale(squares, -0.5));
  }

  /**
   * The inverse of each curvature {@code [..., n, n]} plus the prior's. A Cauchy's is that of the
   * normal prior which touches it from below at the coefficients {@code [..., n]}.
   */
  NDArray invert(NDArray curvature, NDArray coefficients) {
    return cauchy
        ? Grams.invert(
            curvature.add(
                Matrices.fromDiagonal(
                    Ops.scale(Ops.shift(coefficients.square(), scale * scale).pow(-1), 2))),
            0)
        : Grams.invert(curvature, Math.pow(scale, -2));
  }
}
