package dev.synod.infer;

import ai.djl.ndarray.NDArray;
import dev.synod.nn.Weights;
import java.util.List;

/** What a {@link SweepLoop} climbs: an objective for each replica, and a good step up it. */
public interface Landscape {
  /**
   * What a pass over the rows found. The prior is included.
   *
   * @param objective {@code [replicas]}
   * @param gradient {@code [replicas, coordinates]}
   * @param mass {@code [replicas, 2, experts]}: each expert's responsibilities, summed with the
   *     rows' weights and without
   * @param metrics each part's; empty if they were not asked for
   */
  record Pass(NDArray objective, NDArray gradient, NDArray mass, List<List<NDArray>> metrics) {}

  Pass over(Weights at, boolean withMetrics);

  /** The M-step, {@code [replicas, coordinates]}. */
  NDArray step(Weights at, NDArray gradient, List<List<NDArray>> metrics);

  Box box(Weights stack);

  /**
   * Of each expert, given its rows: 0 if it is sound, 1 if it is empty and 2 if it has collapsed.
   */
  NDArray states(Weights at, NDArray rows);

  /** The rows that a pass reads for each replica. */
  int rows();

  /** Their weight. */
  default double total() {
    return rows();
  }
}
