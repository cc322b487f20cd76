package dev.synod.tensor;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.Shape;
import java.util.Arrays;
import java.util.List;

/**
 * The unordered pairs of so many things, a thing with itself included: half a symmetric matrix.
 * Pair {@code gap * size + i} is of thing {@code i} and the one {@code gap} further round a circle,
 * so that their products need no gathering.
 */
public record Pairs(NDManager manager, int size) {
  /** The product of each pair of slices of an axis. */
  public NDArray products(NDArray values, int axis) {
    NDArray round = Ops.concat(List.of(values, Ops.narrow(values, axis, 0, size / 2)), axis);
    NDArray all = Bridge.call("shifts", round, axis, size).mul(values.expandDims(axis));
    return Ops.narrow(all.flatten(axis, axis + 1), axis, 0, count());
  }

  /**
   * {@code x' matrix x} for each of many matrices and many vectors, as one product.
   *
   * @param matrices {@code [..., size, size]}
   * @param x {@code [size, rows]}
   * @return {@code [..., rows]}
   */
  public NDArray quadraticForms(NDArray matrices, NDArray x) {
    Shape leading = matrices.getShape().slice(0, matrices.getShape().dimension() - 2);
    NDArray cells = matrices.reshape(leading.size(), -1);
    NDArray folded =
        Ops.scatterAdd(
            manager.zeros(new Shape(leading.size(), count()), x.getDataType()),
            1,
            places().broadcast(cells.getShape()),
            cells);
    return folded.matMul(products(x, 0)).reshape(leading.add(x.size(1)));
  }

  /** Turns an axis of pairs into one of every ordered pair, row by row. */
  public NDArray unpack(NDArray ofPairs, int axis) {
    return Ops.take(ofPairs, axis, places());
  }

  private int count() {
    return size * (size + 1) / 2;
  }

  /** The pair of each cell of the matrix. */
  private NDArray places() {
    int[] places = new int[size * size];
    Arrays.setAll(
        places, cell -> Math.min(from(cell / size, cell % size), from(cell % size, cell / size)));
    return Host.indices(manager, places);
  }

  private int from(int first, int second) {
    return Math.floorMod(second - first, size) * size + first;
  }
}
