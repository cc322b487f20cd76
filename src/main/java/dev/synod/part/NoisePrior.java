package dev.synod.part;

import ai.djl.ndarray.NDArray;
import dev.synod.tensor.Ops;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/**
 * A prior on a normal distribution's sds, which keeps them from 0 in two ways.
 *
 * @param rows as if each expert had seen so many more, whose residuals were independent with this
 *     {@code sd}
 * @param spent the density of a log sd is {@code cosh^-spent}. Well under the target's own spread,
 *     a variance is then a sum of squares over so many fewer rows, whatever its size.
 */
record NoisePrior(double rows, double sd, double spent) {
  static final NoisePrior NONE = new NoisePrior(0, 1, 0);

  private static final double HANDFUL = 10;
  private static final double WIDE = Math.log(30);
  private static final double NARROW = Math.log(0.25);

  /**
   * Terms of the log prior, each 0 at its mode. {@code precisions} is the precision matrix's
   * diagonal.
   */
  List<NDArray> logDensity(NDArray logSds, Supplier<NDArray> precisions) {
    List<NDArray> terms = new ArrayList<>();
    if (rows > 0) {
      terms.add(
          Ops.addScaled(
              Ops.affine(logSds, -rows, rows * (Math.log(sd) + 0.5)),
              precisions.get(),
              -rows * sd * sd / 2));
    }
    if (spent > 0) {
      terms.add(Ops.scale(logSds.cosh().log(), -spent));
    }
    return terms;
  }

  /** Half the curvature in a log sd, which without a prior is the expert's weight of rows. */
  NDArray count(NDArray mass, NDArray logSds) {
    return Ops.addScaled(Ops.shift(mass, rows + 1e-8), logSds.cosh().pow(-2), spent / 2);
  }

  /**
   * Experts that have few rows beyond the {@code needed} for an exact fit, and are much narrower
   * than is typical; or almost none, and are at all narrow. A wide one holds outliers, and is no
   * harm.
   *
   * @param logSds {@code [replicas, experts, dimensions]}
   */
  static NDArray collapsed(NDArray logSds, NDArray rows, long needed) {
    int[] experts = {1};
    NDArray each = rows.expandDims(2);
    NDArray typical = logSds.mul(each).sum(experts, true).div(each.sum(experts, true));
    NDArray narrowest = Ops.min(logSds.sub(typical), 2);
    NDArray holdsNoOutlier = Ops.max(logSds.sub(typical), 2).lt(WIDE);
    NDArray spike =
        rows.lt(needed + Math.max(HANDFUL, 3.0 * needed)).logicalAnd(narrowest.lt(NARROW));
    return spike
        .logicalOr(
            rows.lt(needed + 2)
                .logicalAnd(narrowest.lt(-0.01).logicalOr(Ops.min(logSds, 2).lt(NARROW))))
        .logicalAnd(holdsNoOutlier);
  }
}
