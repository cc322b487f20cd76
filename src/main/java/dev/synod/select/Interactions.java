package dev.synod.select;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.DataType;
import dev.synod.data.Encoding;
import dev.synod.data.Rows;
import dev.synod.data.Target;
import dev.synod.model.Predictive;
import dev.synod.model.Predictor;
import dev.synod.part.Grams;
import dev.synod.tensor.Host;
import dev.synod.tensor.Ops;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Finds features that matter in pairs, which neither a linear model nor a briefly trained one shows
 * among many idle features. Each product of two terms is tested against a linear model's residuals.
 */
public final class Interactions {
  private static final double MARGIN =
      1; // standard errors, past the greatest of as many null tests
  private static final int MOST_CLASSES = 8; // that are tested

  private Interactions() {}

  /**
   * The columns in any product that passes. The {@code linear} model's gate must read the experts'
   * terms.
   */
  public static List<String> of(Predictor linear, Encoding encoding, Rows rows) {
    int terms = encoding.expertInputs().size();
    int outputs = Math.max(1, Math.min(MOST_CLASSES, encoding.target().classes().size()));
    NDArray sums =
        rows.sumOfChunks(
            (long) outputs * terms + linear.valuesPerRow(),
            chunk -> {
              NDArray x = chunk.terms().toType(DataType.FLOAT64, false);
              NDArray residuals =
                  residuals(
                      linear.predict(chunk.terms()), chunk.targets(), encoding.target(), outputs);
              return Grams.of(residuals, x).stack(Grams.of(residuals.square(), x.square()));
            });
    // Each sum over the root of its own squares, which a few far rows cannot make large.
    NDArray scores = sums.get(0).abs().mul(Ops.rsqrt(Ops.atLeast(sums.get(1), 1e-300)));
    double[] best = Host.doubles(Ops.max(Ops.max(scores, 0), 0));
    double bar = Math.sqrt(2 * Math.log(outputs * terms * (terms + 1) / 2.0)) + MARGIN;
    Set<Integer> found =
        IntStream.range(0, terms)
            .filter(i -> best[i] > bar)
            .mapToObj(encoding.expertInputs()::get)
            .collect(Collectors.toSet());
    return encoding.positions().entrySet().stream()
        .filter(feature -> !Collections.disjoint(found, feature.getValue()))
        .map(feature -> feature.getKey().column())
        .toList();
  }

  /** {@code [outputs, rows]}. */
  private static NDArray residuals(
      Predictive predictive, NDArray targets, Target target, int outputs) {
    NDArray y = targets.reshape(1, -1);
    if (target.isNumber()) {
      return y.sub(predictive.mean());
    }
    NDArray classes =
        Host.upload(
            y.getManager(), IntStream.range(0, outputs).asDoubleStream().toArray(), outputs, 1);
    return y.sub(classes)
        .eq(0)
        .toType(DataType.FLOAT64, false)
        .sub(Ops.narrow(predictive.probabilities(), 0, 0, outputs));
  }
}
