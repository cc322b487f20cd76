package dev.synod.infer;

import ai.djl.ndarray.NDArray;
import dev.synod.data.Rows;
import dev.synod.nn.Weights;
import dev.synod.tensor.Randomness;
import dev.synod.tensor.Scope;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Trains a stack by Adam towards the posterior's mode. Its replicas see the same batches.
 *
 * @param batch the rows in a step
 * @param steps the most steps
 * @param checkpoint where a run saves its state, and from which it goes on
 * @param stretch the neighbouring rows that a shuffle keeps together
 */
public record Optimizer(
    int batch, long steps, Schedule schedule, Checkpoint checkpoint, int stretch) {
  private static final int LEAST_STEPS_PER_CHECK = 25;
  private static final int MOST_STEPS_PER_CHECK = 500;
  private static final int POINTS = 100; // of a learning curve with no validation rows

  public Optimizer(int batch, long steps, Schedule schedule) {
    this(batch, steps, schedule, Checkpoint.NONE, 1);
  }

  public Optimizer(int batch, long steps, Schedule schedule, Checkpoint checkpoint) {
    this(batch, steps, schedule, checkpoint, 1);
  }

  public Optimizer savingTo(Checkpoint other) {
    return new Optimizer(batch, steps, schedule, other, stretch);
  }

  public Optimizer inStretches(int rows) {
    return new Optimizer(batch, steps, schedule, checkpoint, rows);
  }

  /** Scores replicas on rows; higher is better. */
  @FunctionalInterface
  public interface Scorer {
    double[] score(Weights weights, Rows rows);
  }

  /**
   * How to stop early.
   *
   * @param patience the steps that a replica may go without a better score
   */
  public record Validation(Rows rows, Scorer scorer, long patience) {
    double[] score(Weights weights) {
      return Scope.call(() -> scorer.score(weights, rows));
    }

    Validation ofReplicas(NDArray replicas) {
      return new Validation(rows.ofReplicas(replicas), scorer, patience);
    }
  }

  /**
   * A trained stack.
   *
   * @param best each replica's best check on validation rows; empty if there were none
   * @param curves each replica's learning curve
   */
  public record Result(Weights weights, List<Check> best, List<List<Point>> curves) {}

  /** A score on validation rows, after so many steps. */
  public record Check(double score, long steps) {}

  /**
   * A point of a learning curve.
   *
   * @param training the likelihood's mean over the batches since the last point
   * @param validation the score; NaN if there are no validation rows
   */
  public record Point(long steps, double training, double validation) {}

  /**
   * Trains from {@code start}, which is left as it is. With validation rows, each replica ends with
   * the weights that scored best; one that stalls or diverges leaves the stack, and the rest go
   * faster.
   */
  public Result run(
      LogPosterior target,
      Weights start,
      Rows rows,
      @Nullable Validation validation,
      Randomness randomness,
      Meter meter) {
    long[] deadlines = new long[start.replicas()];
    Arrays.fill(deadlines, steps);
    return train(target, start, rows, deadlines, validation, randomness, meter);
  }

  /** Trains each replica for its own number of steps, after which it leaves the stack. */
  public Result runEach(
      LogPosterior target,
      Weights start,
      Rows rows,
      long[] stepsOfEach,
      Randomness randomness,
      Meter meter) {
    return train(target, start, rows, stepsOfEach, null, randomness, meter);
  }

  private Result train(
      LogPosterior target,
      Weights start,
      Rows rows,
      long[] deadlines,
      @Nullable Validation validation,
      Randomness randomness,
      Meter meter) {
    return new Descent(this, target, start, rows, deadlines, validation, randomness, meter)
        .run(validation == null ? stepsPerPoint() : stepsPerCheck(rows), checkpoint);
  }

  private long stepsPerPoint() {
    return Math.min(Math.max(LEAST_STEPS_PER_CHECK, steps / POINTS), MOST_STEPS_PER_CHECK);
  }

  private long stepsPerCheck(Rows rows) {
    long epochs = Epochs.holding(LEAST_STEPS_PER_CHECK, rows.count(), batch);
    return Math.min(epochs * Epochs.steps(rows.count(), batch), MOST_STEPS_PER_CHECK);
  }
}
