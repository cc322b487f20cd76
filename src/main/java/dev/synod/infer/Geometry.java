package dev.synod.infer;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.DataType;
import dev.synod.data.Rows;
import dev.synod.nn.Weights;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Randomness;
import dev.synod.tensor.Scope;
import java.util.Collections;

/**
 * Measures a log posterior's shape around each chain, from gradients alone, on a fixed sample of
 * rows. Positions are {@code [chains, coordinates]}.
 */
final class Geometry {
  private static final int DIAGONAL_ROWS = 2_048;
  private static final int DIAGONAL_GROUPS = 64;
  private static final int POWER_ITERATIONS = 5;
  // In posterior sds: long enough to beat rounding, short enough to be local.
  private static final double PROBE_LENGTH = 0.5;

  private final LogPosterior target;
  private final Weights layout;
  private final boolean dense;
  private final Randomness randomness;
  private final Rows probe;
  private final int groups;
  private final Rows grouped;

  Geometry(LogPosterior target, Weights layout, Rows rows, boolean dense, Randomness randomness) {
    this.target = target;
    this.layout = layout;
    this.dense = dense;
    this.randomness = randomness;
    long coordinates = Weights.flatten(layout.learned()).size(1);
    int most = Math.min(rows.count(), dense ? Sampler.MOST_PROBED_ROWS : DIAGONAL_ROWS);
    long wanted = dense ? Math.max(2_048, 8 * coordinates) : DIAGONAL_GROUPS;
    int groupSize = Math.toIntExact((most - 1) / wanted + 1);
    groups = most / groupSize;
    NDArray order = randomness.permutation(rows.manager(), rows.count());
    probe = rows.take(Ops.narrow(order, 0, 0, most)).packed();
    NDArray once = Ops.narrow(order, 0, 0, (long) groups * groupSize);
    int copies = Math.toIntExact(layout.replicas() / rows.terms().size(0));
    grouped =
        rows.take(Ops.concat(Collections.nCopies(copies, once), 0)).deal((long) copies * groups);
  }

  void sync(State state) {
    randomness.skipTo(state.number(randomness.draws()));
  }

  /** The log posterior up to a constant, {@code [chains]}. */
  NDArray logDensity(NDArray position) {
    NDArray perRow = target.value(layout.unflatten(position), probe, randomness);
    return Ops.scale(perRow, (double) target.rows());
  }

  /**
   * The empirical Fisher information in float64, as matrices or as diagonals: the covariance of one
   * row's gradient, times the rows. Small groups of rows are replicas, so it takes one pass.
   */
  NDArray fisher(NDArray position) {
    return Scope.array(() -> {
      NDArray each =
          gradient(Ops.repeatEach(position, groups), grouped).reshape(position.size(0), groups, -1);
      NDArray centered = each.sub(each.mean(new int[] {1}, true));
      NDArray squares;
      if (dense) {
        NDArray exact = centered.toType(DataType.FLOAT64, false);
        squares = exact.swapAxes(1, 2).batchMatMul(exact);
      } else {
        squares = Ops.sum(centered.square(), 1).toType(DataType.FLOAT64, false);
      }
      return Ops.scale(squares, (double) target.rows() * grouped.count() / groups);
    });
  }

  /**
   * Minus the Hessian of the log posterior in float64, {@code [chains, coordinates, coordinates]},
   * from differences of gradients along each of a dense preconditioner's directions.
   */
  NDArray curvature(NDArray position, Preconditioner preconditioner) {
    return Scope.array(() -> {
      int coordinates = (int) position.size(1);
      NDArray directions = preconditioner.factor().swapAxes(1, 2);
      NDArray moves = Ops.scale(directions, PROBE_LENGTH).toType(position.getDataType(), false);
      NDArray center = position.expandDims(1);
      Rows rows = probe.repeatEach(coordinates);
      NDArray ahead = Scope.array(() -> gradient(center.add(moves).flatten(0, 1), rows));
      NDArray behind = Scope.array(() -> gradient(center.sub(moves).flatten(0, 1), rows));
      NDArray changes = behind.sub(ahead).reshape(moves.getShape()).toType(DataType.FLOAT64, false);
      NDArray estimate = directions.inverse().matMul(changes);
      return Ops.scale(estimate.add(estimate.swapAxes(1, 2)), target.rows() / (4 * PROBE_LENGTH));
    });
  }

  /**
   * The largest curvature in the preconditioner's coordinates, {@code [chains, 1]}, by power
   * iteration on differences of gradients.
   */
  NDArray stiffness(NDArray position, Preconditioner preconditioner) {
    NDArray here = Scope.array(() -> gradient(position, probe));
    NDArray direction = randomness.normal(position);
    for (int i = 0; i < POWER_ITERATIONS; i++) {
      NDArray unit = direction.div(length(direction));
      NDArray there = Ops.addScaled(position, preconditioner.toWeights(unit), PROBE_LENGTH);
      NDArray change = Scope.array(() -> here.sub(gradient(there, probe)));
      direction = Ops.scale(preconditioner.toWhite(change), target.rows() / PROBE_LENGTH);
    }
    return length(direction);
  }

  private NDArray gradient(NDArray position, Rows rows) {
    return Weights.flatten(target.gradient(layout.unflatten(position), rows, randomness));
  }

  private static NDArray length(NDArray vectors) {
    return Ops.atLeast(vectors.square().sum(new int[] {1}, true).sqrt(), 1e-12);
  }
}
