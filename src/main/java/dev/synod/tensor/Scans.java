package dev.synod.tensor;

import ai.djl.ndarray.NDArray;
import ai.djl.pytorch.engine.PtNDArray;
import ai.djl.pytorch.jni.JniUtils;

/**
 * Recurrences along the last axis, in a number of operators that grows with the log of its length.
 * Neighbours are joined in pairs, the shorter recurrence is solved, and the gaps are filled in.
 */
public final class Scans {
  private Scans() {}

  /** The values at even positions, and those after them. */
  public record Halves(NDArray first, NDArray second) {}

  /** An odd length is made up with {@code filler}. */
  public static Halves halves(NDArray x, double filler) {
    NDArray even =
        x.getShape().tail() % 2 == 0 ? x : Bridge.call("pad", x, new long[] {0, 1}, filler);
    return new Halves(everyOther(even, 0), everyOther(even, 1));
  }

  /** The inverse of {@link #halves}, for an array of this {@code length}. */
  public static NDArray interleave(NDArray first, NDArray second, long length) {
    int last = first.getShape().dimension() - 1;
    return Ops.narrow(first.stack(second, last + 1).flatten(last, last + 1), last, 0, length);
  }

  /** Each position's predecessor, and 0 for the first. */
  public static NDArray delayed(NDArray x) {
    return Bridge.call("pad", x, new long[] {1, -1}, 0.0);
  }

  /** What {@code h = kept h + added}, from 0, holds before each position. Both have its shape. */
  public static NDArray linear(NDArray kept, NDArray added) {
    long length = added.getShape().tail();
    if (length <= 2) {
      return delayed(added);
    }
    Halves keep = halves(kept, 0);
    Halves add = halves(added, 0);
    NDArray before =
        linear(keep.first.mul(keep.second), Ops.addProduct(add.second, keep.second, add.first, 1));
    return interleave(before, Ops.addProduct(add.first, keep.first, before, 1), length);
  }

  private static NDArray everyOther(NDArray x, int from) {
    return Ops.contiguous(
        JniUtils.slice((PtNDArray) x, x.getShape().dimension() - 1, from, x.getShape().tail(), 2));
  }
}
