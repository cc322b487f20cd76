package dev.synod.part;

import ai.djl.ndarray.NDArray;
import ai.djl.nn.Parameter;
import dev.synod.data.Rows;
import dev.synod.model.LocalizedGate;
import dev.synod.nn.Weights;
import dev.synod.tensor.Noise;
import dev.synod.tensor.Ops;
import java.util.List;
import java.util.Map;

/** A localized gate's shares, each of which becomes its expert's part of the rows. */
record SharePart(LocalizedGate gate) implements Part {
  @Override
  public List<NDArray> statistics(Weights at, Rows rows, Shares shares) {
    return List.of(shares.ofGate().sum(new int[] {1, 2}, true));
  }

  @Override
  public List<NDArray> metric(Weights at, List<NDArray> statistics) {
    return statistics;
  }

  @Override
  public Map<Parameter, NDArray> step(Weights at, Weights gradient, List<NDArray> metric) {
    // The gradient is an expert's rows, less those that its share leads it to expect.
    NDArray expected =
        gate.logShares(at.store(Noise.ENGINE), metric.get(0), false).softmax(1).mul(metric.get(0));
    NDArray ratio = Ops.shift(gradient.get(gate.share()).div(Ops.atLeast(expected, 1e-100)), 1);
    return Map.of(gate.share(), Ops.atLeast(ratio, 1e-3).log());
  }

  @Override
  public List<NDArray> logPrior(Weights at) {
    return List.of();
  }

  @Override
  public Map<Parameter, NDArray> effective(Weights changes) {
    NDArray change = changes.get(gate.share());
    return Map.of(gate.share(), change.sub(change.mean(new int[] {1}, true)));
  }

  @Override
  public long valuesPerRow() {
    return 1;
  }

  @Override
  public long metricSize() {
    return 1;
  }
}
