package dev.synod;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import dev.synod.data.Clock;
import dev.synod.data.Encoding;
import dev.synod.data.InputException;
import dev.synod.data.Matrix;
import dev.synod.data.RowWeights;
import dev.synod.data.Rows;
import dev.synod.data.Sequences;
import dev.synod.data.Series;
import dev.synod.data.Table;
import dev.synod.data.Target;
import dev.synod.data.UnknownInputs;
import dev.synod.model.Predictive;
import dev.synod.model.Predictor;
import dev.synod.tensor.Host;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A table as a fitted model reads it.
 *
 * @param table a row for each that is computed
 * @param matrix those rows, or every step that they depend on
 * @param clocked those steps, if the model reads them in order
 * @param picks the rows to compute, of those that the model makes of the matrix; null for all
 * @param places for each row that was given, the computed one that answers for it, or -1; null if
 *     they are the same
 */
@SuppressWarnings("ArrayRecordComponent")
record Query(
    Table table,
    Matrix matrix,
    @Nullable Series clocked,
    int @Nullable [] picks,
    int @Nullable [] places) {
  /** Every row, but those whose lags are not all there. */
  static Query toPredict(Spec spec, Encoding encoding, Table table, Consumer<String> notices) {
    if (!spec.isOrdered()) {
      Matrix rows = encoding.encodeFeatures(table, notices);
      encoding.noteFarValues(table, notices);
      return new Query(table, rows, null, null, null);
    }
    Series series = new Ordering(spec, notices).steps(table, encoding.targets());
    Matrix steps =
        spec.hasMemory()
            ? series.encode(encoding, notices)
            : encoding.encodeFeatures(series.table(), notices);
    encoding.noteFarValues(series.table(), notices);
    int[] ready = IntStream.range(0, steps.rows()).filter(step -> series.ready()[step]).toArray();
    if (ready.length == 0) {
      throw new InputException(
          "%s: no row has the %d earlier values of %s that the model reads"
              .formatted(
                  table.source(),
                  series.lags().count(),
                  InputException.quote(encoding.target().column())));
    }
    if (ready.length < steps.rows()) {
      notices.accept(
          "%s: no prediction for %d of the rows, which lack the %d earlier values that the model reads; to look further ahead, forecast"
              .formatted(table.source(), steps.rows() - ready.length, series.lags().count()));
    }
    return of(spec, series, steps, ready);
  }

  /** The rows, or sequences, that have their targets. Places are given only for a series. */
  static Query toScore(Spec spec, Encoding encoding, Table table, Consumer<String> notices) {
    if (!spec.isOrdered()) {
      Table rows = selectScored(spec, encoding, table, notices);
      if (rows.rows() == 0) {
        throw Target.none(table.source(), encoding.targetColumns());
      }
      return new Query(rows, encoding.encode(rows, notices), null, null, null);
    }
    Series series = new Ordering(spec, notices).known(table, encoding.targets());
    return of(spec, series, series.encode(encoding, notices), series.known());
  }

  /** The rows of a plain table that have their targets and some weight. */
  static Table selectScored(Spec spec, Encoding encoding, Table table, Consumer<String> notices) {
    Table rows =
        Target.anyRowsWith(table, encoding.targetColumns(), encoding.target().isNumber(), notices);
    RowWeights weights = RowWeights.read(rows, Scoring.findRole(spec, Option.WEIGHTS, rows));
    return weights.areEqual() ? rows : rows.select(weights.positive(rows.rows()));
  }

  /** Of some of a series' steps. */
  static Query of(Spec spec, Series series, Matrix steps, int[] wanted) {
    Sequences sequences = series.sequences();
    int[] sequenceOf = sequences.ofStep();
    int[] places = new int[steps.rows()];
    Arrays.fill(places, -1);
    for (int i = 0; i < wanted.length; i++) {
      places[sequences.sources()[wanted[i]]] = spec.isWhole() ? sequenceOf[wanted[i]] : i;
    }
    return new Query(
        series.table().select(spec.isWhole() ? sequences.firsts() : wanted),
        steps,
        spec.readsInOrder() ? series : null,
        spec.isWhole() ? null : wanted,
        places);
  }

  /** The rows that were given. */
  int rows() {
    return places == null ? table.rows() : places.length;
  }

  /** The whole matrix, with any clock. */
  Rows steps(NDManager manager) {
    Rows steps = matrix.upload(manager, DataType.FLOAT64);
    return clocked == null ? steps : Clock.addTo(steps, clocked);
  }

  /** The rows to compute. */
  Rows upload(Predictor predictor, NDManager manager) {
    Rows all = predictor.inContext(steps(manager));
    return picks == null ? all : all.take(Host.indices(manager, picks));
  }

  /** Puts a question to the uploaded {@code rows}; see {@link Marginalization#ask}. */
  double[] ask(
      Card card,
      Predictor predictor,
      Rows rows,
      BiFunction<Predictive, NDArray, NDArray> question) {
    // A whole sequence has one prediction, which no single row's copies could give.
    Encoding encoding = card.spec().isWhole() ? card.encoding().only(List.of()) : card.encoding();
    UnknownInputs unknown = new UnknownInputs(encoding, card.inputs(), table);
    return new Marginalization(predictor, unknown, encoding.target().logCount() != null)
        .ask(rows, question);
  }

  /** Takes one value for each row that was given to one for each that is computed. */
  double[] gather(double[] values) {
    if (places == null) {
      return values;
    }
    double[] gathered = new double[table.rows()];
    IntStream.range(0, places.length)
        .filter(row -> places[row] >= 0)
        .forEach(row -> gathered[places[row]] = values[row]);
    return gathered;
  }

  /**
   * The other way, for answers whose last axis is the rows. A row that is not computed gets NaN.
   */
  double[] spread(double[] answers) {
    if (places == null) {
      return answers;
    }
    double[] spread = new double[answers.length / table.rows() * places.length];
    Arrays.setAll(
        spread,
        i ->
            places[i % places.length] < 0
                ? Double.NaN
                : answers[i / places.length * table.rows() + places[i % places.length]]);
    return spread;
  }
}
