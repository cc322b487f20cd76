package dev.synod.family;

import ai.djl.ndarray.NDArray;
import dev.synod.tensor.Constant;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Randomness;
import java.util.function.UnaryOperator;
import org.apache.commons.statistics.distribution.NormalDistribution;

/** Normal distributions. */
public record Normal(NDArray mean, NDArray logSd)
    implements Distribution.Continuous, Distribution.Curved, Distribution.Blurrable {
  private static final Constant NORMALIZER = new Constant(-0.5 * Math.log(2 * Math.PI));

  @Override
  public NDArray logDensity(NDArray y) {
    NDArray logPrecision = logSd.neg();
    NDArray z = y.sub(mean).mul(logPrecision.exp());
    return Ops.addProduct(NORMALIZER.shift(logPrecision), z, z, -0.5);
  }

  @Override
  public NDArray variance() {
    return logSd.exp().square();
  }

  @Override
  public NDArray cdf(NDArray y) {
    return Ops.normalCdf(y.sub(mean).mul(logSd.neg().exp()));
  }

  @Override
  public NDArray quantile(double probability) {
    double z = NormalDistribution.of(0, 1).inverseCumulativeProbability(probability);
    return Ops.addScaled(mean, logSd.exp(), z);
  }

  @Override
  public Distribution widen(NDArray variance, NDArray deviate) {
    return new Normal(mean, Ops.scale(variance().add(variance).log(), 0.5));
  }

  @Override
  public Continuous map(UnaryOperator<NDArray> change) {
    return new Normal(change.apply(mean), change.apply(logSd));
  }

  @Override
  public NDArray curvature(NDArray y) {
    return Ops.scale(logSd, -2).exp();
  }

  @Override
  public NDArray blur(NDArray variance) {
    return variance.squeeze(2).mul(Ops.scale(Ops.scale(logSd, -2).exp(), 0.5));
  }

  @Override
  public NDArray draw(Randomness randomness) {
    return Ops.addProduct(mean, logSd.exp(), randomness.normal(mean), 1).expandDims(2);
  }
}
