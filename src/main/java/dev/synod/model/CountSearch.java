package dev.synod.model;

import ai.djl.ndarray.NDArray;
import dev.synod.tensor.Host;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Scope;

/** Finds a quantile of a mixture of counts for every row at once, by bisection. */
final class CountSearch {
  private CountSearch() {}

  static NDArray find(Predictive predictive, double probability) {
    NDArray mean = predictive.mean();
    NDArray sd = predictive.sd();
    // By Cantelli's inequality, the cdf is under the probability at low and reaches it at high.
    double odds = Math.sqrt(probability / (1 - probability));
    NDArray low = Ops.shift(Ops.atLeast(Ops.addScaled(mean, sd, -1 / odds).floor(), 0), -1);
    NDArray high = Ops.addScaled(mean, sd, odds).ceil();
    double widest = Host.doubles(high.sub(low).max())[0];
    for (double width = widest; width > 1; width = Math.ceil(width / 2)) {
      Scope.run(() -> {
        NDArray middle = Ops.scale(low.add(high), 0.5).floor();
        NDArray reached = Ops.shift(predictive.cdf(middle), -probability).gte(0);
        Ops.assign(low, Ops.where(reached, low, middle));
        Ops.assign(high, Ops.where(reached, middle, high));
      });
    }
    return high;
  }
}
