package dev.synod.data;

import static dev.synod.data.InputException.quote;

import java.util.Arrays;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * Steps with their lags. Every row of the file stays a step, so a gap never shifts a lag.
 *
 * @param ready whether each step has all of its lags, and so can be predicted
 * @param known the steps that are ready and have their targets: those that are fitted or scored
 */
@SuppressWarnings("ArrayRecordComponent")
public record Series(Sequences sequences, Lags lags, boolean[] ready, int[] known) {
  private static final int SHORT = 20; // steps
  private static final double GOLDEN_RATIO = 0.618_034;

  /**
   * A table without the targets' columns is one in which all are missing, unless there are lags.
   */
  public static Series of(Sequences sequences, Lags lags) {
    Table table = sequences.table();
    if ((double) table.rows() * lags.names().size() > Matrix.MOST_VALUES) {
      throw new InputException(
          "%s: %d rows of %d lags are more than the limit of %d values"
              .formatted(table.source(), table.rows(), lags.names().size(), Matrix.MOST_VALUES));
    }
    boolean[] present = new boolean[table.rows()];
    Arrays.fill(present, true);
    for (Target target : lags.targets()) {
      boolean absent = lags.count() == 0 && !table.has(target.column());
      for (int step = 0; step < present.length; step++) {
        present[step] &= !absent && !table.isMissing(target.column(), step);
      }
    }
    boolean[] ready = new boolean[present.length];
    for (int i = 0; i < sequences.count(); i++) {
      int run = 0;
      for (int step = sequences.starts()[i]; step < sequences.starts()[i + 1]; step++) {
        ready[step] = run >= lags.count();
        run = present[step] ? run + 1 : 0;
      }
    }
    int[] known =
        IntStream.range(0, present.length).filter(step -> ready[step] && present[step]).toArray();
    if (lags.count() == 0) {
      return new Series(sequences, lags, ready, known);
    }
    if (IntStream.range(0, present.length).noneMatch(step -> present[step])) {
      throw new InputException(
          "%s, column %s: no row has a value, and the model reads its earlier ones"
              .formatted(table.source(), quote(lags.targets().get(0).column())));
    }
    return new Series(sequences.with(lags.addTo(sequences, present)), lags, ready, known);
  }

  /** A row for each step. */
  public Table table() {
    return sequences.table();
  }

  /**
   * Tells of the steps that cannot be fitted or scored, but for each sequence's first lags. Fails
   * if that is all.
   */
  public void noteGaps(Consumer<String> notices) {
    Table table = table();
    String target = lags.targets().get(0).column();
    table.require(target);
    if (known.length == 0) {
      throw new InputException(
          "%s, column %s: no row has a value%s"
              .formatted(
                  table.source(),
                  quote(target),
                  lags.count() == 0
                      ? ""
                      : " and the " + lags.count() + " before it that --lags needs"));
    }
    int[] brief = sequences.indices().filter(i -> sequences.length(i) <= lags.count()).toArray();
    if (brief.length > 0) {
      notices.accept(
          "%s: %s%s is left out: --lags %d needs more rows than its %d"
              .formatted(
                  table.source(),
                  sequences.describe(brief[0]),
                  Notices.oneOf(brief.length),
                  lags.count(),
                  sequences.length(brief[0])));
    }
    int lost =
        sequences.indices().map(i -> Math.max(0, sequences.length(i) - lags.count())).sum()
            - known.length;
    for (int step = 0; lost > 0 && step < table.rows(); step++) {
      for (Target each : lags.targets()) {
        if (table.isMissing(each.column(), step)) {
          notices.accept(
              "%s: there is no value; in all, %d row%s left out for want of a target%s"
                  .formatted(
                      table.locate(step, each.column()),
                      lost,
                      lost == 1 ? " is" : "s are",
                      lags.count() == 0 ? "" : " or a lag"));
          return;
        }
      }
    }
  }

  /** The places among the {@link #known} steps of those that have this one's target as a lag. */
  public IntStream lagging(int place) {
    int found = Arrays.binarySearch(sequences.starts(), known[place]);
    int end =
        Math.min(
            sequences.starts()[found < 0 ? -found - 1 : found + 1],
            known[place] + 1 + lags.count());
    return IntStream.range(place + 1, known.length).takeWhile(later -> known[later] < end);
  }

  /** With only some of the {@link #known} steps, by their places among those. */
  public Series keeping(int[] places) {
    return new Series(
        sequences, lags, ready, Arrays.stream(places).map(place -> known[place]).toArray());
  }

  /** Every step. The target of one that is not known is 0. */
  public Matrix encode(Encoding encoding, Consumer<String> notices) {
    int steps = ready.length;
    double[] targets = new double[steps * encoding.targets().size()];
    for (int i = 0; known.length > 0 && i < encoding.targets().size(); i++) {
      double[] values = encoding.targets().get(i).encode(table().select(known));
      for (int place = 0; place < known.length; place++) {
        targets[i * steps + known[place]] = values[place];
      }
    }
    return encoding.encodeFeatures(table(), notices).withTargets(targets);
  }

  /** 1 for each known step, and 0 for the others. */
  double[] marks() {
    double[] marks = new double[ready.length];
    Arrays.stream(known).forEach(step -> marks[step] = 1);
    return marks;
  }

  /** Of every step, as one chain for each sequence. */
  public Timeline timeline() {
    double[] marks = marks();
    int[] ticks = new int[ready.length];
    double[] progress = new double[ready.length];
    for (int i = 0; i < sequences.count(); i++) {
      double total = Math.max(1, sequences.steps(i).mapToDouble(step -> marks[step]).sum());
      // Short sequences are cut at different places, or some shares would hold out none of their
      // steps.
      double seen = total < SHORT ? i * GOLDEN_RATIO % 1 : 0;
      for (int step = sequences.starts()[i]; step < sequences.starts()[i + 1]; step++) {
        ticks[step] = step + i + 2;
        progress[step] = (seen < total ? seen : seen - 1) / total;
        seen += marks[step];
      }
    }
    return new Timeline(ticks, progress);
  }

  /** Each step counts once if it is known, and otherwise not at all. */
  public RowWeights weights() {
    return known.length == ready.length ? RowWeights.EQUAL : new RowWeights(marks());
  }
}
