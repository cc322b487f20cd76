package dev.synod.infer;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.Shape;
import dev.synod.tensor.Matrices;
import dev.synod.tensor.Ops;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * The memory of limited-memory BFGS for each replica. It corrects EM's step, which knows the
 * curvature that the rows would have if their experts were known, for the information that is
 * missing.
 *
 * @param moves {@code [replicas, slots, coordinates]}, oldest first; an empty slot is 0
 * @param turns what the gradient lost in each move
 */
record Secants(NDArray moves, NDArray turns) {
  static final int SLOTS = 16;

  static Secants empty(NDArray position) {
    Shape shape = new Shape(position.size(0), SLOTS, position.size(1));
    return new Secants(
        position.getManager().zeros(shape, position.getDataType()),
        position.getManager().zeros(shape, position.getDataType()));
  }

  /**
   * The two-loop recursion, as two triangular solves. With an empty memory it is {@code step} of
   * the gradient.
   */
  NDArray direction(NDArray gradient, UnaryOperator<NDArray> step) {
    NDArray products = moves.batchMatMul(turns.swapAxes(1, 2));
    NDArray diagonal = Matrices.diagonal(products);
    NDArray system =
        products.add(Matrices.fromDiagonal(diagonal.eq(0).toType(diagonal.getDataType(), false)));
    NDArray column = gradient.expandDims(2);
    NDArray first = Matrices.solveUpper(system, moves.batchMatMul(column));
    NDArray plain =
        step.apply(column.sub(turns.swapAxes(1, 2).batchMatMul(first)).squeeze(2)).expandDims(2);
    NDArray second =
        Matrices.solveLower(
            system.swapAxes(1, 2), diagonal.expandDims(2).mul(first).sub(turns.batchMatMul(plain)));
    return plain.add(moves.swapAxes(1, 2).batchMatMul(second)).squeeze(2);
  }

  /** Remembers a move of the {@code wanted} replicas, if the objective curved down along it. */
  void add(NDArray wanted, NDArray move, NDArray turn) {
    NDArray kept = wanted.logicalAnd(Ops.sum(move.mul(turn), 1).gt(0)).reshape(-1, 1, 1);
    push(moves, kept, move);
    push(turns, kept, turn);
  }

  /** Empties the memory of the replicas at these indices. */
  void forget(NDArray indices) {
    NDArray zeros = Ops.take(moves, 0, indices).zerosLike();
    Ops.put(moves, indices, zeros);
    Ops.put(turns, indices, zeros);
  }

  private static void push(NDArray slots, NDArray kept, NDArray latest) {
    NDArray shifted =
        Ops.concat(List.of(Ops.narrow(slots, 1, 1, SLOTS - 1), latest.expandDims(1)), 1);
    Ops.assign(slots, Ops.where(kept, shifted, slots));
  }
}
