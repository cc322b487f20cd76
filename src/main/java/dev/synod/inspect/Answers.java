package dev.synod.inspect;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.DataType;
import dev.synod.data.Rows;
import dev.synod.model.Predictive;
import dev.synod.model.Predictor;
import dev.synod.tensor.Host;
import dev.synod.tensor.Ops;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.LongStream;

/** Asks a model several things of each row in one pass, and reads the answers back. */
final class Answers {
  private Answers() {}

  /**
   * {@code [question][row]}, given a function that answers each with {@code [rows]}. Of several
   * targets it sees the first.
   */
  static double[][] of(
      Predictor predictor, Rows rows, BiFunction<Predictive, Rows, List<NDArray>> questions) {
    NDArray answers =
        rows.mapChunks(
            predictor.valuesPerRow(),
            chunk ->
                Ops.concat(
                    questions
                        .apply(predictor.predict(chunk.terms()).marginal(0), chunk.withTarget(0))
                        .stream()
                        .map(answer -> answer.toType(DataType.FLOAT64, false).expandDims(0))
                        .toList(),
                    0));
    return LongStream.range(0, answers.size(0))
        .mapToObj(question -> Host.doubles(answers.get(question)))
        .toArray(double[][]::new);
  }
}
