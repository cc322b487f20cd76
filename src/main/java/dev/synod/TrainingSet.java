package dev.synod;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import dev.synod.data.Clock;
import dev.synod.data.Columns;
import dev.synod.data.Encoding;
import dev.synod.data.Groups;
import dev.synod.data.InputException;
import dev.synod.data.LetterCase;
import dev.synod.data.Matrix;
import dev.synod.data.Notation;
import dev.synod.data.Observations;
import dev.synod.data.Outliers;
import dev.synod.data.RowWeights;
import dev.synod.data.Rows;
import dev.synod.data.Series;
import dev.synod.data.Split;
import dev.synod.data.Splitter;
import dev.synod.data.Table;
import dev.synod.data.Target;
import dev.synod.data.Timeline;
import dev.synod.data.Totals;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Training rows, encoded once for every model that is fitted to them.
 *
 * @param table the rows that have their targets and some weight
 * @param series the steps, of which those rows are the known ones; null if rows have no order
 * @param whole the rows on other machines, of which those are a sample; null if there are no others
 */
record TrainingSet(
    Table table,
    Encoding encoding,
    Matrix matrix,
    RowWeights weights,
    @Nullable Groups groups,
    @Nullable Series series,
    @Nullable Scattered whole) {
  static TrainingSet of(Table table, String target, Spec spec, Consumer<String> notices) {
    return of(table, targets(table, target), spec, notices);
  }

  static TrainingSet of(Table given, List<String> targets, Spec spec, Consumer<String> notices) {
    Table table = new Totals(notices).removeFrom(given);
    Columns columns = columns(targets, spec);
    Series series = spec.isOrdered() ? new Ordering(spec, notices).toFit(table, columns) : null;
    Table rows =
        series == null
            ? Target.rowsWith(table, targets, notices)
            : series.table().select(series.known());
    return of(rows, series, null, weighty(rows, spec), targets, spec, notices);
  }

  static TrainingSet of(
      Scattered.Surveyed table, List<String> targets, Spec spec, Consumer<String> notices) {
    requireWeight(table.sample(), table.whole().total(), spec);
    return of(
        table.sample(),
        null,
        table.whole(),
        IntStream.range(0, table.sample().rows()).toArray(),
        targets,
        spec,
        notices);
  }

  /** Learns from the {@code kept} of some rows. */
  private static TrainingSet of(
      Table all,
      @Nullable Series steps,
      @Nullable Scattered whole,
      int[] kept,
      List<String> targets,
      Spec spec,
      Consumer<String> notices) {
    Table rows = all.select(kept);
    Series series = steps == null ? null : steps.keeping(kept);
    RowWeights weights =
        series != null && spec.isWhole()
            ? RowWeights.ofWhole(series.sequences().groups())
            : RowWeights.read(rows, spec.find(Option.WEIGHTS));
    Groups groups =
        spec.has(Option.GROUP) ? Groups.read(rows, spec.get(Option.GROUP), "group") : null;
    Columns columns = columns(targets, spec);
    Encoding encoding =
        (series == null ? columns : columns.inTime(series.lags(), rows, notices))
            .learn(rows, whole == null ? rows.rows() : whole.rows(), weights, notices);
    if (whole == null) {
      return new TrainingSet(
          rows, encoding, encoding.encode(rows, notices), weights, groups, series, null);
    }
    Encoding exact = whole.calibrate(encoding, rows, weights);
    return new TrainingSet(
        rows, exact, exact.encode(rows, notice -> {}), weights, groups, series, whole);
  }

  /** Some of the rows of a plain table, encoded as they were. */
  TrainingSet select(int[] rows) {
    return new TrainingSet(
        table.select(rows), encoding, matrix.select(rows), weights, groups, series, null);
  }

  /** Learned again without some of the rows. */
  TrainingSet without(Set<Integer> rows, Spec spec) {
    Scattered rest =
        whole == null
            ? null
            : whole.without(table.select(rows.stream().mapToInt(row -> row).toArray()));
    return of(
        table,
        series,
        rest,
        IntStream.range(0, table.rows()).filter(row -> !rows.contains(row)).toArray(),
        encoding.targetColumns(),
        spec,
        notice -> {});
  }

  /** One column, or if the table has none of that name, several with commas between. */
  static List<String> targets(Table table, String target) {
    return table.has(target)
        ? List.of(table.resolve(target))
        : Arrays.stream(target.split(",", -1))
            .map(String::strip)
            .map(table::resolve)
            .distinct()
            .toList();
  }

  /** The rows that have some weight. */
  static int[] weighty(Table rows, Spec spec) {
    RowWeights weights = RowWeights.read(rows, spec.find(Option.WEIGHTS));
    requireWeight(rows, weights.total(rows.rows()), spec);
    return weights.positive(rows.rows());
  }

  private static void requireWeight(Table rows, double total, Spec spec) {
    if (spec.has(Option.WEIGHTS) && total < 2) {
      throw new InputException(
          "%s, column %s: a weight is a number of rows, and these sum to under 2; multiply them by the number of rows"
              .formatted(rows.source(), InputException.quote(spec.get(Option.WEIGHTS))));
    }
  }

  static Columns columns(List<String> targets, Spec spec) {
    Target.Kind kind =
        !spec.has(Option.FAMILY)
            ? spec.isWhole() ? Target.Kind.CLASSES : Target.Kind.AUTO
            : switch (spec.get(Option.FAMILY)) {
              case GAUSSIAN, STUDENT_T, LOG_NORMAL -> Target.Kind.NUMBERS;
              case POISSON -> Target.Kind.COUNTS;
              case BERNOULLI, CATEGORICAL -> Target.Kind.CLASSES;
            };
    List<String> ignored = new ArrayList<>(spec.getOr(Option.IGNORE, List.of()));
    for (Option<String> role : Option.ROLES) {
      String column = spec.find(role);
      if (column != null && targets.contains(column)) {
        throw new InputException(
            "the target " + InputException.quote(column) + " cannot also be " + role);
      }
      boolean named =
          Stream.of(Option.FEATURES, Option.GATE_FEATURES)
              .anyMatch(list -> column != null && spec.getOr(list, List.of()).contains(column));
      if (column != null && !named) {
        ignored.add(column);
      }
    }
    return new Columns(
        targets,
        kind,
        spec.find(Option.FEATURES),
        spec.find(Option.GATE_FEATURES),
        ignored,
        spec.getOr(Option.CATEGORICAL, List.of()),
        spec.getOr(Option.POLY, 1),
        spec.getOr(Option.LABEL_CASE, LetterCase.AUTO));
  }

  /** The rows to fit to: for a model that reads them in order, every step with its clock. */
  Rows upload(Spec spec, NDManager manager, DataType type) {
    return series == null || !spec.readsInOrder()
        ? matrix.upload(manager, type)
        : Clock.calmed(
            Clock.addTo(series.encode(encoding, notice -> {}).upload(manager, type), series));
  }

  /** Of those rows, as a sweep reads them. */
  Observations observations(Spec spec, Rows rows) {
    if (series == null || groups != null) {
      return Observations.of(rows, weights, groups);
    }
    return spec.isWhole()
        ? Observations.of(rows, weights, series.sequences().groups())
        : Observations.inTime(
            rows, spec.hasMemory() ? series.weights() : weights, timeline(spec, series));
  }

  /** The validation rows among those, and the rest; or the same of whole sequences. */
  Split split(Spec spec) {
    double share = spec.getOr(Option.VALIDATION, 0.0);
    if (series != null && spec.isSeries()) {
      return timeline(spec, series).latest(share);
    }
    long seed = spec.get(Option.SEED);
    return series == null && share > 0
        ? createSplitter(_ -> {}).split(share, seed)
        : Split.of(
            encoding.target(),
            series == null ? matrix.targets() : classesOfSequences(),
            share,
            seed);
  }

  /** For the rows of a plain table. {@code notices} hears which of them it keeps together. */
  Splitter createSplitter(Consumer<String> notices) {
    return Splitter.of(table, encoding, matrix, groups, notices);
  }

  /** The same rows, each of which chooses its own expert. */
  TrainingSet withoutGroups() {
    return new TrainingSet(table, encoding, matrix, weights, null, series, whole);
  }

  /** The rows that hold one of a column's handful of far outliers. */
  Set<Integer> findOutlierRows() {
    return Outliers.handfuls(table, encoding, weights, knownExtremes(), _ -> {});
  }

  /** How each column that a fit reads is written. */
  Map<String, Notation> findNotations(Spec spec) {
    List<String> columns = new ArrayList<>(encoding.columns());
    columns.addAll(encoding.targetColumns());
    Option.ROLES.stream().filter(spec::has).map(spec::get).forEach(columns::add);
    return table.findNotations(columns);
  }

  double[] classesOfSequences() {
    return encoding
        .target()
        .encode(table.select(Objects.requireNonNull(series).sequences().firsts()));
  }

  private static Timeline timeline(Spec spec, Series series) {
    return spec.hasMemory()
        ? series.timeline()
        : series.timeline().select(series.known()).unchained();
  }

  /** The same rows under another encoding. */
  TrainingSet encodedAs(Encoding other) {
    return other.equals(encoding)
        ? this
        : new TrainingSet(
            table, other, other.encode(table, notice -> {}), weights, groups, series, whole);
  }

  /** The sum of the rows' weights. */
  double total() {
    return whole == null ? weights.total(matrix.rows()) : whole.total();
  }

  /** How many of each column's highest and lowest values are sure to be here. */
  int knownExtremes() {
    return whole == null || whole.rows() == table.rows() ? Integer.MAX_VALUE : whole.extremes() - 1;
  }

  /** The rows, wherever they are. */
  int count() {
    return whole == null ? matrix.rows() : whole.rows();
  }

  /**
   * One array, summed over the rows wherever they are. {@code rows} are the ones here, uploaded.
   */
  NDArray sum(Rows rows, NDList operands, Blocks.Reducer reducer) {
    if (whole == null) {
      return reducer.apply(rows, weights, operands).get(0);
    }
    List<NDArray> like = reducer.apply(rows.slice(0, 1), weights.select(new int[1]), operands);
    return Blocks.of(whole, encoding, rows.targets().getDataType())
        .sum(like, operands, reducer)
        .get(0);
  }

  /** Whether one linear expert could fit the rows exactly, or all but one. */
  boolean hasMoreTermsThanRows() {
    return encoding.expertInputs().size() + 1 >= matrix.rows();
  }
}
