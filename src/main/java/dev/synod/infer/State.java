package dev.synod.infer;

import ai.djl.ndarray.NDArray;
import java.util.Arrays;

/**
 * A checkpoint that is being written or read. One method names a thing's state for both: each call
 * saves what it is given, or replaces it by what was saved.
 */
interface State {
  /** Saves and returns {@code values}, or returns the saved ones, which may be more or fewer. */
  long[] numbers(long... values);

  /** Saves a contiguous array, or overwrites it. Its shape must be the saved one. */
  void array(NDArray array);

  default long number(long value) {
    return numbers(value)[0];
  }

  default double[] doubles(double[] values) {
    return Arrays.stream(
            numbers(Arrays.stream(values).mapToLong(Double::doubleToRawLongBits).toArray()))
        .mapToDouble(Double::longBitsToDouble)
        .toArray();
  }
}
