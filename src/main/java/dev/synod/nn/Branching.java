package dev.synod.nn;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Parameter;
import ai.djl.training.ParameterStore;

/**
 * One or more softmax gates, seen as a grid of gates by branches. A cell that is no branch has
 * probability 0.
 */
public interface Branching {
  /** A row of coefficients for each branch, {@code [replicas, branches, terms]}. */
  Parameter weight();

  /** The grid's gates, and the most branches of one. */
  Shape grid();

  /** Each branch's log probability at its own gate, {@code [replicas, gates, branches, rows]}. */
  NDArray logBranches(ParameterStore store, NDArray x);

  /** The experts' log-weights, given each branch's logit, {@code [replicas, branches, rows]}. */
  default NDArray logWeights(ParameterStore store, NDArray logits) {
    return alongPaths(store, normalize(store, logits));
  }

  /** {@link #logBranches}, given those logits. */
  NDArray normalize(ParameterStore store, NDArray logits);

  /** The experts' log-weights, given {@link #logBranches}. */
  NDArray alongPaths(ParameterStore store, NDArray logBranches);

  /** Sums {@code [replicas, experts, rows]} over the experts under each gate. */
  NDArray arrivals(ParameterStore store, NDArray ofExperts);

  /** Lays values shaped like the weight out as {@code [replicas, gates, branches, terms]}. */
  NDArray toGrid(ParameterStore store, NDArray ofBranches);

  /** The inverse of {@link #toGrid}. */
  NDArray fromGrid(ParameterStore store, NDArray grid);
}
