package dev.synod.model;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.DataType;
import ai.djl.training.ParameterStore;
import dev.synod.data.Clock;
import dev.synod.data.Rows;
import dev.synod.family.Distribution;
import dev.synod.nn.Weights;
import dev.synod.tensor.Noise;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Segments;
import java.util.List;
import java.util.Map;

/** A fitted {@link PooledMixture}. */
public record PooledClassifier(PooledMixture model, Weights weights) implements SequenceClassifier {
  @Override
  public Rows inContext(Rows steps) {
    NDArray x = steps.terms().toType(DataType.FLOAT64, false);
    ParameterStore store = weights.store(Noise.ENGINE);
    NDArray classes =
        ((Distribution.OverClasses) model.mixture().members(store, x)).probabilities();
    NDArray joint = Ops.atLeast(classes, 1e-300).log().add(model.logGate(store, x).expandDims(2));
    Clock clock = Clock.of(x);
    NDArray starts = clock.starts();
    NDArray pooled =
        new Segments(Segments.beginning(clock.first()).ofRow(), starts.size())
            .logSumExp(joint.flatten(1, 2));
    NDArray logWeights = Ops.logSumExp(pooled.reshape(1, experts(), -1, starts.size()), 2);
    return new Rows(
        Ops.concat(List.of(logWeights, pooled), 1), Ops.take(steps.targets(), 2, starts));
  }

  @Override
  public NDArray logits(NDArray x) {
    return Ops.narrow(x, 1, experts(), x.size(1) - experts()).reshape(1, experts(), -1, x.size(2));
  }

  @Override
  public int experts() {
    return model.mixture().gate().experts();
  }

  @Override
  public long valuesPerRow() {
    return model.valuesPerRow();
  }

  @Override
  public Map<String, NDArray> arrays() {
    return weights.named();
  }
}
