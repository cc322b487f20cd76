package dev.synod.infer;

import ai.djl.ndarray.NDArray;
import dev.synod.data.Rows;
import dev.synod.nn.Weights;
import dev.synod.tensor.Randomness;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Samples a posterior by {@link Sghmc}, with one chain for each replica.
 *
 * <p>Burn-in first climbs with Adam. It then runs short windows of SGHMC, and before each one every
 * chain measures the posterior around it and sets its own preconditioner, step size and noise
 * estimate. These are then fixed while draws are recorded.
 *
 * @param stepSize in the preconditioner's coordinates; null to find it
 * @param noiseEstimate the paper's beta-hat; null to measure it
 */
public record Sampler(
    int batch,
    Length length,
    Metric metric,
    double friction,
    double temperature,
    @Nullable Double stepSize,
    @Nullable Double noiseEstimate) {

  /** The most rows on which the posterior's shape is measured. */
  public static final int MOST_PROBED_ROWS = 20_000;

  /** The friction to use, short of a reason for another. */
  public static final double USUAL_FRICTION = 0.1;

  /** What the preconditioner is made from. A full matrix suits a posterior with one mode. */
  public enum Metric {
    /** The diagonal of the Fisher information. */
    DIAGONAL,
    /** All of it, which costs one pass over the rows. */
    FISHER,
    /** That and the Hessian, which costs two passes for each coordinate. */
    HESSIAN
  }

  /** Steps of burn-in, steps after it, and the draws that each chain records in those. */
  public record Length(long burnIn, long sampling, int records) {}

  /**
   * What the chains recorded.
   *
   * @param positions {@code [chains, records, coordinates]}; see {@link Weights#unflatten}
   * @param stepSizes of each chain
   * @param diverged the share of each chain's sampling that diverged and was undone
   */
  public record Draws(NDArray positions, List<Double> stepSizes, List<Double> diverged) {}

  /** Runs the chains from {@code start}. The prior must be proper. */
  public Draws run(
      LogPosterior target,
      Weights start,
      Rows rows,
      Randomness randomness,
      Meter meter,
      Checkpoint checkpoint) {
    meter.plan(start.replicas(), length.burnIn + length.sampling);
    long climb = length.burnIn / 2;
    Weights near =
        new Optimizer(
                Math.min(batch, 512),
                climb,
                Schedule.cosine(metric == Metric.DIAGONAL ? 0.02 : 0.1, climb),
                checkpoint.stage("climb"))
            .run(target, start, rows, null, randomness.fork(0), meter)
            .weights();
    Chains chains = new Chains(this, target, near, rows, randomness.fork(1), meter);
    chains.burnIn(length.burnIn - climb, checkpoint.stage("burn-in"));
    return chains.record(length.sampling, length.records, checkpoint.stage("draws"));
  }
}
