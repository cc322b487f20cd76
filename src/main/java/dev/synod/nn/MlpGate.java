package dev.synod.nn;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Parameter;
import ai.djl.training.ParameterStore;
import dev.synod.tensor.Ops;
import java.util.ArrayList;
import java.util.List;

/** The gate of Weigend, Mangeas and Srivastava (1995): a softmax over the last layer of an MLP. */
public final class MlpGate extends Gate {
  private static final double GAIN = 1.4;

  private final List<Parameter> layers = new ArrayList<>();
  private final SoftmaxGate output;

  /** A stack with one replica for each of {@code expertCounts}. The first term is the intercept. */
  public MlpGate(int[] expertCounts, int terms, List<Integer> hidden) {
    super(expertCounts.length, widest(expertCounts), widest(expertCounts));
    int inputs = terms;
    for (int width : hidden) {
      layers.add(
          learn(
              SHARED + "gate." + layers.size(),
              normal(GAIN, inputs),
              expertCounts.length,
              width,
              inputs));
      inputs = 1 + width;
    }
    output = addChildBlock("output", new SoftmaxGate(expertCounts, inputs));
  }

  @Override
  public Routing route(ParameterStore store, NDArray x, boolean training) {
    NDArray units = x;
    for (Parameter layer : layers) {
      NDArray hidden = Ops.silu(project(store.getValue(layer, x.getDevice(), training), units));
      units =
          Ops.concat(
              List.of(Ops.narrow(x, 1, 0, 1).broadcast(hidden.size(0), 1, x.size(2)), hidden), 1);
    }
    return output.route(store, units, training);
  }

  @Override
  public long freeParameters(int count) {
    return count == 1
        ? 0
        : output.freeParameters(count)
            + layers.stream().mapToLong(layer -> layer.getShape().slice(1).size()).sum();
  }

  @Override
  public long valuesPerRow() {
    return experts() + layers.stream().mapToLong(layer -> layer.getShape().get(1)).sum();
  }

  @Override
  protected void initializeChildBlocks(NDManager manager, DataType type, Shape... inputShapes) {
    output.initialize(manager, type, inputShapes);
  }
}
