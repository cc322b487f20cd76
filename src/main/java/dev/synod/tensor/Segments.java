package dev.synod.tensor;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;

/**
 * Sets of rows, such as sequences, in arrays {@code [replicas, n, rows]}.
 *
 * @param ofRow each row's set, from 0
 * @param count at least the number of sets
 */
public record Segments(NDArray ofRow, long count) {
  /** Runs that begin where {@code first} is 1. Their number is not read from the device. */
  public static Segments beginning(NDArray first) {
    NDArray numbers = Ops.shift(first.toType(DataType.FLOAT64, false).cumSum(2), -1);
    return new Segments(numbers.toType(DataType.INT64, false), first.size());
  }

  /** {@code [replicas, n, count]}. */
  public NDArray sum(NDArray x) {
    return Ops.scatterAdd(zeros(x), 2, ofRow.broadcast(x.getShape()), x);
  }

  /** {@code log(sum(exp(x)))}, {@code [replicas, n, count]}. */
  public NDArray logSumExp(NDArray x) {
    NDArray peaks =
        Bridge.call("scatter_max", zeros(x), 2, ofRow.broadcast(x.getShape()), x.stopGradient());
    return Ops.atLeast(sum(x.sub(spread(peaks)).exp()), 1e-300).log().add(peaks);
  }

  /** Gives each row its set's value. */
  public NDArray spread(NDArray ofSets) {
    return ofSets.gather(ofRow.broadcast(ofSets.size(0), ofSets.size(1), ofRow.size()), 2);
  }

  private NDArray zeros(NDArray like) {
    return like.getManager()
        .zeros(new Shape(like.size(0), like.size(1), count), like.getDataType());
  }
}
