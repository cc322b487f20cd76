package dev.synod.model;

import ai.djl.ndarray.NDArray;
import dev.synod.data.Rows;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A fitted model on its device, in standardised units. Input is {@code [1, terms, rows]}. */
public sealed interface Predictor permits Gated, LinearPosterior, SequenceClassifier, Committee {
  /** Makes rows that stand alone, as the other methods need, of steps that have a {@code Clock}. */
  default Rows inContext(Rows steps) {
    return steps;
  }

  Predictive predict(NDArray x);

  /** How many it has; in a posterior over mixtures, how many the first draw has. */
  int experts();

  /** The gate's weight for every expert, {@code [experts, rows]}. */
  NDArray expertWeights(NDArray x);

  /**
   * What responsibilities are made of, {@code [2, experts, rows]}: each expert's log gate weight,
   * and its log density of the targets.
   */
  NDArray logTerms(Rows rows);

  /**
   * The same model, leaving out of each row the experts whose gate weight is under {@code least}.
   */
  default Predictor pruned(double least) {
    return this;
  }

  /** Each expert's mean gate weight over the rows. */
  double[] load(Rows rows);

  /** The expert with the most gate weight for each row, counted from 0. */
  double[] leaders(Rows rows);

  /** Each expert's fitted noise, {@code [experts]}; null if the family fits none. */
  @Nullable NDArray noiseSd();

  /** Roughly how many values a prediction holds in memory for one row. */
  long valuesPerRow();

  /** All that a saved model must hold, by name. */
  Map<String, NDArray> arrays();
}
