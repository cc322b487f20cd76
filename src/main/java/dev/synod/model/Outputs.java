package dev.synod.model;

import ai.djl.ndarray.NDArray;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The chosen experts' numbers, before a family reads them. */
record Outputs(NDArray values, @Nullable NDArray logScale, @Nullable NDArray shape) {
  Outputs map(UnaryOperator<NDArray> change) {
    return new Outputs(
        change.apply(values),
        logScale == null ? null : change.apply(logScale),
        shape == null ? null : change.apply(shape));
  }

  /** One expert whose numbers are the weighted means of the chosen ones'. */
  Outputs blended(NDArray logWeights) {
    NDArray weights = logWeights.exp();
    int[] chosen = {1};
    return new Outputs(
        values.mul(weights.expandDims(2)).sum(chosen, true),
        logScale == null ? null : logScale.mul(weights).sum(chosen, true),
        shape == null ? null : shape.mul(weights.expandDims(2)).sum(chosen, true));
  }
}
