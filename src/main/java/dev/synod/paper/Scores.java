package dev.synod.paper;

import ai.djl.ndarray.NDArray;
import dev.synod.data.Rows;
import dev.synod.model.Predictive;
import dev.synod.tensor.Host;
import java.util.Arrays;
import java.util.function.Function;

/** How well a model predicts some rows. See {@link Result} for each measure. */
sealed interface Scores {
  /** The squared error of the mean, or the cross-entropy. */
  double loss();

  record OfNumbers(double loss, double sampledMse, double risk) implements Scores {}

  record OfClasses(double loss, double accuracy) implements Scores {}

  /** From each row's predictive mean and sd. */
  static Scores ofNumbers(Dataset rows, double[] mean, double[] sd) {
    double squares = 0;
    double variance = 0;
    double weighted = 0;
    double weights = 0;
    for (int row = 0; row < rows.rows(); row++) {
      double error = rows.targets()[row] - mean[row];
      double noise = (rows.targets()[row] - rows.curve()[row]) / Problem.NOISE_SD;
      double density = Math.exp(-0.5 * noise * noise);
      squares += error * error;
      variance += sd[row] * sd[row];
      weighted += density * error * error;
      weights += density;
    }
    return new OfNumbers(
        squares / rows.rows(), (squares + variance) / rows.rows(), weighted / weights);
  }

  /** From the log probability of each row's own class, which is one of two. */
  static Scores ofClasses(double[] logProbabilities) {
    long right = Arrays.stream(logProbabilities).filter(p -> p > Math.log(0.5)).count();
    return new OfClasses(
        -Arrays.stream(logProbabilities).average().orElseThrow(),
        (double) right / logProbabilities.length);
  }

  /** Of a model on the device, which predicts from the terms of {@code uploaded}. */
  static Scores of(
      Problem problem,
      Dataset rows,
      Rows uploaded,
      long valuesPerRow,
      Function<NDArray, Predictive> model) {
    if (!problem.isRegression()) {
      return ofClasses(
          Host.doubles(
              uploaded.mapChunks(
                  valuesPerRow, chunk -> model.apply(chunk.terms()).logDensity(chunk.targets()))));
    }
    NDArray moments =
        uploaded.mapChunks(
            valuesPerRow,
            chunk -> {
              Predictive predictive = model.apply(chunk.terms());
              return predictive.mean().stack(predictive.sd());
            });
    return ofNumbers(rows, Host.doubles(moments.get(0)), Host.doubles(moments.get(1)));
  }
}
