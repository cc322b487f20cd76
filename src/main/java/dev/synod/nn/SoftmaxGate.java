package dev.synod.nn;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.Shape;
import ai.djl.training.ParameterStore;
import dev.synod.tensor.Ops;

/** The dense gate of Jacobs et al. (1991): {@code G(x) = softmax(W x)}. */
public final class SoftmaxGate extends LinearGate implements Branching {
  /** A stack with one replica for each of {@code expertCounts}. */
  public SoftmaxGate(int[] expertCounts, int terms) {
    super("gate", expertCounts, terms, Integer.MAX_VALUE, normal(1, terms));
  }

  @Override
  public Routing route(ParameterStore store, NDArray x, boolean training) {
    return Routing.dense(logits(store, x, training).logSoftmax(1));
  }

  @Override
  public Shape grid() {
    return new Shape(1, experts());
  }

  @Override
  public NDArray logBranches(ParameterStore store, NDArray x) {
    return route(store, x, false).logWeights().expandDims(1);
  }

  @Override
  public NDArray normalize(ParameterStore store, NDArray logits) {
    return masked(store, logits).logSoftmax(1).expandDims(1);
  }

  @Override
  public NDArray alongPaths(ParameterStore store, NDArray logBranches) {
    return logBranches.squeeze(1);
  }

  @Override
  public NDArray arrivals(ParameterStore store, NDArray ofExperts) {
    return ofExperts.sum(new int[] {1}, true);
  }

  @Override
  public NDArray toGrid(ParameterStore store, NDArray ofBranches) {
    NDArray unused = unused(store, ofBranches);
    return (unused == null ? ofBranches : Ops.addProduct(ofBranches, ofBranches, unused, -1))
        .expandDims(1);
  }

  @Override
  public NDArray fromGrid(ParameterStore store, NDArray grid) {
    return toGrid(store, grid.squeeze(1)).squeeze(1);
  }

  @Override
  double hiddenLogit(NDArray x) {
    return never(x);
  }
}
