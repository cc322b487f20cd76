package dev.synod.part;

import ai.djl.ndarray.NDArray;
import ai.djl.nn.Parameter;
import dev.synod.data.Rows;
import dev.synod.model.MeanField;
import dev.synod.nn.Weights;
import dev.synod.tensor.Ops;
import java.util.List;
import java.util.Map;
import org.apache.commons.numbers.gamma.LogGamma;

/**
 * The gamma factors of the experts' noise precisions. Their gamma priors share a rate, which has a
 * gamma prior too (Richardson and Green), so an expert with few rows takes its noise from the
 * others.
 */
record GammaPart(MeanField field, Parameter logScale, Parameter shape) implements Part {
  private static final double SHAPE = MeanField.NOISE_SHAPE;
  private static final double SHAPE_OF_RATE = 0.2; // whose own rate is 1, on a standardised target

  @Override
  public List<NDArray> statistics(Weights at, Rows rows, Shares shares) {
    return List.of(Ops.sum(shares.ofExperts(), 2));
  }

  @Override
  public List<NDArray> metric(Weights at, List<NDArray> statistics) {
    return statistics;
  }

  @Override
  public Map<Parameter, NDArray> step(Weights at, Weights gradient, List<NDArray> metric) {
    NDArray excess = gradient.get(logScale).div(Ops.shift(metric.get(0), 2 * SHAPE));
    // The Fisher information of the log of a shape a is 1/2 + 1/(6a), to three digits.
    NDArray information = Ops.affine(MeanField.shapes(at.get(shape)).pow(-1), 1.0 / 6, 0.5);
    return Map.of(
        logScale,
        Ops.scale(logOfOnePlus(excess), 0.5),
        shape,
        logOfOnePlus(gradient.get(shape).div(information)));
  }

  /** Minus the divergence from the prior. */
  @Override
  public List<NDArray> logPrior(Weights at) {
    NDArray present = at.get(field.present());
    NDArray shapes = MeanField.shapes(at.get(shape));
    NDArray logMean = Ops.scale(at.get(logScale), -2); // of the precision
    NDArray own =
        Ops.addScaled(shapes.add(Ops.logGamma(shapes)), logMean.sub(shapes.log()), SHAPE)
            .add(Ops.affine(shapes, -1, SHAPE).mul(Ops.digamma(shapes)));
    NDArray later = Ops.affine(Ops.sum(present, 1), SHAPE, SHAPE_OF_RATE);
    NDArray shared =
        Ops.logGamma(later).sub(later.mul(Ops.log1p(Ops.sum(logMean.exp().mul(present), 1))));
    return List.of(
        Ops.shift(own, -LogGamma.value(SHAPE)).mul(present),
        Ops.shift(shared, -LogGamma.value(SHAPE_OF_RATE)));
  }

  @Override
  public Map<Parameter, NDArray> floors(Weights at) {
    return Map.of(logScale, RegressionPart.leastLogScale(field.mixture(), at));
  }

  @Override
  public boolean needsRows() {
    return false;
  }

  @Override
  public long valuesPerRow() {
    return 1;
  }

  @Override
  public long metricSize() {
    return 1;
  }

  private static NDArray logOfOnePlus(NDArray x) {
    return Ops.atLeast(Ops.shift(x, 1), RegressionPart.MOST_SHRINKAGE).log();
  }
}
