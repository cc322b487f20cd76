package dev.synod.paper;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import dev.synod.data.Rows;
import dev.synod.infer.Meter;
import dev.synod.model.Predictive;
import dev.synod.model.Predictor;
import dev.synod.tensor.Randomness;
import dev.synod.tensor.Scope;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Trials that train together as replicas, and what they are given to do it. */
final class Stack {
  private final List<Trial> trials;
  private final Map<Problem, Dataset> data = new HashMap<>();
  private final NDManager manager;
  private final Randomness randomness;
  private final Meter meter;
  private final Consumer<String> notices;

  /** A fitted replica: it predicts from terms, holding so many values for each row. */
  record Fitted(long valuesPerRow, Function<NDArray, Predictive> model, @Nullable Integer used) {
    Fitted(Predictor predictor) {
      this(predictor.valuesPerRow(), predictor::predict, null);
    }
  }

  Stack(List<Trial> trials, NDManager manager, Meter meter, Consumer<String> notices) {
    this.trials = trials;
    this.manager = manager;
    this.meter = meter;
    this.notices = notices;
    randomness = new Randomness(first().problem().seed());
  }

  List<Trial> trials() {
    return trials;
  }

  /** It stands for them all in what they share, such as the family. */
  Trial first() {
    return trials.get(0);
  }

  NDManager manager() {
    return manager;
  }

  Randomness randomness() {
    return randomness;
  }

  Meter meter() {
    return meter;
  }

  void notice(String message) {
    notices.accept(first().model().replaceFirst("\\d+$", "") + ": " + message);
  }

  Dataset data(Trial trial) {
    return data.computeIfAbsent(trial.problem(), Problem::generate);
  }

  /** Each replica's training rows. */
  Rows rows() {
    return Dataset.upload(trials.stream().map(t -> data(t).first(t.rows())).toList(), manager);
  }

  /** Scores each trial by the replica of the same number. */
  List<Result> score(IntFunction<Fitted> replicas) {
    return IntStream.range(0, trials.size())
        .mapToObj(i -> Scope.call(() -> score(trials.get(i), replicas.apply(i))))
        .toList();
  }

  private Result score(Trial trial, Fitted fitted) {
    return trial.score(
        data(trial),
        fitted.used,
        rows ->
            Scores.of(
                trial.problem(), rows, rows.upload(manager), fitted.valuesPerRow, fitted.model));
  }
}
