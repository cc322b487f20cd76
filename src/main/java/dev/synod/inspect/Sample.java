package dev.synod.inspect;

import dev.synod.data.Axis;
import dev.synod.data.Rows;
import dev.synod.data.Table;
import dev.synod.data.Target;
import dev.synod.model.Predictor;
import dev.synod.tensor.Host;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/**
 * Rows to draw as points, in the data's own units. These are never saved with a model.
 *
 * @param inputs the positions on each of a {@link Surface}'s axes; empty if there is none, and NaN
 *     for a row that is off it
 * @param targets numbers, or the indices of classes
 * @param means the predicted ones; empty for classes
 */
public record Sample(List<List<Double>> inputs, List<Double> targets, List<Double> means) {
  /** More points would hide the fit. */
  public static final int MOST_ROWS = 1_000;

  /** {@code rows} are those of {@code table}, encoded. */
  public static Sample of(
      Predictor predictor, Table table, Rows rows, Target target, List<Axis> axes) {
    double[] means =
        target.isNumber()
            ? Answers.of(predictor, rows, (p, chunk) -> List.of(p.mean()))[0]
            : new double[0];
    Function<double[], List<Double>> restore =
        values -> Arrays.stream(values).map(target.scale()::restore).boxed().toList();
    List<double[]> positions = axes.stream().map(axis -> axis.positions(table)).toList();
    IntPredicate drawn = row -> positions.stream().noneMatch(all -> Double.isNaN(all[row]));
    return new Sample(
        positions.stream()
            .map(all ->
                IntStream.range(0, all.length)
                    .mapToObj(row -> drawn.test(row) ? all[row] : Double.NaN)
                    .toList())
            .toList(),
        restore.apply(Host.doubles(rows.withTarget(0).targets())),
        restore.apply(means));
  }
}
