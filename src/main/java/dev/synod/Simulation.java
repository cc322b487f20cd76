package dev.synod;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import dev.synod.data.Encoding;
import dev.synod.data.InputException;
import dev.synod.data.Matrix;
import dev.synod.data.Rows;
import dev.synod.data.Sequences;
import dev.synod.data.Series;
import dev.synod.data.Split;
import dev.synod.data.Table;
import dev.synod.model.Paths;
import dev.synod.model.Predictive;
import dev.synod.model.Predictor;
import dev.synod.model.Serial;
import dev.synod.tensor.Host;
import dev.synod.tensor.Memory;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Randomness;
import dev.synod.tensor.Scope;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Forecasts by simulating paths, whose drawn targets become their lags. A step's distribution is
 * the mixture of the paths' own predictions, so the first step's is exact and later ones' are
 * smooth.
 */
final class Simulation implements Outlook {
  private static final int MOST_PATHS = 1_000_000;
  private static final int MOST_ROWS = 10_000_000; // of a forecast
  private static final long VALUES_TOGETHER = 1 << 18;

  private final FittedModel model;
  private final Encoding encoding;
  private final Series series;
  private final Query past;
  private final int[] origins; // each sequence's last step with a target
  private final int steps;
  private final int count;
  private final long seed;
  private final boolean blind; // no later step reads a target, so one path that draws none is exact

  /** One step of some sequences' paths. {@code places} are its rows in the forecast. */
  @FunctionalInterface
  private interface Question {
    NDArray ask(Predictor predictor, Paths paths, NDArray x, Predictive own, int[] places);
  }

  private Simulation(
      FittedModel model, Table table, int steps, int count, long seed, Consumer<String> notices) {
    this.model = model;
    this.steps = steps;
    blind = model.hasStates() && model.spec().getOr(Option.LAGS, 0) == 0;
    this.count = blind ? 1 : count;
    this.seed = seed;
    encoding = model.encoding();
    model.targets().forEach(table::require);
    series = new Ordering(model.spec(), notices).steps(table, encoding.targets());
    if ((long) steps * series.sequences().count() > MOST_ROWS) {
      throw new InputException(
          "a forecast holds at most " + MOST_ROWS + " steps, over all its sequences");
    }
    origins =
        series
            .sequences()
            .indices()
            .map(new Origins(series, model.targets(), inputs(), steps)::of)
            .toArray();
    int[] ahead =
        Arrays.stream(origins)
            .flatMap(
                origin -> IntStream.rangeClosed(origin, origin + (inputs().isEmpty() ? 0 : steps)))
            .toArray();
    encoding.only(inputs()).noteFarValues(series.table().select(ahead), notices);
    List<double[][]> latest = earlier(origins);
    encoding
        .only(series.lags().names())
        .noteFarValues(series.lags().replace(series.table().select(origins), latest), notices);
    past = Query.of(model.spec(), series, series.encode(encoding, notices), origins);
  }

  /** See {@link FittedModel#forecast(Table, int, int, long)}. */
  static Forecast of(
      FittedModel model, Table table, int steps, int paths, long seed, Consumer<String> notices) {
    if (!model.spec().isSeries()) {
      throw new InputException(
          "only a model with --lags, or --gate markov or recurrent, can forecast; this one can predict");
    }
    if (steps < 1 || steps > Forecast.MOST_STEPS) {
      throw new InputException(
          "--steps must be from 1 to " + Forecast.MOST_STEPS + ", not " + steps);
    }
    if (paths < 1 || paths > MOST_PATHS) {
      throw new InputException("--paths must be from 1 to " + MOST_PATHS + ", not " + paths);
    }
    Simulation simulation = new Simulation(model, table, steps, paths, seed, notices);
    Sequences sequences = simulation.series.sequences();
    return new Forecast(
        sequences.indices().mapToObj(sequences::name).toList(),
        steps,
        new Predictions(model, simulation));
  }

  @Override
  public int rows() {
    return origins.length * steps;
  }

  @Override
  public double[] ask(
      double @Nullable [] values, BiFunction<Predictive, NDArray, NDArray> question) {
    return run((predictor, paths, x, own, places) ->
        question.apply(
            paths.pooled(own),
            Host.upload(
                x.getManager(),
                Arrays.stream(places)
                    .mapToDouble(place -> values == null ? 0 : values[place])
                    .toArray(),
                1,
                1,
                places.length)));
  }

  @Override
  public double[] expertWeights() {
    return run((predictor, paths, x, own, places) -> paths.mean(predictor.expertWeights(x)));
  }

  private double[] run(Question question) {
    double[][] byRow = new double[rows()][];
    model.compute((predictor, manager) -> {
      Serial serial = Serial.of(predictor);
      NDArray memories =
          serial == null
              ? null
              : Scope.array(() ->
                  Ops.take(serial.memory(past.steps(manager)), 2, Host.indices(manager, origins)));
      int together = (int) Math.max(1, VALUES_TOGETHER / count / predictor.valuesPerRow());
      for (int first = 0; first < origins.length; first += together) {
        int[] some = IntStream.range(first, Math.min(origins.length, first + together)).toArray();
        Scope.run(() -> new Walk(predictor, manager, some, memories).run(question, byRow));
      }
      return byRow;
    });
    double[] answers = new double[byRow.length * byRow[0].length];
    Arrays.setAll(answers, i -> byRow[i % byRow.length][i / byRow.length]);
    return answers;
  }

  /** The lags of the step after each of these. */
  private List<double[][]> earlier(int[] last) {
    return IntStream.range(0, series.lags().count())
        .mapToObj(
            back -> series.table().select(Arrays.stream(last).map(step -> step - back).toArray()))
        .map(rows ->
            encoding.targets().stream().map(target -> target.encode(rows)).toArray(double[][]::new))
        .toList();
  }

  private List<String> inputs() {
    List<String> lags = series.lags().names();
    return model.features().stream().filter(column -> !lags.contains(column)).toList();
  }

  /** The paths of some sequences, as they go. */
  private final class Walk {
    private final Predictor predictor;
    private final @Nullable Serial serial;
    private final NDManager manager;
    private final int[] sequences;
    private final Paths paths;
    private final int[] owners; // each row's sequence
    private final List<double[][]> earlier = new ArrayList<>();
    private final @Nullable NDArray memory;
    private final @Nullable NDArray corrections; // [targets, terms, rows]; see LagPosterior

    Walk(Predictor predictor, NDManager manager, int[] sequences, @Nullable NDArray memories) {
      this.predictor = predictor;
      this.manager = manager;
      this.sequences = sequences;
      serial = Serial.of(predictor);
      paths = Paths.of(predictor, count, sequences.length);
      Memory.require(
          manager.getDevice(),
          64.0 * paths.rows() * (predictor.valuesPerRow() + series.lags().count()),
          "this forecast",
          "ask for fewer --paths");
      owners =
          IntStream.range(0, paths.rows()).map(row -> sequences[row % sequences.length]).toArray();
      memory = memories == null ? null : Ops.take(memories, 2, Host.indices(manager, owners));
      corrections = assignCorrections();
      earlier.addAll(earlier(Arrays.stream(owners).map(sequence -> origins[sequence]).toArray()));
    }

    /** A path keeps one draw at every step. */
    private @Nullable NDArray assignCorrections() {
      double[] stored =
          model.getCard().lagCorrections().stream().mapToDouble(Double::doubleValue).toArray();
      if (stored.length == 0) {
        return null;
      }
      int[] order = Split.shuffled(LagPosterior.DRAW_COUNT, seed);
      int[] draws =
          IntStream.range(0, paths.rows())
              .map(row -> order[row / sequences.length % order.length])
              .toArray();
      NDArray all =
          Host.upload(
              manager,
              stored,
              order.length,
              encoding.targets().size(),
              encoding.expertInputs().size());
      return Ops.take(all, 0, Host.indices(manager, draws)).transpose(1, 2, 0);
    }

    void run(Question question, double[][] byRow) {
      for (int step = 0; step < steps; step++) {
        int ahead = step;
        Scope.run(() -> advance(ahead, question, byRow));
      }
    }

    private void advance(int step, Question question, double[][] byRow) {
      NDArray terms = encode(step).upload(manager, DataType.FLOAT64).terms();
      NDArray x = serial == null || memory == null ? terms : serial.following(terms, memory);
      Predictive own = paths.own(predictor.predict(x));
      int[] places = Arrays.stream(sequences).map(sequence -> sequence * steps + step).toArray();
      double[][] answers =
          Predictions.byRow(
              Host.doubles(question.ask(predictor, paths, x, own, places)), places.length);
      IntStream.range(0, places.length).forEach(i -> byRow[places[i]] = answers[i]);
      NDArray drawn = paths.draw(own, new Randomness(seed).fork(sequences[0]).fork(step));
      if (serial != null && memory != null) {
        Ops.assign(
            memory,
            blind
                ? predictor.expertWeights(x).expandDims(0)
                : serial.remember(new Rows(terms, drawn), memory));
      }
      NDArray lagged =
          corrections == null
              ? drawn
              : drawn.add(
                  Ops.sum(corrections.mul(Ops.narrow(terms, 1, 0, corrections.size(1))), 1)
                      .expandDims(0));
      earlier.add(
          0,
          IntStream.range(0, encoding.targets().size())
              .mapToObj(i -> Host.doubles(Ops.narrow(lagged, 1, i, 1)))
              .toArray(double[][]::new));
      earlier.remove(earlier.size() - 1);
    }

    private Matrix encode(int step) {
      try {
        return encoding.encodeFeatures(
            series.lags().replace(at(inputs().isEmpty() ? 0 : step + 1), earlier), notice -> {});
      } catch (InputException e) { // the table's own cells have been encoded before
        throw new InputException(
            "some paths of the forecast grow without bound by step "
                + (step + 1)
                + "; ask for fewer --steps, or fit a model with no --poly and fewer experts",
            e);
      }
    }

    /** For each path, the row so many steps after its origin. */
    private Table at(int offset) {
      return series
          .table()
          .select(Arrays.stream(owners).map(sequence -> origins[sequence] + offset).toArray());
    }
  }
}
