package dev.synod.part;

import ai.djl.ndarray.NDArray;
import ai.djl.nn.Parameter;
import ai.djl.training.ParameterStore;
import dev.synod.data.Rows;
import dev.synod.model.Inputs;
import dev.synod.nn.Branching;
import dev.synod.nn.Weights;
import dev.synod.tensor.Noise;
import java.util.List;
import java.util.Map;

/** A softmax gate, or a tree of them. */
record BranchingPart(Branching gate, Inputs inputs, Softmaxes softmaxes) implements Part {
  @Override
  public List<NDArray> statistics(Weights at, Rows rows, Shares shares) {
    ParameterStore store = at.store(Noise.ENGINE);
    NDArray x = inputs.ofGate(rows.terms());
    return List.of(
        softmaxes.statistics(
            gate.arrivals(store, shares.ofGate()), () -> gate.logBranches(store, x).softmax(2), x));
  }

  @Override
  public List<NDArray> metric(Weights at, List<NDArray> statistics) {
    return List.of(softmaxes.metric(statistics.get(0)));
  }

  @Override
  public Map<Parameter, NDArray> step(Weights at, Weights gradient, List<NDArray> metric) {
    ParameterStore store = at.store(Noise.ENGINE);
    NDArray step =
        softmaxes.step(
            gate.toGrid(store, at.get(gate.weight())),
            gate.toGrid(store, gradient.get(gate.weight())),
            metric.get(0));
    return Map.of(gate.weight(), gate.fromGrid(store, step));
  }

  @Override
  public List<NDArray> logPrior(Weights at) {
    return softmaxes.logPrior(at.get(gate.weight()));
  }

  @Override
  public Map<Parameter, NDArray> effective(Weights changes) {
    ParameterStore store = changes.store(Noise.ENGINE);
    NDArray grid = gate.toGrid(store, changes.get(gate.weight()));
    NDArray branches =
        gate.toGrid(store, changes.get(gate.weight()).onesLike()).sum(new int[] {2}, true);
    return Map.of(
        gate.weight(), gate.fromGrid(store, grid.sub(grid.sum(new int[] {2}, true).div(branches))));
  }

  @Override
  public long valuesPerRow() {
    return softmaxes.valuesPerRow();
  }

  @Override
  public long metricSize() {
    return softmaxes.metricSize();
  }
}
