package dev.synod;

import static dev.synod.data.InputException.quote;

import dev.synod.data.Columns;
import dev.synod.data.Groups;
import dev.synod.data.InputException;
import dev.synod.data.Lags;
import dev.synod.data.RowWeights;
import dev.synod.data.Sequences;
import dev.synod.data.Series;
import dev.synod.data.Split;
import dev.synod.data.Table;
import dev.synod.data.Target;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Reads a table as the sequences that a spec says it holds. */
record Ordering(Spec spec, Consumer<String> notices) {
  Sequences sequences(Table table) {
    return Sequences.read(table, spec.find(Option.SEQUENCE), spec.find(Option.TIME), notices);
  }

  /** Every step, whether or not it has a target. */
  Series steps(Table table, List<Target> targets) {
    return Series.of(
        sequences(table),
        new Lags(spec.isWhole() ? List.of() : targets, spec.getOr(Option.LAGS, 0)));
  }

  /** Steps of which some are known; of whole sequences, only those that have a class. */
  Series known(Table table, List<Target> targets) {
    return known(labelled(table, targets.get(0).column()), targets);
  }

  /** The same, before the targets have been learned. */
  Series toFit(Table table, Columns columns) {
    String column = columns.targets().get(0);
    Sequences sequences = labelled(table, column);
    List<Target> targets =
        columns.learnTargets(
            Target.rowsWith(sequences.table(), columns.targets(), notice -> {}), RowWeights.EQUAL);
    Target target = targets.get(0);
    String where = table.source() + ", column " + quote(column);
    if (spec.isWhole()
        && (target.isNumber() || target.classes().size() > Math.max(2, sequences.count() / 2))) {
      throw new InputException(
          where
              + ": whole sequences are given classes, most of which need two sequences or more; a number for each sequence cannot be predicted");
    }
    Series series = known(sequences, targets);
    Table rows = series.table().select(series.known());
    if (spec.isSeries()
        && spec.has(Option.SEQUENCE)
        && Groups.readWhereGiven(rows, spec.get(Option.SEQUENCE)).variation(rows, column) == null
        && rows.rows() > sequences.count()) {
      throw new InputException(
          where
              + ": it never changes within a sequence, so earlier rows would give it away; to classify whole sequences, leave out --lags and --gate");
    }
    return series;
  }

  /**
   * Rows to train on and rows to test on: other sequences, or the end of each with the lags before
   * it.
   */
  List<Table> divide(Table table, Columns columns, double share, long seed) {
    Series series = toFit(table, columns);
    Sequences sequences = series.sequences();
    if (spec.isWhole()) {
      Target target = series.lags().targets().get(0);
      Split split =
          Split.of(target, target.encode(series.table().select(sequences.firsts())), share, seed);
      return Stream.of(split.kept(), split.held())
          .map(some ->
              series.table().select(Arrays.stream(some).flatMap(sequences::steps).toArray()))
          .toList();
    }
    Split split = series.timeline().latest(share);
    int[] sequenceOf = sequences.ofStep();
    int[] cuts = Arrays.copyOfRange(sequences.starts(), 1, sequences.count() + 1);
    Arrays.stream(split.held())
        .forEach(step -> cuts[sequenceOf[step]] = Math.min(cuts[sequenceOf[step]], step));
    IntStream tested =
        IntStream.range(0, sequenceOf.length)
            .filter(step ->
                cuts[sequenceOf[step]] < sequences.starts()[sequenceOf[step] + 1]
                    && step >= cuts[sequenceOf[step]] - series.lags().count());
    return Stream.of(Arrays.stream(split.kept()), tested)
        .map(steps -> table.select(steps.map(step -> sequences.sources()[step]).toArray()))
        .toList();
  }

  /** The table in its own order, with each sequence's class on all of its rows. */
  Table labelledInPlace(Table table, String target) {
    Sequences sequences = labelled(table, target);
    int[] steps = new int[table.rows()];
    IntStream.range(0, steps.length).forEach(step -> steps[sequences.sources()[step]] = step);
    return sequences.table().select(steps);
  }

  private Sequences labelled(Table table, String target) {
    table.require(target);
    return spec.isWhole() ? sequences(table).labelled(target) : sequences(table);
  }

  private Series known(Sequences sequences, List<Target> targets) {
    Series series = Series.of(sequences, new Lags(targets, spec.getOr(Option.LAGS, 0)));
    series.noteGaps(notices);
    return spec.isWhole() && series.known().length < series.table().rows()
        ? new Ordering(spec, notice -> {}).known(series.table().select(series.known()), targets)
        : series;
  }
}
