package dev.synod.nn;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.Shape;
import ai.djl.training.ParameterStore;

/** Gives every row to the only expert, which makes a plain regression a mixture of one. */
public final class SoleGate extends Gate {
  public SoleGate() {
    super(1, 1, 1);
  }

  @Override
  public Routing route(ParameterStore store, NDArray x, boolean training) {
    return Routing.dense(x.getManager().zeros(new Shape(1, 1, x.size(2)), x.getDataType()));
  }

  @Override
  public long freeParameters(int count) {
    return 0;
  }
}
