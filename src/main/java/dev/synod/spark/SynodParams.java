package dev.synod.spark;

import org.apache.spark.ml.param.BooleanParam;
import org.apache.spark.ml.param.DoubleParam;
import org.apache.spark.ml.param.Param;
import org.apache.spark.ml.param.Params;

/**
 * The parameters of scoring, which an estimator hands on to its model.
 *
 * @param <S> the estimator or the model
 */
public interface SynodParams<S extends SynodParams<S>> extends Params {
  /** The column for the mean, or the likeliest class. Default: {@code prediction}. */
  default Param<String> predictionCol() {
    return new Param<>(uid(), "predictionCol", "the column for the mean, or the likeliest class");
  }

  /** Put before the names of the other new columns. Default: nothing. */
  default Param<String> outputPrefix() {
    return new Param<>(uid(), "outputPrefix", "put before the names of the other new columns");
  }

  /** The probability between {@code lower} and {@code upper}. Default: 0.9. */
  default DoubleParam level() {
    return new DoubleParam(uid(), "level", "the probability between lower and upper");
  }

  /** Whether to split the uncertainty into noise and lack of knowledge. */
  default BooleanParam uncertainty() {
    return new BooleanParam(
        uid(), "uncertainty", "whether to add the noise and the lack of knowledge");
  }

  /** Whether to add each expert's weight. */
  default BooleanParam explain() {
    return new BooleanParam(uid(), "explain", "whether to add each expert's weight");
  }

  /**
   * {@code point} or {@code comma}. A model reads numbers from a text column only if this is set.
   */
  default Param<String> decimal() {
    return new Param<>(uid(), "decimal", "point or comma: the mark of numbers in text");
  }

  /** {@code day-first} or {@code month-first}: how to read 01/02/2024 in a text column. */
  default Param<String> dates() {
    return new Param<>(
        uid(),
        "dates",
        "day-first, month-first, year-first or a pattern: the order of dates in text");
  }

  default S setPredictionCol(String name) {
    return with(predictionCol(), name);
  }

  default S setOutputPrefix(String prefix) {
    return with(outputPrefix(), prefix);
  }

  default S setLevel(double probability) {
    return with(level(), probability);
  }

  default S setUncertainty(boolean wanted) {
    return with(uncertainty(), wanted);
  }

  default S setExplain(boolean wanted) {
    return with(explain(), wanted);
  }

  default S setDecimal(String mark) {
    return with(decimal(), mark);
  }

  default S setDates(String order) {
    return with(dates(), order);
  }

  @SuppressWarnings("unchecked")
  private <T> S with(Param<T> param, T value) {
    return (S) set(param, value);
  }
}
