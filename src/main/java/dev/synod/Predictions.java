package dev.synod;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDArrays;
import ai.djl.ndarray.NDList;
import dev.synod.data.InputException;
import dev.synod.data.Target;
import dev.synod.model.Predictive;
import dev.synod.tensor.Ops;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;

/**
 * A predictive distribution for each row of a table, in the data's own units. Each method computes
 * its answer when called, so the model must still be open. A row that lacks its lags gets NaN, or
 * an empty label.
 */
public final class Predictions {
  private final FittedModel model;
  private final Outlook rows;
  private final int index; // of the target; -1 until one of several is chosen

  Predictions(FittedModel model, Outlook rows) {
    this(model, rows, model.targets().size() == 1 ? 0 : -1);
  }

  private Predictions(FittedModel model, Outlook rows, int index) {
    this.model = model;
    this.rows = rows;
    this.index = index;
  }

  /** The marginal predictions of one of the model's targets. With several, choose one first. */
  public Predictions of(String target) {
    return new Predictions(model, rows, indexOf(target));
  }

  /** The covariance of two of the model's targets, for each row. */
  public double[] covariance(String target, String other) {
    Predictions first = of(target);
    Predictions second = of(other);
    first.requireNumber();
    double unit = first.target().scale().sd() * second.target().scale().sd();
    return Arrays.stream(ask(p -> p.covariance(first.index, second.index)))
        .map(c -> c * unit)
        .toArray();
  }

  public int rows() {
    return rows.rows();
  }

  public double[] mean() {
    return restore(numbers(Predictive::mean));
  }

  /** The total standard deviation: the noise, and the disagreement of experts or draws. */
  public double[] sd() {
    return rescale(numbers(Predictive::sd));
  }

  /** The uncertainty of a number or a class, split into noise and lack of knowledge. */
  public Uncertainty uncertainty() {
    Target target = target();
    double[] parts =
        ask(p -> {
          Predictive predictive = p.marginal(index);
          NDArray ignorance = predictive.ignorance();
          NDArray both = Ops.atLeast(predictive.uncertainty().sub(ignorance), 0).stack(ignorance);
          return target.isNumber() ? Ops.scale(both.sqrt(), target.scale().sd()) : both;
        });
    return new Uncertainty(part(parts, 0), part(parts, 1));
  }

  /** The quantile of the mixture itself, and not of a normal with its mean and sd. */
  public double[] quantile(double probability) {
    if (!(probability > 0 && probability < 1)) {
      throw new InputException(
          "a quantile's probability must be between 0 and 1, not " + probability);
    }
    return restore(numbers(predictive -> predictive.quantile(probability)));
  }

  /**
   * What {@link #mean}, {@link #sd} and {@link #quantile} give, in one pass, for an interval that
   * holds {@code level}.
   */
  public Intervals intervals(double level) {
    if (!(level > 0 && level < 1)) {
      throw new InputException("an interval's level must be between 0 and 1, not " + level);
    }
    double[] all =
        numbers(p ->
            NDArrays.stack(
                new NDList(
                    p.mean(), p.sd(), p.quantile((1 - level) / 2), p.quantile((1 + level) / 2))));
    return new Intervals(
        restore(part(all, 0)), rescale(part(all, 1)), restore(part(all, 2)), restore(part(all, 3)));
  }

  /** The natural log of the density at one value for each row. */
  public double[] logDensity(double[] values) {
    double logSd = Math.log(target().scale().sd());
    return Arrays.stream(at(values, Predictive::logDensity)).map(d -> d - logSd).toArray();
  }

  /** The probability that each row's target is at or under its value. */
  public double[] cdf(double[] values) {
    return at(values, Predictive::cdf);
  }

  /** {@code [row][class]}, in the order of {@link FittedModel#classes}. */
  public double[][] probabilities() {
    if (target().isNumber()) {
      throw new IllegalStateException(target().column() + " is a number, and has no classes");
    }
    return byRow(ask(Predictive::probabilities));
  }

  /** The likeliest class of each row. */
  public List<String> labels() {
    return Arrays.stream(probabilities()).map(this::likeliest).toList();
  }

  /** The gate's weights, {@code [row][expert]}. Those of a row sum to 1. */
  public double[][] expertWeights() {
    return byRow(rows.expertWeights());
  }

  private String likeliest(double[] probabilities) {
    return Double.isNaN(probabilities[0]) ? "" : target().classes().get(greatest(probabilities));
  }

  static int greatest(double[] values) {
    int best = 0;
    for (int i = 1; i < values.length; i++) {
      best = values[i] > values[best] ? i : best;
    }
    return best;
  }

  private double[] numbers(Function<Predictive, NDArray> question) {
    requireNumber();
    return ask(p -> question.apply(p.marginal(index)));
  }

  private double[] ask(Function<Predictive, NDArray> question) {
    return rows.ask(null, (p, values) -> question.apply(p));
  }

  private double[] at(double[] values, BiFunction<Predictive, NDArray, NDArray> question) {
    requireNumber();
    if (values.length != rows()) {
      throw new InputException(values.length + " values were given for " + rows() + " rows");
    }
    double[] standardized = Arrays.stream(values).map(target().scale()::standardize).toArray();
    return rows.ask(standardized, (p, y) -> question.apply(p.marginal(index), y));
  }

  private Target target() {
    if (index < 0) {
      throw new IllegalStateException(
          "choose one of the targets " + model.targets() + " with of(target)");
    }
    return model.encoding().targets().get(index);
  }

  private int indexOf(String target) {
    if (!model.targets().contains(target)) {
      throw new InputException(
          InputException.quote(target) + " is not one of the targets " + model.targets());
    }
    return model.targets().indexOf(target);
  }

  private void requireNumber() {
    if (!target().isNumber()) {
      throw new IllegalStateException(target().column() + " is a class; ask for probabilities()");
    }
  }

  private double[] part(double[] rowsLast, int index) {
    return Arrays.copyOfRange(rowsLast, index * rows(), (index + 1) * rows());
  }

  private double[] rescale(double[] sds) {
    return Arrays.stream(sds).map(sd -> sd * target().scale().sd()).toArray();
  }

  private double[] restore(double[] standardized) {
    return Arrays.stream(standardized).map(target().scale()::restore).toArray();
  }

  private double[][] byRow(double[] rowsLast) {
    return byRow(rowsLast, rows());
  }

  static double[][] byRow(double[] rowsLast, int rows) {
    double[][] values = new double[rows][];
    for (int row = 0; row < rows; row++) {
      values[row] = new double[rowsLast.length / rows];
      for (int i = 0; i < values[row].length; i++) {
        values[row][i] = rowsLast[i * rows + row];
      }
    }
    return values;
  }
}
