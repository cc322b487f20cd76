package dev.synod.model;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.types.Shape;
import ai.djl.training.ParameterStore;
import ai.djl.util.PairList;
import dev.synod.data.Rows;
import dev.synod.nn.Gate;
import dev.synod.nn.StackedBlock;

/**
 * A gate to be fitted while its experts stand still. The rows' targets are each replica's and
 * expert's log density.
 */
public final class LoneGate extends StackedBlock implements Latent {
  private final Gate gate;
  private final Inputs inputs;

  public LoneGate(Gate gate, Inputs inputs) {
    this.gate = addChildBlock("gate", gate);
    this.inputs = inputs;
  }

  @Override
  public NDArray logGate(ParameterStore store, NDArray x) {
    return gate.logJoint(store, inputs.ofGate(x));
  }

  @Override
  public NDArray logWeights(ParameterStore store, NDArray x) {
    return gate.route(store, inputs.ofGate(x), false).logWeights();
  }

  @Override
  public NDArray logExperts(ParameterStore store, Rows rows) {
    return rows.targets().reshape(-1, gate.experts(), rows.count());
  }

  @Override
  public Inputs inputs() {
    return inputs;
  }

  @Override
  public long freeParameters(int count) {
    return gate.freeParameters(count);
  }

  @Override
  public long valuesPerRow() {
    return gate.valuesPerRow() + gate.experts();
  }

  @Override
  protected NDList forwardInternal(
      ParameterStore store, NDList given, boolean training, PairList<String, Object> params) {
    return new NDList(logWeights(store, given.head()));
  }

  @Override
  public Shape[] getOutputShapes(Shape[] inputShapes) {
    return gate.getOutputShapes(inputShapes);
  }
}
