package dev.synod.nn;

import ai.djl.ndarray.NDArray;
import dev.synod.tensor.Indexing;
import dev.synod.tensor.Ops;

/** Some of a stack's experts, numbered through all its replicas, that are computed together. */
public final class ExpertGroup {
  private final int first;
  private final NDArray indices;
  private final double chanceOfUse;

  /** {@code first} is the first of {@code indices}, which are on the device. */
  ExpertGroup(int first, NDArray indices, double chanceOfUse) {
    this.first = first;
    this.indices = indices;
    this.chanceOfUse = chanceOfUse;
  }

  /** That a batch of this size would use a given expert, if the gate chose evenly. */
  public double chanceOfUse() {
    return chanceOfUse;
  }

  public int size() {
    return (int) indices.size();
  }

  /**
   * This group's part of {@code [replicas, experts, ...]}, as {@code [size, ...]}. It is a copy,
   * unless the group is one expert.
   */
  public NDArray read(NDArray stack) {
    NDArray all = stack.flatten(0, 1);
    return size() == 1 ? Ops.narrow(all, 0, first, 1) : Ops.take(all, 0, indices);
  }

  /** Makes a contiguous stack hold what {@link #read} gave, after that was changed in place. */
  public void writeBack(NDArray stack, NDArray part) {
    if (size() > 1) {
      write(stack, part);
    }
  }

  /** Overwrites this group's part of a contiguous stack. */
  public void write(NDArray stack, NDArray part) {
    Indexing.putRows(stack.flatten(0, 1), indices, Ops.contiguous(part));
  }

  NDArray indices() {
    return indices;
  }
}
