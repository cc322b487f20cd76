package dev.synod.report;

import dev.synod.FittedModel;
import dev.synod.Intervals;
import dev.synod.Predictions;
import dev.synod.Uncertainty;
import dev.synod.data.InputException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The columns that a prediction is written in.
 *
 * @param level the probability between {@code lower} and {@code upper}
 * @param uncertainty whether to split the sd, or the entropy, into noise and lack of knowledge
 * @param weights whether to add each expert's weight
 */
public record PredictionColumns(double level, boolean uncertainty, boolean weights)
    implements Serializable {
  public PredictionColumns {
    if (!(level > 0 && level <= 0.999999)) {
      throw new InputException("--level must be above 0 and under 1, such as 0.95, not " + level);
    }
  }

  public List<String> names(FittedModel model) {
    return names(model.targets(), model.classes(), model.summary().experts());
  }

  /** For a model of numbers, {@code classes} is empty. */
  public List<String> names(List<String> targets, List<String> classes, int experts) {
    List<String> names = new ArrayList<>();
    for (String target : targets) {
      List<String> own = new ArrayList<>(List.of("prediction"));
      own.addAll(
          classes.isEmpty()
              ? List.of("sd", "lower", "upper")
              : classes.stream().map(label -> "p_" + label).toList());
      String measure = classes.isEmpty() ? "sd" : "entropy";
      own.addAll(uncertainty ? List.of(measure + "_noise", measure + "_knowledge") : List.of());
      own.forEach(name -> names.add(targets.size() == 1 ? name : name + "_" + target));
    }
    IntStream.rangeClosed(1, weights ? experts : 0).forEach(i -> names.add("expert_" + i));
    return names;
  }

  /** Each column's cell for a row: a class's label, or a double. */
  public List<IntFunction<Object>> cells(FittedModel model, Predictions predictions) {
    List<IntFunction<Object>> cells = new ArrayList<>();
    Consumer<double[]> column = values -> cells.add(row -> values[row]);
    Consumer<double[][]> columns =
        values ->
            IntStream.range(0, values[0].length).forEach(i -> cells.add(row -> values[row][i]));
    for (String target : model.targets()) {
      Predictions marginal = predictions.of(target);
      if (model.classes().isEmpty()) {
        Intervals intervals = marginal.intervals(level);
        Stream.of(intervals.mean(), intervals.sd(), intervals.lower(), intervals.upper())
            .forEach(column);
      } else {
        cells.add(marginal.labels()::get);
        columns.accept(marginal.probabilities());
      }
      if (uncertainty) {
        Uncertainty parts = marginal.uncertainty();
        Stream.of(parts.noise(), parts.knowledge()).forEach(column);
      }
    }
    if (weights) {
      columns.accept(predictions.expertWeights());
    }
    return cells;
  }

  public void addTo(Sheet sheet, FittedModel model, Predictions predictions) {
    Iterator<String> names = names(model).iterator();
    cells(model, predictions).forEach(cells -> sheet.add(names.next(), cells));
  }
}
