package dev.synod.family;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.Shape;
import dev.synod.tensor.Host;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Randomness;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.apache.commons.numbers.gamma.RegularizedBeta;
import org.apache.commons.statistics.distribution.TDistribution;

/** Student's t distributions, moved and scaled, with over 2 {@code degrees} of freedom. */
public record StudentT(NDArray mean, NDArray scale, NDArray degrees)
    implements Distribution.Continuous, Distribution.Curved {
  /** All with the same degrees of freedom. */
  public StudentT(NDArray mean, NDArray scale, double degrees) {
    this(
        mean,
        scale,
        Ops.shift(mean.getManager().zeros(new Shape(1, 1, 1), mean.getDataType()), degrees));
  }

  @Override
  public NDArray logDensity(NDArray y) {
    NDArray power = Ops.affine(degrees, 0.5, 0.5);
    NDArray ratio = Ops.logGamma(power).sub(Ops.logGamma(Ops.scale(degrees, 0.5)));
    NDArray width = scale.mul(degrees.sqrt());
    NDArray peak = Ops.shift(ratio.sub(width.log()), -0.5 * Math.log(Math.PI));
    return Ops.addProduct(peak, Ops.log1p(y.sub(mean).div(width).square()), power, -1);
  }

  /** The weight that EM gives a row, which falls with its residual. */
  @Override
  public NDArray curvature(NDArray y) {
    return Ops.shift(degrees, 1).div(y.sub(mean).square().add(degrees.mul(scale.square())));
  }

  @Override
  public NDArray variance() {
    return scale.square().mul(degrees.div(Ops.shift(degrees, -2)));
  }

  /** Computed on the host, since ATen has no incomplete beta function. */
  @Override
  public NDArray cdf(NDArray y) {
    NDArray standardized = y.sub(mean).div(scale);
    double[] z = Host.doubles(standardized);
    double[] each = Host.doubles(degrees.broadcast(standardized.getShape()));
    for (int i = 0; i < z.length; i++) {
      double tail = RegularizedBeta.value(each[i] / (each[i] + z[i] * z[i]), each[i] / 2, 0.5) / 2;
      z[i] = z[i] < 0 ? tail : 1 - tail;
    }
    return Host.upload(mean.getManager(), z, standardized.getShape().getShape());
  }

  @Override
  public NDArray quantile(double probability) {
    Map<Double, Double> known = new HashMap<>();
    double[] t =
        Arrays.stream(Host.doubles(degrees))
            .map(each ->
                known.computeIfAbsent(
                    each, d -> TDistribution.of(d).inverseCumulativeProbability(probability)))
            .toArray();
    return Ops.addProduct(
        mean, scale, Host.upload(mean.getManager(), t, degrees.getShape().getShape()), 1);
  }

  @Override
  public Distribution widen(NDArray variance, NDArray deviate) {
    return new StudentT(mean, scale.square().add(variance).sqrt(), degrees);
  }

  @Override
  public Continuous map(UnaryOperator<NDArray> change) {
    return new StudentT(change.apply(mean), change.apply(scale), change.apply(degrees));
  }

  @Override
  public NDArray draw(Randomness randomness) {
    NDArray half = Ops.scale(degrees, 0.5).broadcast(mean.getShape());
    NDArray t = randomness.normal(mean).mul(half.div(randomness.gamma(half)).sqrt());
    return Ops.addProduct(mean, scale, t, 1).expandDims(2);
  }
}
