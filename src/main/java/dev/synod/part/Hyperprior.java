package dev.synod.part;

import ai.djl.ndarray.NDArray;
import dev.synod.tensor.Ops;
import org.apache.commons.numbers.gamma.LogGamma;

/** The prior on a vector of coefficients, as variational Bayes sees it. */
public sealed interface Hyperprior {
  /**
   * The expected log prior, with any precision's own factor at its best and the {@code 2 pi} left
   * out.
   *
   * @param squares each coefficient's expected square, {@code [replicas, factors, terms]}, as are
   *     the variances
   * @return {@code [replicas, factors]}
   */
  NDArray expected(NDArray squares, NDArray variances);

  /** Normal, with a known sd. */
  record Fixed(double sd) implements Hyperprior {
    @Override
    public NDArray expected(NDArray squares, NDArray variances) {
      return Ops.affine(Ops.sum(squares, 2), -0.5 / (sd * sd), -squares.size(2) * Math.log(sd));
    }
  }

  /**
   * Normal, with one precision for the vector, which has a gamma prior (Waterhouse, MacKay and
   * Robinson).
   */
  record Gamma(double shape, double rate) implements Hyperprior {
    @Override
    public NDArray expected(NDArray squares, NDArray variances) {
      double later = shape + squares.size(2) / 2.0;
      double constant = shape * Math.log(rate) - LogGamma.value(shape) + LogGamma.value(later);
      return Ops.affine(Ops.affine(Ops.sum(squares, 2), 0.5, rate).log(), -later, constant);
    }
  }

  /**
   * Normal, with the likeliest precision for each coefficient but the intercept (Kanaujia and
   * Metaxas). That of an irrelevant one grows without limit.
   *
   * @param price of each degree of freedom that they use (Schmolck and Everson)
   */
  record Relevance(double interceptSd, double price) implements Hyperprior {
    private static final double LEAST_VARIANCE = 1e-10;

    @Override
    public NDArray expected(NDArray squares, NDArray variances) {
      long count = squares.size(2) - 1;
      NDArray slopes = Ops.shift(Ops.narrow(squares, 2, 1, count), LEAST_VARIANCE);
      NDArray unused = Ops.shift(Ops.narrow(variances, 2, 1, count), LEAST_VARIANCE).div(slopes);

      return Ops.sum(Ops.addScaled(Ops.affine(slopes.log(), -0.5, -0.5 - price), unused, price), 2)
          .add(new Fixed(interceptSd).expected(Ops.narrow(squares, 2, 0, 1), variances));
    }
  }
}
