package dev.synod.infer;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.DataType;
import dev.synod.data.Rows;
import dev.synod.model.LinearPosterior;
import dev.synod.tensor.Host;
import dev.synod.tensor.Matrices;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Scope;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.commons.numbers.gamma.LogGamma;

/**
 * Exact Bayesian linear regression, in float64, for each replica's rows. The rows are reduced once
 * to the eigenvalues of X'X, after which any noise level costs nothing to try.
 */
public final class ConjugateRegression {
  private static final double[] NOISE_GRID =
      IntStream.range(0, 1024).mapToDouble(i -> 1e-6 * Math.pow(2e6, i / 1023.0)).toArray();

  private static final int PRIOR_GRID_SIZE = 12;

  private final int rows;
  private final double priorVariance;
  private final NDArray basis; // [replicas, terms, terms]: eigenvectors of X'X
  private final NDArray spectrum; // [replicas, 1, terms]: its eigenvalues
  private final NDArray projection; // [replicas, 1, terms]: y'X in that basis
  private final NDArray targetSquares; // [replicas, 1, 1]

  /** A posterior, and the log marginal likelihood of each replica's targets. */
  public record Fit(LinearPosterior posterior, NDArray logEvidence) {}

  public ConjugateRegression(Rows data, double priorSd, Meter meter) {
    this(products(data), data.count(), priorSd, meter);
  }

  /** From the {@link #products} of so many rows. */
  public ConjugateRegression(NDArray products, int rows, double priorSd, Meter meter) {
    this.rows = rows;
    priorVariance = priorSd * priorSd;
    long terms = products.size(1) - 1;
    NDArray ofTerms = Ops.narrow(products, 2, 0, terms);
    Matrices.Eigen eigen = Matrices.eigen(Ops.narrow(ofTerms, 1, 0, terms));
    basis = eigen.vectors();
    spectrum = Ops.atLeast(eigen.values(), 0).expandDims(1);
    projection = Ops.narrow(ofTerms, 1, terms, 1).matMul(basis);
    targetSquares = Ops.narrow(Ops.narrow(products, 1, terms, 1), 2, terms, 1);
    meter.record(Math.toIntExact(basis.size(0)), rows);
  }

  private ConjugateRegression(ConjugateRegression other, double priorSd) {
    rows = other.rows;
    priorVariance = priorSd * priorSd;
    basis = other.basis;
    spectrum = other.spectrum;
    projection = other.projection;
    targetSquares = other.targetSquares;
  }

  /** The same rows under another prior. */
  public ConjugateRegression withPriorSd(double priorSd) {
    return new ConjugateRegression(this, priorSd);
  }

  /**
   * The posterior geometric mean of the prior sd, from {@code minSd} to 1, for a single replica.
   */
  public double estimatePriorSd(double minSd) {
    double[] logSds =
        IntStream.range(0, PRIOR_GRID_SIZE)
            .mapToDouble(i -> Math.log(minSd) * i / (PRIOR_GRID_SIZE - 1))
            .toArray();
    List<NDArray> evidences =
        Arrays.stream(logSds)
            .mapToObj(logSd ->
                Scope.array(() ->
                    Ops.logSumExp(withPriorSd(Math.exp(logSd)).computeNoisePosterior(), 1, 2)))
            .toList();
    NDArray posterior = Ops.concat(evidences, 0).softmax(0);
    return Math.exp(
        Host.doubles(posterior.mul(Host.upload(basis.getManager(), logSds, logSds.length)).sum())[
            0]);
  }

  /** Unnormalized logs on the grid, {@code [replicas, grid, 1]}, under a flat prior on the sd. */
  private NDArray computeNoisePosterior() {
    NDArray grid = Host.upload(basis.getManager(), NOISE_GRID, 1, NOISE_GRID.length, 1);
    return knownNoiseEvidence(grid.square()).add(grid.log());
  }

  /** All that it needs of some rows. They add up. */
  public static NDArray products(Rows data) {
    return data.sumOfChunks(
        data.terms().size(0) * data.terms().size(1), ConjugateRegression::crossProduct);
  }

  /** Coefficients {@code N(0, priorSd^2)} and noise of a known sd. */
  public Fit withKnownNoise(double noiseSd) {
    NDArray variance = Ops.shift(targetSquares.zerosLike(), noiseSd * noiseSd);
    return new Fit(
        posterior(variance, variance, Double.POSITIVE_INFINITY),
        knownNoiseEvidence(variance).flatten());
  }

  /**
   * The normal-inverse-gamma prior, centred on the {@link #likeliestNoiseVariance} {@code v}:
   *
   * <pre>
   * noise variance ~ InverseGamma(1, v)
   * coefficients   ~ N(0, priorSd^2 * noise variance / v)
   * </pre>
   *
   * <p>Dividing by {@code v} keeps {@code priorSd} in the target's units. Without it, precise data
   * would have a tight prior, and the coefficients' size would be counted as noise.
   */
  public Fit withUnknownNoise() {
    NDArray center = likeliestNoiseVariance();
    double shape = 1 + rows / 2.0;
    NDArray rate = Ops.addScaled(center, misfit(center), 0.5);
    NDArray varying =
        Ops.addScaled(Ops.addScaled(center.log(), rate.log(), -shape), logVolume(center), -0.5);
    double constant = LogGamma.value(shape) - rows / 2.0 * Math.log(2 * Math.PI);
    return new Fit(
        posterior(center, Ops.scale(rate, 1 / shape), 2 * shape),
        Ops.shift(varying, constant).flatten());
  }

  /**
   * The known noise variance with the most evidence, {@code [replicas, 1, 1]}. Terms that can fit
   * every row leave the evidence level down to 0, and then a flat prior on the sd decides.
   */
  NDArray likeliestNoiseVariance() {
    NDArray grid = Host.upload(basis.getManager(), NOISE_GRID, NOISE_GRID.length).square();
    boolean canInterpolate = basis.size(1) >= rows;
    NDArray best =
        (canInterpolate ? computeNoisePosterior() : knownNoiseEvidence(grid.reshape(1, -1, 1)))
            .argMax(1);
    return Ops.take(grid, 0, best.flatten()).reshape(-1, 1, 1);
  }

  private LinearPosterior posterior(NDArray center, NDArray noiseVariance, double degrees) {
    NDArray precision = precision(center);
    NDArray mean = projection.div(precision).matMul(basis.swapAxes(1, 2));
    return new LinearPosterior(
        mean, basis.mul(Ops.rsqrt(precision)), noiseVariance.sqrt(), degrees);
  }

  private NDArray knownNoiseEvidence(NDArray variance) {
    NDArray deviance = logVolume(variance).add(misfit(variance).div(variance));
    return Ops.scale(Ops.addScaled(deviance, Ops.scale(variance, 2 * Math.PI).log(), rows), -0.5);
  }

  /** The posterior precision along each eigenvector, times the noise variance. */
  private NDArray precision(NDArray variance) {
    return Ops.addScaled(spectrum, variance, 1 / priorVariance);
  }

  /** The residual sum of squares at the posterior mean, plus the prior's penalty there. */
  private NDArray misfit(NDArray variance) {
    NDArray explained = projection.square().div(precision(variance)).sum(new int[] {2}, true);
    return Ops.atLeast(targetSquares.sub(explained), 0);
  }

  /** The log of the ratio of the posterior's precision to the prior's, as determinants. */
  private NDArray logVolume(NDArray variance) {
    return Ops.log1p(Ops.scale(spectrum.div(variance), priorVariance)).sum(new int[] {2}, true);
  }

  /** {@code [X y]' [X y]}. */
  private static NDArray crossProduct(Rows chunk) {
    NDArray joined =
        Ops.concat(List.of(chunk.terms(), chunk.targets()), 1).toType(DataType.FLOAT64, false);
    return joined.batchMatMul(joined.swapAxes(1, 2));
  }
}
