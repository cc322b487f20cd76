package dev.synod;

import dev.synod.data.Encoding;
import dev.synod.data.InputDistribution;
import dev.synod.data.Notation;
import dev.synod.data.Series;
import dev.synod.data.Table;
import dev.synod.data.Target;
import dev.synod.inspect.Checks;
import dev.synod.inspect.History;
import dev.synod.nn.Tree;
import java.util.List;
import java.util.Map;

/**
 * Everything about a fitted model but its weights: what {@code model.json} holds.
 *
 * @param drawn the tree of each draw; empty if every one has the spec's
 * @param members what a race averages; empty for one model
 * @param notations how the training file wrote each column that the model reads
 * @param lagCorrections see {@link LagPosterior#drawCorrections}
 */
record Card(
    Spec spec,
    List<Tree> drawn,
    List<Member> members,
    Encoding encoding,
    Map<String, Notation> notations,
    List<InputDistribution> inputs,
    List<Double> lagCorrections,
    Summary summary,
    Checks checks,
    History history,
    List<String> notices,
    String dataHash,
    String libraryVersion) {
  /** See {@link FittedModel#wasFittedTo}. */
  boolean wasFittedTo(Table table) {
    boolean weighted = spec.has(Option.WEIGHTS) && table.has(spec.get(Option.WEIGHTS));
    Series series =
        spec.isOrdered() ? new Ordering(spec, notice -> {}).known(table, encoding.targets()) : null;
    Table known =
        series == null
            ? Target.rowsWith(table, encoding.targetColumns(), notice -> {})
            : series.table().select(series.known());
    Table rows = weighted ? known.select(TrainingSet.weighty(known, spec)) : known;
    return rows.rows() == summary.rows()
        && encoding.encode(rows, notice -> {}).hash().equals(dataHash);
  }
}
