package dev.synod.family;

import ai.djl.ndarray.NDArray;
import org.jspecify.annotations.Nullable;

/** Reads an expert's outputs as a distribution over the target. */
public interface Family {
  /** How many numbers an expert computes for a row. */
  int outputs();

  /** Whether each expert also learns a log scale that does not depend on the row. */
  default boolean learnsScale() {
    return false;
  }

  /** How many other numbers each expert learns that do not depend on the row. All start at 0. */
  default int shapes() {
    return 0;
  }

  /** How many of the {@link #shapes} have any effect. */
  default int freeShapes() {
    return shapes();
  }

  /** A learned log scale, within the family's limits. */
  default NDArray limit(NDArray logScale) {
    return logScale;
  }

  /**
   * One distribution for each replica, chosen expert and row.
   *
   * @param outputs {@code [replicas, k, outputs, rows]}
   * @param logScale broadcasts to {@code [replicas, k, rows]}; null unless {@link #learnsScale}
   * @param shape {@code [replicas, k, shapes, rows or 1]}; null without {@link #shapes}
   */
  Distribution at(NDArray outputs, @Nullable NDArray logScale, @Nullable NDArray shape);
}
