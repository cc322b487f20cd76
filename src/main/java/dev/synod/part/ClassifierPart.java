package dev.synod.part;

import ai.djl.ndarray.NDArray;
import ai.djl.nn.Parameter;
import dev.synod.data.Rows;
import dev.synod.family.Distribution;
import dev.synod.model.Mixture;
import dev.synod.nn.Weights;
import dev.synod.tensor.Noise;
import java.util.List;
import java.util.Map;

/** Linear experts over any number of classes. */
record ClassifierPart(Mixture mixture, Softmaxes softmaxes) implements Part {
  @Override
  public List<NDArray> statistics(Weights at, Rows rows, Shares shares) {
    return List.of(
        softmaxes.statistics(
            shares.ofExperts(),
            () ->
                ((Distribution.OverClasses) mixture.members(at.store(Noise.ENGINE), rows.terms()))
                    .probabilities(),
            mixture.inputs().ofExperts(rows.terms())));
  }

  @Override
  public List<NDArray> metric(Weights at, List<NDArray> statistics) {
    return List.of(softmaxes.metric(statistics.get(0)));
  }

  @Override
  public Map<Parameter, NDArray> step(Weights at, Weights gradient, List<NDArray> metric) {
    return Map.of(
        weight(), softmaxes.step(at.get(weight()), gradient.get(weight()), metric.get(0)));
  }

  @Override
  public List<NDArray> logPrior(Weights at) {
    return softmaxes.logPrior(at.get(weight()));
  }

  @Override
  public Map<Parameter, NDArray> effective(Weights changes) {
    NDArray change = changes.get(weight());
    return Map.of(weight(), change.sub(change.mean(new int[] {2}, true)));
  }

  @Override
  public long valuesPerRow() {
    return softmaxes.valuesPerRow();
  }

  @Override
  public long metricSize() {
    return softmaxes.metricSize();
  }

  private Parameter weight() {
    return mixture.experts().firstWeight();
  }
}
