package dev.synod.model;

import ai.djl.ndarray.NDArray;
import dev.synod.family.Distribution;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Scope;
import java.util.function.UnaryOperator;
import org.apache.commons.statistics.distribution.NormalDistribution;

/**
 * Finds a mixture's quantile for every row at once, by Newton's method on the probit of its cdf,
 * which is nearly a line. The answer lies between the members' quantiles, and a step that leaves
 * what remains of that bracket becomes a bisection.
 *
 * @param weights {@code [replicas, k, rows]}
 * @param guess {@code [rows]}, as are the bracket's ends; all three change in place
 */
record QuantileSearch(
    NDArray weights,
    Distribution.Continuous members,
    double probability,
    NDArray guess,
    NDArray low,
    NDArray high) {
  private static final int MOST_ITERATIONS = 200;
  private static final int NEWTON_ONLY = 8;
  private static final int FEW_ROWS = 128; // for which a step is all overhead
  private static final double RELATIVE_TOLERANCE = 1e-8;

  static NDArray find(NDArray weights, Distribution.Continuous members, double probability) {
    NDArray each = members.quantile(probability);
    NDArray guess = Ops.sum(weights.mul(each), 0, 1);
    if (each.size(0) * each.size(1) > 1) {
      new QuantileSearch(
              weights, members, probability, guess, Ops.min(each, 0, 1), Ops.max(each, 0, 1))
          .refine(0);
    }
    return guess;
  }

  /** Improves the guesses in place, going on with the unsettled rows alone once they are fewer. */
  private void refine(int first) {
    for (int iteration = first; iteration < MOST_ITERATIONS; iteration++) {
      // Newton's steps can cycle between two modes.
      boolean bisect = iteration >= NEWTON_ONLY && iteration % 2 == 0;
      NDArray open = Scope.array(() -> step(bisect));
      if (open.size() == 0) {
        return;
      }
      if (open.size() < 0.75 * guess.size() && guess.size() > FEW_ROWS) {
        QuantileSearch rest = restrictTo(open);
        rest.refine(iteration + 1);
        Ops.put(guess, open, rest.guess);
        return;
      }
    }
  }

  /** Moves the rows that have not settled, and returns their indices. */
  private NDArray step(boolean bisect) {
    NDArray at = guess.reshape(1, 1, -1);
    NDArray cdf = average(members.cdf(at));
    NDArray excess = Ops.shift(cdf, -probability);
    double tolerance = RELATIVE_TOLERANCE * Math.min(probability, 1 - probability);
    NDArray room = high.sub(low).gt(Ops.scale(guess.abs(), 1e-14));
    NDArray open = excess.abs().gt(tolerance).logicalAnd(room);
    NDArray indices = open.nonzero().flatten();
    if (indices.size() > 0) {
      NDArray over = excess.gt(0);
      Ops.assign(low, Ops.where(over, low, guess));
      Ops.assign(high, Ops.where(over, guess, high));
      NDArray next = Ops.scale(low.add(high), 0.5);
      if (!bisect) {
        // An exponential that underflows takes a slow path.
        NDArray density = average(Ops.atLeast(members.logDensity(at), -500).exp());
        NDArray z = Ops.probit(cdf);
        NDArray slope = Ops.affine(z.square(), -0.5, -0.5 * Math.log(2 * Math.PI)).exp();
        NDArray gap =
            Ops.shift(z, -NormalDistribution.of(0, 1).inverseCumulativeProbability(probability));
        NDArray newton = Ops.addProduct(guess, gap, slope.divi(density), -1);
        next = Ops.where(newton.gt(low).logicalAnd(newton.lt(high)), newton, next);
      }
      Ops.assign(guess, Ops.where(open, next, guess));
    }
    return indices;
  }

  private QuantileSearch restrictTo(NDArray rows) {
    UnaryOperator<NDArray> take =
        array -> array.getShape().tail() == 1 ? array : Ops.take(array, -1, rows);
    return new QuantileSearch(
        take.apply(weights),
        members.map(take),
        probability,
        take.apply(guess),
        take.apply(low),
        take.apply(high));
  }

  private NDArray average(NDArray ofMembers) {
    return Ops.sum(weights.mul(ofMembers), 0, 1);
  }
}
