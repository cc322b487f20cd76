package dev.synod.model;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Parameter;
import ai.djl.training.ParameterStore;
import ai.djl.training.initializer.Initializer;
import ai.djl.util.PairList;
import dev.synod.data.Clock;
import dev.synod.data.Rows;
import dev.synod.nn.StackedBlock;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Segments;
import java.util.List;

/**
 * The modified HME of Chen, Xie and Chi (1996). An S-gate weighs the rows of a sequence by a normal
 * density of their terms, and the sequence's class comes from one row's mixture:
 *
 * <pre>p(y | X) = sum_t S_t p(y | x_t),  S_t = N(x_t) / sum_s N(x_s)</pre>
 *
 * <p>The density is diagonal, and is held as a coefficient for each term and one, never positive,
 * for its square. Rows have a {@link Clock}.
 */
public final class PooledMixture extends StackedBlock implements Latent {
  private final Mixture mixture;
  private final Parameter weight;

  public PooledMixture(Mixture mixture) {
    this.mixture = addChildBlock("mixture", mixture);
    weight =
        learn(
            SHARED + "s-gate",
            Initializer.ZEROS,
            mixture.experts().firstWeight().getShape().head(),
            1,
            2L * (inputs().expertTerms() - 1));
  }

  public Mixture mixture() {
    return mixture;
  }

  /** The S-gate's, {@code [replicas, 1, moments]}. */
  public Parameter weight() {
    return weight;
  }

  /** The terms and their squares, {@code [1, moments, rows]}. */
  public NDArray moments(NDArray x) {
    NDArray terms = Ops.narrow(x, 1, 1, inputs().expertTerms() - 1);
    return Ops.concat(List.of(terms, terms.square()), 1);
  }

  /** The log of each row's weight in its sequence, {@code [replicas, 1, rows]}. */
  public NDArray logShares(ParameterStore store, NDArray x) {
    NDArray logits = project(store.getValue(weight, x.getDevice(), false), moments(x));
    Segments sequences = Segments.beginning(Clock.of(x).first());
    return logits.sub(sequences.spread(sequences.logSumExp(logits)));
  }

  @Override
  public NDArray logGate(ParameterStore store, NDArray x) {
    return mixture.logGate(store, x).add(logShares(store, x));
  }

  @Override
  public NDArray logWeights(ParameterStore store, NDArray x) {
    return logGate(store, x);
  }

  @Override
  public NDArray logExperts(ParameterStore store, Rows rows) {
    return mixture.logExperts(store, rows);
  }

  @Override
  public Inputs inputs() {
    return mixture.inputs();
  }

  @Override
  public long freeParameters(int count) {
    return mixture.freeParameters(count) + weight.getShape().tail();
  }

  @Override
  public long valuesPerRow() {
    return mixture.valuesPerRow() + 2;
  }

  @Override
  protected NDList forwardInternal(
      ParameterStore store, NDList given, boolean training, PairList<String, Object> params) {
    return new NDList(logGate(store, given.head()));
  }

  @Override
  public Shape[] getOutputShapes(Shape[] inputShapes) {
    return mixture.gate().getOutputShapes(inputShapes);
  }
}
