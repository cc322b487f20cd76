package dev.synod.paper;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import dev.synod.data.Rows;
import dev.synod.tensor.Host;
import dev.synod.tensor.Matrices;
import dev.synod.tensor.Ops;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * The polynomials in a set's inputs up to each degree from 1 to {@link #MOST_DEGREE}. Terms are
 * orthonormal on the training rows and in order of degree, so each basis is the first terms of the
 * last one, and a normal prior treats them all alike.
 */
final class PolynomialBases {
  static final int MOST_DEGREE = 8;

  private final NDManager manager;
  private final List<int[]> powers = new ArrayList<>(); // of the first input and the second
  private final NDArray orthonormalize; // [terms, terms]

  PolynomialBases(Dataset training, NDManager manager) {
    this.manager = manager;
    for (int degree = 0; degree <= MOST_DEGREE; degree++) {
      for (int second = 0; second <= (training.inputs().size() == 1 ? 0 : degree); second++) {
        powers.add(new int[] {degree - second, second});
      }
    }
    orthonormalize =
        Ops.scale(Matrices.triangleOfQr(monomials(training)).inverse(), Math.sqrt(training.rows()));
  }

  /** A replica for each basis, in which the terms of higher degrees are zero. */
  Rows rows(Dataset data) {
    float[] mask = new float[MOST_DEGREE * powers.size()];
    for (int i = 0; i < mask.length; i++) {
      int degree = Arrays.stream(powers.get(i % powers.size())).sum();
      mask[i] = degree <= i / powers.size() + 1 ? 1 : 0;
    }
    NDArray terms = monomials(data).matMul(orthonormalize).toType(DataType.FLOAT32, false);
    return new Rows(
        Host.upload(manager, mask, MOST_DEGREE, 1, powers.size()).mul(terms).swapAxes(1, 2),
        Ops.repeatEach(data.upload(manager).targets(), MOST_DEGREE));
  }

  /** {@code [rows, terms]}, in float64. */
  private NDArray monomials(Dataset data) {
    double[] first = data.inputs().get(0);
    double[] second = data.inputs().get(data.inputs().size() - 1);
    double[] values = new double[data.rows() * powers.size()];
    Arrays.setAll(
        values,
        i -> {
          int[] power = powers.get(i % powers.size());
          int row = i / powers.size();
          return Math.pow(first[row], power[0]) * Math.pow(second[row], power[1]);
        });
    return Host.upload(manager, values, data.rows(), powers.size());
  }
}
