package dev.synod.model;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import dev.synod.data.Rows;
import dev.synod.family.Distribution;
import dev.synod.family.Normal;
import dev.synod.family.StudentT;
import dev.synod.tensor.Host;
import dev.synod.tensor.Ops;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * The exact posterior of a stack of linear regressions, in float64. The coefficients are {@code
 * mean + noiseScale * factor * e}, where {@code e} is standard normal if the noise is known and
 * Student's t if it is not.
 *
 * @param mean {@code [replicas, 1, terms]}
 * @param factor {@code [replicas, terms, terms]}
 * @param noiseScale {@code [replicas, 1, 1]}
 * @param degrees of freedom; infinite if the noise is known
 */
public record LinearPosterior(NDArray mean, NDArray factor, NDArray noiseScale, double degrees)
    implements Predictor {

  /** The inverse of {@link #arrays}; {@code source} is told the name and shape of each. */
  public static LinearPosterior from(ArraySource source, int terms) {
    return new LinearPosterior(
        source.get("posterior.mean", new Shape(1, 1, terms), DataType.FLOAT64),
        source.get("posterior.factor", new Shape(1, terms, terms), DataType.FLOAT64),
        source.get("posterior.noise-scale", new Shape(1, 1, 1), DataType.FLOAT64),
        1
            / Host.doubles(source.get("posterior.inverse-degrees", new Shape(1), DataType.FLOAT64))[
                0]);
  }

  /** Each replica's predictive distribution, {@code [replicas, 1, rows]}. */
  public Distribution.Continuous distribution(NDArray x) {
    NDArray terms = x.toType(DataType.FLOAT64, false);
    NDArray scale = noiseScale.mul(Ops.shift(leverage(terms), 1).sqrt());
    NDArray center = mean.matMul(terms);
    return Double.isInfinite(degrees)
        ? new Normal(center, scale.log())
        : new StudentT(center, scale, degrees);
  }

  /** The posterior sd of the coefficients times {@code map}, {@code [replicas, 1, columns]}. */
  public NDArray sdOf(NDArray map) {
    return Ops.scale(leverage(map), 1 / (1 - 2 / degrees)).sqrt().mul(noiseScale);
  }

  private NDArray leverage(NDArray columns) {
    return factor.swapAxes(1, 2).matMul(columns).square().sum(new int[] {1}, true);
  }

  @Override
  public Predictive predict(NDArray x) {
    Distribution.OverNumbers members = distribution(x);
    double logShare = -Math.log((double) mean.size(0));
    NDArray noise = Ops.scale(noiseScale.square(), 1 / (1 - 2 / degrees));
    return new Predictive(
        Ops.shift(members.mean().zerosLike(), logShare),
        members,
        Ops.atLeast(members.variance().sub(noise), 0));
  }

  @Override
  public int experts() {
    return 1;
  }

  @Override
  public NDArray expertWeights(NDArray x) {
    return x.getManager().ones(new Shape(1, x.size(2)));
  }

  @Override
  public double[] load(Rows rows) {
    return new double[] {1};
  }

  @Override
  public double[] leaders(Rows rows) {
    return new double[rows.count()];
  }

  @Override
  public NDArray noiseSd() {
    return Ops.mean(noiseScale, 0).flatten();
  }

  @Override
  public long valuesPerRow() {
    return mean.size();
  }

  @Override
  public Map<String, NDArray> arrays() {
    Map<String, NDArray> named = new LinkedHashMap<>();
    named.put("posterior.mean", mean);
    named.put("posterior.factor", factor);
    named.put("posterior.noise-scale", noiseScale);
    named.put(
        "posterior.inverse-degrees", Host.upload(mean.getManager(), new double[] {1 / degrees}, 1));
    return named;
  }

  @Override
  public NDArray logTerms(Rows rows) {
    return rows.manager().zeros(new Shape(2, 1, rows.count()), DataType.FLOAT64);
  }
}
