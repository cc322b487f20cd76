package dev.synod;

import ai.djl.ndarray.NDArray;
import dev.synod.data.Chunk;
import dev.synod.data.Groups;
import dev.synod.data.RowWeights;
import dev.synod.data.Table;
import dev.synod.model.Predictor;
import dev.synod.tensor.Host;
import java.util.Arrays;
import java.util.stream.IntStream;

/** Which expert made each row of a table, given its target. */
final class Responsibilities {
  private Responsibilities() {}

  /** See {@link FittedModel#responsibilities}. */
  static double[][] of(FittedModel model, Table table) {
    if (model.hasStates()) {
      return model.states(table).smoothed();
    }
    Spec spec = model.spec();
    // Of a series, every row is a step that others may depend on.
    Table labelled =
        spec.isWhole()
            ? new Ordering(spec, notice -> {}).labelledInPlace(table, model.target())
            : table;
    int[] given =
        IntStream.range(0, table.rows())
            .filter(row ->
                spec.isSeries()
                    || model.targets().stream()
                        .noneMatch(column -> labelled.isMissing(column, row)))
            .toArray();
    double[][] answer = new double[table.rows()][model.summary().experts()];
    Arrays.stream(answer).forEach(row -> Arrays.fill(row, Double.NaN));
    if (given.length == 0) {
      return answer;
    }
    Query query =
        Query.toScore(
            spec.without(Option.WEIGHTS), model.encoding(), labelled.select(given), notice -> {});
    Table rows = query.table();
    String group = spec.hasLatentClasses() ? Scoring.findRole(spec, Option.GROUP, table) : null;
    Groups groups = group == null ? null : Groups.readWhereGiven(rows, group);
    RowWeights weights =
        RowWeights.read(
            rows, groups == null ? null : Scoring.findRole(spec, Option.WEIGHTS, table));
    double[] values =
        query.spread(
            model.compute((predictor, manager) ->
                Host.doubles(
                    posterior(
                        predictor, Chunk.of(query.upload(predictor, manager), weights, groups)))));
    for (int i = 0; i < values.length; i++) {
      answer[given[i % given.length]][i / given.length] = values[i];
    }
    return answer;
  }

  private static NDArray posterior(Predictor predictor, Chunk whole) {
    return whole.spread(Scoring.computeLogJoint(predictor, whole).softmax(1));
  }
}
