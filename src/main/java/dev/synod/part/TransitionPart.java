package dev.synod.part;

import ai.djl.ndarray.NDArray;
import ai.djl.nn.Parameter;
import ai.djl.training.ParameterStore;
import dev.synod.data.Rows;
import dev.synod.model.Inputs;
import dev.synod.nn.MarkovGate;
import dev.synod.nn.Weights;
import dev.synod.tensor.Noise;
import dev.synod.tensor.Ops;
import java.util.List;
import java.util.Map;

/** A Markov gate's softmaxes, each fitted to the steps that are expected to have used it. */
record TransitionPart(MarkovGate gate, Inputs inputs, Softmaxes softmaxes) implements Part {
  @Override
  public List<NDArray> statistics(Weights at, Rows rows, Shares shares) {
    ParameterStore store = at.store(Noise.ENGINE);
    NDArray x = gate.distinct(inputs.ofGate(rows.terms()));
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
    return Map.of(
        gate.weight(),
        softmaxes.step(at.get(gate.weight()), gradient.get(gate.weight()), metric.get(0)));
  }

  @Override
  public List<NDArray> logPrior(Weights at) {
    return softmaxes.logPrior(at.get(gate.weight()));
  }

  @Override
  public Map<Parameter, NDArray> effective(Weights changes) {
    NDArray change = changes.get(gate.weight());
    NDArray open = gate.open(changes.store(Noise.ENGINE), change);
    int[] branches = {2};
    NDArray contrast =
        change.sub(change.mul(open).sum(branches, true).div(open.sum(branches, true))).mul(open);
    if (!gate.learnsStart()) {
      NDArray start = Ops.narrow(contrast, 1, 0, 1);
      Ops.assign(start, start.zerosLike());
    }
    return Map.of(gate.weight(), contrast);
  }

  @Override
  public long valuesPerRow() {
    return inputs.gateTerms() == 1 ? 0 : softmaxes.valuesPerRow();
  }

  @Override
  public long metricSize() {
    return softmaxes.metricSize();
  }

  @Override
  public boolean needsRows() {
    return false;
  }
}
