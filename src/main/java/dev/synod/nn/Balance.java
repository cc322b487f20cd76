package dev.synod.nn;

import ai.djl.ndarray.NDArray;
import dev.synod.tensor.Ops;
import org.jspecify.annotations.Nullable;

/**
 * The losses of Shazeer et al. (2017) that keep every expert in use. Each is a weight times a
 * squared coefficient of variation across experts, over one batch. A weight of 0 turns one off.
 *
 * @param importance for the experts' total gate weights
 * @param load for their expected numbers of rows
 */
public record Balance(double importance, double load) {
  public static final Balance NONE = new Balance(0, 0);

  /**
   * {@code [replicas]}. {@code unused} is {@code [replicas, experts, 1]}, 1 for a masked expert.
   */
  @Nullable NDArray ofImportance(Routing routing, int experts, @Nullable NDArray unused) {
    if (importance == 0) {
      return null;
    }
    double rows = (double) routing.logWeights().size(2); // and so the sum of the totals
    return variation(routing.totalWeights(experts), rows, importance, unused);
  }

  /** {@code [replicas]}, from {@code expectedRows}, {@code [replicas, experts]}. */
  NDArray ofLoad(NDArray expectedRows, @Nullable NDArray unused) {
    NDArray rows = unused == null ? expectedRows : expectedRows.mul(active(unused));
    return variation(rows.div(rows.sum(new int[] {1}, true)), 1, load, unused);
  }

  /** {@code weight * CV^2}, where {@code CV^2 = experts * sum(use^2) / total^2 - 1}. */
  private static NDArray variation(
      NDArray use, double total, double weight, @Nullable NDArray unused) {
    NDArray squares = Ops.sum(use.mul(use), 1);
    double factor = weight / (total * total);
    return unused == null
        ? Ops.affine(squares, factor * use.size(1), -weight)
        : Ops.affine(squares.mul(Ops.sum(active(unused), 1)), factor, -weight);
  }

  private static NDArray active(NDArray unused) {
    return Ops.affine(unused.squeeze(2), -1, 1);
  }
}
