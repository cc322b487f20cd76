package dev.synod;

import dev.synod.data.Batches;
import dev.synod.data.Calibration;
import dev.synod.data.Encoding;
import dev.synod.data.Notices;
import dev.synod.data.RowWeights;
import dev.synod.data.Table;
import dev.synod.data.Target;
import dev.synod.data.Witnesses;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The training rows of a table that is on other machines, before they are encoded.
 *
 * @param batches of the rows that have their targets and some weight
 * @param weightColumn null if every row counts once
 * @param total the rows' weight
 * @param extremes at each end of each column, that its sample was given
 */
record Scattered(
    Partitions<Table> batches,
    @Nullable String weightColumn,
    int rows,
    double total,
    int extremes) {
  /** The rows, and a sample of them that has their {@link Witnesses}. */
  record Surveyed(Scattered whole, Table sample) {}

  private record Survey(Sums size, @Nullable Witnesses witnesses, Notices notices)
      implements Serializable {
    Survey merge(Survey other) {
      notices.add(other.notices);
      return new Survey(
          size.plus(other.size),
          witnesses == null
              ? other.witnesses
              : other.witnesses == null ? witnesses : witnesses.merge(other.witnesses),
          notices);
    }
  }

  /** Reads the table twice. Its rows must have different numbers. */
  static Surveyed survey(
      Partitions<Table> table,
      String source,
      List<String> targets,
      Spec spec,
      int sampleRows,
      Consumer<String> notices) {
    String weights = spec.find(Option.WEIGHTS);
    List<String> labelled =
        Stream.concat(targets.stream(), spec.getOr(Option.CATEGORICAL, List.of()).stream())
            .toList();
    int extremes = Math.max(Witnesses.FEW, sampleRows / 400); // too few to move a quantile
    Survey survey =
        table.reduce(
            (local, batch) -> {
              Notices own = new Notices();
              Table rows = usable(batch, targets, weights, own);
              return rows == null
                  ? new Survey(Sums.of(0, 0), null, own)
                  : new Survey(
                      Sums.of(rows.rows(), RowWeights.read(rows, weights).total(rows.rows())),
                      Witnesses.of(rows, labelled, extremes),
                      own);
            },
            Survey::merge);
    if (survey == null || survey.witnesses == null) {
      throw Target.none(source, targets);
    }
    survey.notices.tell(notices);
    Scattered whole =
        new Scattered(
            table.map((local, batch) -> usable(batch, targets, weights, notice -> {})),
            weights,
            (int) survey.size.values()[0],
            survey.size.values()[1],
            extremes);
    return new Surveyed(
        whole,
        whole.sample(
            survey.witnesses.rows(), (double) sampleRows / whole.rows, spec.get(Option.SEED)));
  }

  /** Without some of its rows. */
  Scattered without(Table dropped) {
    Table unwanted = Batches.join(List.of(dropped));
    return new Scattered(
        batches.map((local, batch) -> orNull(Batches.without(batch, unwanted))),
        weightColumn,
        rows - dropped.rows(),
        total - RowWeights.read(dropped, weightColumn).total(dropped.rows()),
        extremes);
  }

  /** What was learned from a sample, corrected by one pass over every row. */
  Encoding calibrate(Encoding draft, Table sample, RowWeights weights) {
    if (sample.rows() == rows) {
      return draft;
    }
    String column = weightColumn;
    Sums sums =
        batches.reduce(
            (local, batch) ->
                Sums.of(Calibration.sums(draft, batch, RowWeights.read(batch, column))),
            Sums::plus);
    return Calibration.apply(draft, Objects.requireNonNull(sums).values(), sample, weights);
  }

  private Table sample(int[] witnesses, double share, long seed) {
    TreeMap<Integer, Table> found =
        batches.reduce(
            (local, batch) -> {
              // By each row's number, so that the same rows are chosen however the table is cut.
              int[] chosen =
                  IntStream.range(0, batch.rows())
                      .filter(row ->
                          Arrays.binarySearch(witnesses, batch.numberOf(row)) >= 0
                              || new SplittableRandom((seed << 32) + batch.numberOf(row))
                                      .nextDouble()
                                  < share)
                      .toArray();
              return chosen.length == 0
                  ? null
                  : new TreeMap<>(
                      Map.of(batch.numberOf(0), Batches.join(List.of(batch.select(chosen)))));
            },
            Scattered::union);
    return Batches.join(List.copyOf(Objects.requireNonNull(found).values()));
  }

  /** Collects what batches answer, by the numbers of their first rows. */
  @SuppressWarnings("NonApiType") // it must be serializable
  static <V> TreeMap<Integer, V> union(TreeMap<Integer, V> some, TreeMap<Integer, V> more) {
    some.putAll(more);
    return some;
  }

  private static @Nullable Table usable(
      Table batch, List<String> targets, @Nullable String weights, Consumer<String> notices) {
    Table rows = Target.anyRowsWith(batch, targets, notices);
    return orNull(
        weights == null ? rows : rows.select(RowWeights.read(rows, weights).positive(rows.rows())));
  }

  private static @Nullable Table orNull(Table rows) {
    return rows.rows() == 0 ? null : rows;
  }
}
