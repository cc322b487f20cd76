package dev.synod;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.Shape;
import dev.synod.data.Series;
import dev.synod.data.Table;
import dev.synod.model.Serial;
import dev.synod.nn.Trellis;
import dev.synod.tensor.Host;
import dev.synod.tensor.Scope;
import java.util.Arrays;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * The regimes of a Markov gate, for each row of a table.
 *
 * @param filtered {@code [row][expert]}: each one's probability, given this row and those before it
 * @param smoothed the same, given the whole sequence
 * @param path the likeliest sequence of experts (Viterbi's), counted from 1
 */
@SuppressWarnings("ArrayRecordComponent")
public record States(double[][] filtered, double[][] smoothed, int[] path) {
  /** See {@link FittedModel#states}. */
  static States of(FittedModel model, Table table) {
    if (!model.hasStates()) {
      throw new IllegalStateException("only a Markov gate has states");
    }
    Series series =
        new Ordering(model.spec(), notice -> {}).steps(table, model.encoding().targets());
    int rows = table.rows();
    Query query =
        Query.of(
            model.spec(),
            series,
            series.encode(model.encoding(), notice -> {}),
            IntStream.range(0, rows).toArray());
    Function<NDArray, double[][]> byRow =
        array -> Predictions.byRow(query.spread(Host.doubles(array)), rows);
    return model.compute((predictor, manager) -> {
      Serial serial = Serial.of(predictor);
      Trellis trellis = serial == null ? null : serial.trellis(query.steps(manager));
      if (trellis == null) { // a sole expert
        NDArray ones = manager.ones(new Shape(rows));
        return new States(
            byRow.apply(ones), byRow.apply(ones), IntStream.range(0, rows).map(row -> 1).toArray());
      }
      return new States(
          byRow.apply(Scope.array(() -> trellis.filter().filtered())),
          byRow.apply(Scope.array(() -> trellis.smooth().smoothed())),
          Arrays.stream(query.spread(Arrays.stream(trellis.viterbi()).asDoubleStream().toArray()))
              .mapToInt(state -> 1 + (int) state)
              .toArray());
    });
  }
}
