package dev.synod;

import ai.djl.ndarray.types.DataType;
import dev.synod.data.Rows;
import dev.synod.data.Split;
import dev.synod.data.Table;
import dev.synod.select.HeldOut;
import dev.synod.tensor.Scope;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Scores a race's finalists on a table's latest rows, as fitted briefly to the earlier ones. Those
 * rows then count as much as all the folds.
 */
record ForwardValidation(Job job, Split split, long seed) {
  static final double LATEST_SHARE = 1.0 / 3;
  private static final double STOPPING_SHARE = 0.2;
  private static final int MAX_HELD = 4_000;

  /** The results unchanged, unless every one of them can be fitted again. */
  List<Round.Result> extend(List<Round.Result> results) {
    TrainingSet early = job.data().select(split.kept());
    Split stopping = early.createSplitter(_ -> {}).split(STOPPING_SHARE, seed);
    if (results.size() == 1 || stopping.held().length == 0 || split.held().length == 0) {
      return results;
    }
    Job own =
        new Job(
            early,
            job.rows(),
            job.randomness(),
            job.meter(),
            job.notices(),
            job.checkpoint().stage("forward"));
    Map<Spec, Round.Result> refitted =
        Heat.of(own, stopping, seed)
            .run(results.stream().map(Round.Result::entrant).toList(), true)
            .stream()
            .collect(Collectors.toMap(Round.Result::entrant, Function.identity()));
    if (refitted.size() < results.size()) {
      return results;
    }
    Table latest = job.data().table().select(split.thinned(0, MAX_HELD, seed).held());
    return results.stream()
        .map(result ->
            result.withHeldOut(
                result
                    .heldOut()
                    .appendBalanced(
                        score(refitted.getOrDefault(result.entrant(), result), latest))))
        .toList();
  }

  private HeldOut score(Round.Result result, Table latest) {
    HeldOut scores = HeldOut.of(latest.rows());
    Scope.run(() -> {
      Rows rows =
          result.encoding().encode(latest, _ -> {}).upload(job.rows().manager(), DataType.FLOAT64);
      scores.put(
          IntStream.range(0, latest.rows()).toArray(), HeldOut.of(result.predictor(), rows), 0);
    });
    return scores;
  }
}
