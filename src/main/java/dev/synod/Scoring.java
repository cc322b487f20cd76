package dev.synod;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import dev.synod.data.Chunk;
import dev.synod.data.Groups;
import dev.synod.data.RowWeights;
import dev.synod.data.Rows;
import dev.synod.data.Table;
import dev.synod.infer.Assignment;
import dev.synod.model.Metrics;
import dev.synod.model.Predictor;
import dev.synod.tensor.Host;
import dev.synod.tensor.Ops;
import org.jspecify.annotations.Nullable;

/** Scores rows as a fit counted them: by their weights and groups, where the table has those. */
record Scoring(Card card, Query query) {
  Evaluation evaluate(Predictor predictor, NDManager manager) {
    Table table = query.table();
    RowWeights weights = RowWeights.read(table, findRole(card.spec(), Option.WEIGHTS, table));
    Rows rows = query.upload(predictor, manager);
    Metrics metrics =
        Metrics.of(query.ask(card, predictor, rows, Metrics::scoreRows), weights, table.rows());
    double totalWeight = weights.total(table.rows());
    String group =
        card.spec().hasLatentClasses() ? findRole(card.spec(), Option.GROUP, table) : null;
    if (group != null) {
      NDArray logJoint =
          computeLogJoint(predictor, Chunk.of(rows, weights, Groups.readWhereGiven(table, group)));
      double logLikelihood = Host.doubles(Ops.logSumExp(logJoint, 1).sum())[0];
      metrics = new Metrics(logLikelihood / totalWeight, metrics.squaredErrors(), metrics.hits());
    }
    return Evaluation.of(metrics, card.encoding(), table.rows(), totalWeight);
  }

  /** The column that has a role in {@code spec}; null if there is none, or the table lacks it. */
  static @Nullable String findRole(Spec spec, Option<String> role, Table table) {
    return spec.has(role) && table.has(spec.get(role)) ? spec.get(role) : null;
  }

  /** Of each expert and each row or group, {@code [1, experts, units]}. */
  static NDArray computeLogJoint(Predictor predictor, Chunk whole) {
    NDArray terms = whole.rows().mapChunks(predictor.valuesPerRow(), predictor::logTerms);
    return Assignment.logJoint(Ops.narrow(terms, 0, 0, 1), Ops.narrow(terms, 0, 1, 1), whole);
  }
}
