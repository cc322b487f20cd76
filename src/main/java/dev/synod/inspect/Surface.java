package dev.synod.inspect;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import dev.synod.data.Axis;
import dev.synod.data.Encoding;
import dev.synod.data.Feature;
import dev.synod.data.Rows;
import dev.synod.data.Table;
import dev.synod.data.Target;
import dev.synod.model.Gated;
import dev.synod.model.Predictive;
import dev.synod.model.Predictor;
import dev.synod.model.SequenceClassifier;
import dev.synod.model.Serial;
import dev.synod.tensor.Host;
import dev.synod.tensor.Ops;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A model's predictions on a grid over its one or two inputs, in the data's own units. Lists have a
 * value for each cell, and run along the first input first.
 *
 * @param grid each input's positions
 * @param expert the one with the most gate weight, counted from 0
 * @param prediction the mean, or the index of the likeliest class
 * @param curves for a number on one input, the 5% and 95% quantiles; for classes on one input, each
 *     class's probability; for classes on two, the likeliest one's
 * @param expertMeans for a number on one input under a few experts, each one's own mean; NaN where
 *     it has little weight
 */
public record Surface(
    List<Axis> inputs,
    List<List<Double>> grid,
    List<Double> expert,
    List<Double> prediction,
    List<List<Double>> curves,
    List<List<Double>> expertMeans) {
  /** The most levels that an input may have and be drawn. */
  public static final int MOST_LEVELS = 30;

  private static final int MOST_LINES = 8;
  private static final double LEAST_WEIGHT = 0.1;
  private static final int LINE_CELLS = 300;
  private static final int MAP_CELLS = 120;

  /** Null unless the model has one or two inputs that can be drawn, and reads no other row. */
  public static @Nullable Surface of(Predictor predictor, Encoding encoding, NDManager manager) {
    List<Axis> inputs = encoding.features().stream().map(Feature::axis).distinct().toList();
    if (predictor instanceof SequenceClassifier
        || Serial.of(predictor) != null
        || inputs.isEmpty()
        || inputs.size() > 2
        || inputs.stream().anyMatch(axis -> axis.levels().size() > MOST_LEVELS || !axis.varies())) {
      return null;
    }
    boolean line = inputs.size() == 1;
    List<double[]> grid =
        inputs.stream().map(axis -> axis.grid(line ? LINE_CELLS : MAP_CELLS)).toList();
    Rows rows =
        encoding
            .encodeFeatures(cells(inputs, grid), notice -> {})
            .upload(manager, DataType.FLOAT64);
    Target target = encoding.target();
    List<List<Double>> answers =
        Arrays.stream(
                Answers.of(
                    predictor, rows, (predictive, chunk) -> questions(predictive, target, line)))
            .map(values -> Arrays.stream(values).map(target.scale()::restore).boxed().toList())
            .toList();
    return new Surface(
        inputs,
        grid.stream().map(Numbers::list).toList(),
        Numbers.list(predictor.leaders(rows)),
        answers.get(0),
        answers.subList(1, answers.size()),
        line && target.isNumber() ? expertMeans(predictor, rows, target) : List.of());
  }

  private static List<List<Double>> expertMeans(Predictor predictor, Rows rows, Target target) {
    if (!(predictor instanceof Gated model)
        || model.experts() == 1
        || model.experts() > MOST_LINES) {
      return List.of();
    }
    double[] means = Host.doubles(model.expertMeans(rows.terms()));
    double[] weights = Host.doubles(model.expertWeights(rows.terms()));
    int cells = rows.count();
    return IntStream.range(0, means.length / cells)
        .mapToObj(expert ->
            IntStream.range(expert * cells, (expert + 1) * cells)
                .mapToObj(
                    i -> weights[i] < LEAST_WEIGHT ? Double.NaN : target.scale().restore(means[i]))
                .toList())
        .toList();
  }

  private static List<NDArray> questions(Predictive predictive, Target target, boolean line) {
    if (target.isNumber()) {
      return line
          ? List.of(predictive.mean(), predictive.quantile(0.05), predictive.quantile(0.95))
          : List.of(predictive.mean());
    }
    NDArray each = predictive.probabilities();
    Stream<NDArray> curves =
        line ? LongStream.range(0, each.size(0)).mapToObj(each::get) : Stream.of(Ops.max(each, 0));
    return Stream.concat(Stream.of(each.argMax(0)), curves).toList();
  }

  private static Table cells(List<Axis> inputs, List<double[]> grid) {
    int count = grid.stream().mapToInt(positions -> positions.length).reduce(1, (a, b) -> a * b);
    Table.Builder table = Table.builder("the grid");
    for (int input = 0; input < inputs.size(); input++) {
      double[] positions = grid.get(input);
      int stride = input == 0 ? 1 : grid.get(0).length;
      double[] column = new double[count];
      Arrays.setAll(column, cell -> positions[cell / stride % positions.length]);
      inputs.get(input).addTo(table, column);
    }
    return table.build();
  }
}
