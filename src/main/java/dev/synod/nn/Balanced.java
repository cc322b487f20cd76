package dev.synod.nn;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.AbstractBlock;
import ai.djl.nn.Block;
import ai.djl.training.ParameterStore;
import ai.djl.util.PairList;
import dev.synod.tensor.Borrowed;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Torch;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/**
 * Brings the balancing losses of a network's {@link MixtureLayer}s out to its loss. In training it
 * adds one output after the network's own: their sum, named {@link #LOSS}. {@link BalancedLoss}
 * adds that to any other loss. Nothing is kept between passes.
 */
public final class Balanced extends AbstractBlock {
  /** The name of the added output, a scalar. */
  public static final String LOSS = "balanceLoss";

  private final Block network;

  public Balanced(Block network) {
    this.network = addChildBlock("network", network);
  }

  /** A pass's outputs without the added one. */
  public static NDList ownOutputs(NDList outputs) {
    return outputs.get(LOSS) == null ? outputs : outputs.subNDList(0, outputs.size() - 1);
  }

  /** {@code loss} plus the added output, if the pass has one. */
  public static NDArray addTo(NDArray loss, NDList outputs) {
    NDArray balance = outputs.get(LOSS);
    return balance == null ? loss : loss.add(balance);
  }

  @Override
  protected NDList forwardInternal(
      ParameterStore store, NDList inputs, boolean training, PairList<String, Object> params) {
    return training
        ? collecting(store, inputs, inner -> network.forward(inner, inputs, true, params))
        : network.forward(store, inputs, false, params);
  }

  @Override
  protected NDList forwardInternal(
      ParameterStore store, NDList inputs, NDList labels, PairList<String, Object> params) {
    return collecting(store, inputs, inner -> network.forward(inner, inputs, labels, params));
  }

  private static NDList collecting(
      ParameterStore store, NDList inputs, Function<ParameterStore, NDList> pass) {
    PassStore.Context outer = PassStore.contextOf(store);
    if (outer.balanceLosses() != null) {
      return pass.apply(store);
    }
    List<NDArray> losses = new ArrayList<>();
    PassStore.Context context = new PassStore.Context(outer.noise(), outer.slices(), losses::add);
    ParameterStore inner = new PassStore(store.getManager(), context, store::getValue);
    NDList outputs =
        new NDList(Borrowed.retainBuffers(inputs.head().getManager(), () -> pass.apply(inner)));
    if (!losses.isEmpty()) {
      NDArray total = Ops.concat(losses, 0).sum();
      total.setName(LOSS);
      outputs.add(total);
    }
    return outputs;
  }

  @Override
  protected void initializeChildBlocks(NDManager manager, DataType type, Shape... inputShapes) {
    Torch.requireParameterType(type);
    network.initialize(manager, type, inputShapes);
  }

  @Override
  public Shape[] getOutputShapes(Shape[] inputShapes) {
    return network.getOutputShapes(inputShapes);
  }
}
