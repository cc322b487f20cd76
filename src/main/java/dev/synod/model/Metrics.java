package dev.synod.model;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.DataType;
import dev.synod.data.RowWeights;
import dev.synod.family.Distribution;
import dev.synod.tensor.Ops;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Means over rows, in standardised units. The lists have an entry for each target.
 *
 * @param logDensity of all the targets together
 * @param squaredErrors of the predictive mean; 0 for classes
 * @param hits the share of numbers inside the central 90% interval, or of classes predicted right
 */
public record Metrics(double logDensity, List<Double> squaredErrors, List<Double> hits) {
  /** The weighted means of what {@link #scoreRows} gives. */
  public static Metrics of(double[] scores, RowWeights weights, int rowCount) {
    double[] means =
        IntStream.range(0, scores.length / rowCount)
            .mapToDouble(i -> weights.mean(rowCount, row -> scores[i * rowCount + row]))
            .toArray();
    int targets = means.length / 2;
    return new Metrics(
        means[0],
        IntStream.range(0, targets).mapToObj(i -> means[1 + 2 * i]).toList(),
        IntStream.range(0, targets).mapToObj(i -> Math.min(1, means[2 + 2 * i])).toList());
  }

  /** The log density, then each target's squared error and hit: {@code [1 + 2 targets, rows]}. */
  public static NDArray scoreRows(Predictive joint, NDArray targets) {
    List<NDArray> each = new ArrayList<>(List.of(joint.logDensity(targets)));
    for (int target = 0; target < targets.size(1); target++) {
      Predictive predictive = joint.marginal(target);
      NDArray y = Ops.narrow(targets, 1, target, 1).flatten().toType(DataType.FLOAT64, false);
      boolean number = predictive.members() instanceof Distribution.OverNumbers;
      each.add(number ? predictive.mean().sub(y).square() : y.zerosLike());
      NDArray hit = number ? isCovered(predictive, y) : predictive.probabilities().argMax(0).eq(y);
      each.add(hit.toType(DataType.FLOAT64, false));
    }
    return Ops.concat(each.stream().map(values -> values.reshape(1, -1)).toList(), 0);
  }

  private static NDArray isCovered(Predictive predictive, NDArray y) {
    NDArray cdf = predictive.cdf(y);
    return cdf.gte(0.05)
        .logicalAnd((predictive.isContinuous() ? cdf : predictive.below(y)).lt(0.95));
  }
}
