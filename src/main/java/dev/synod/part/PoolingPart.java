package dev.synod.part;

import ai.djl.ndarray.NDArray;
import ai.djl.nn.Parameter;
import dev.synod.data.Clock;
import dev.synod.data.Rows;
import dev.synod.model.PooledMixture;
import dev.synod.nn.Weights;
import dev.synod.tensor.Host;
import dev.synod.tensor.Noise;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Segments;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** An S-gate, which is a softmax over the rows of each sequence, by Newton's method. */
record PoolingPart(PooledMixture model, CoefficientPrior prior) implements Part {
  @Override
  public List<NDArray> statistics(Weights at, Rows rows, Shares shares) {
    NDArray x = rows.terms();
    Segments sequences = Segments.beginning(Clock.of(x).first());
    NDArray moments = model.moments(x);
    NDArray lengths = sequences.spread(sequences.sum(Ops.narrow(x, 1, 0, 1)));
    // About plain means and not each replica's weighted ones, which can only shorten the step.
    NDArray centered = moments.sub(sequences.spread(sequences.sum(moments)).div(lengths));
    return List.of(Grams.of(model.logShares(at.store(Noise.ENGINE), x).exp(), centered));
  }

  @Override
  public List<NDArray> metric(Weights at, List<NDArray> statistics) {
    return List.of(prior.invert(statistics.get(0), at.get(model.weight())));
  }

  @Override
  public Map<Parameter, NDArray> step(Weights at, Weights gradient, List<NDArray> metric) {
    return Map.of(
        model.weight(),
        Grams.restrain(
            Grams.times(metric.get(0), gradient.get(model.weight())),
            at.get(model.weight()),
            Softmaxes.REACH));
  }

  @Override
  public List<NDArray> logPrior(Weights at) {
    return prior.logDensity(at.get(model.weight()));
  }

  @Override
  public Map<Parameter, NDArray> ceilings(Weights at) {
    double[] most = new double[moments()];
    Arrays.fill(most, 0, most.length / 2, Double.POSITIVE_INFINITY);
    return Map.of(model.weight(), Host.upload(at.manager(), most, most.length));
  }

  @Override
  public long valuesPerRow() {
    return Grams.valuesPerRow(moments());
  }

  @Override
  public long metricSize() {
    return (long) moments() * moments();
  }

  private int moments() {
    return (int) model.weight().getShape().tail();
  }
}
