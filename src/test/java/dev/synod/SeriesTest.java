package dev.synod;

import static dev.synod.Fixtures.SYNOD;
import static dev.synod.Fixtures.spec;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import dev.synod.data.Generated;
import dev.synod.data.InputException;
import dev.synod.data.Split;
import dev.synod.data.Table;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** How tables become steps and lags. */
class SeriesTest {
  private static final double GAP = Double.NaN;
  private static final String PANEL =
      "features=none lags=1 sequence=s gate=markov experts=2 restarts=2";

  private final List<String> notices = new ArrayList<>();
  private final Synod synod = SYNOD.withListener(notices::add);

  /** Three sequences of 60 steps. */
  private static Table panel() {
    return Table.builder("panel")
        .text("s", IntStream.range(0, 180).mapToObj(row -> "s" + row / 60).toArray(String[]::new))
        .text(
            "day",
            IntStream.range(0, 180)
                .mapToObj(row -> LocalDate.of(2024, 1, 1).plusDays(row % 60).toString())
                .toArray(String[]::new))
        .numbers("y", Generated.switching(180, 1).numbers("y"))
        .build();
  }

  @Test
  void lagsNeverCrossASequenceOrAGap() {
    Table table =
        Table.builder("t")
            .text("s", "a", "b", "a", "b", "a", "c", "a", "a", "a", "b")
            .numbers("y", 1, 10, 2, 20, GAP, 99, 4, 5, 6, 30)
            .build();
    TrainingSet data = TrainingSet.of(table, "y", spec("lags=2 sequence=s"), notices::add);
    assertThat(data.table().numbers("y")).containsExactly(6, 30);
    assertThat(data.table().numbers("y.lag1")).containsExactly(5, 20);
    assertThat(data.table().numbers("y.lag2")).containsExactly(4, 10);
    assertThat(notices)
        .containsExactly(
            "t: the rows of sequence 'a' (one of 2) are not together; they are taken in the order of the file, since no --time column was named",
            "t: sequence 'c' is left out: --lags 2 needs more rows than its 1",
            "t, row 5, column 'y': there is no value; in all, 3 rows are left out for want of a target or a lag");
  }

  @Test
  void interleavedAndShuffledRowsGiveTheSameModelAndAnswerInTheirOwnOrder() {
    int[] interleaved = IntStream.range(0, 180).map(row -> row % 3 * 60 + row / 3).toArray();
    try (FittedModel clean = synod.fit(panel(), "y", spec(PANEL));
        FittedModel mixed = synod.fit(panel().select(interleaved), "y", spec(PANEL));
        FittedModel timed =
            synod.fit(panel().select(Split.shuffled(180, 1)), "y", spec(PANEL + " time=day"))) {
      assertThat(mixed.dataHash()).isEqualTo(clean.dataHash());
      assertThat(timed.summary().logLikelihood())
          .isCloseTo(clean.summary().logLikelihood(), within(1e-4));
      int[] order = Split.shuffled(180, 2);
      double[] means = timed.predict(panel()).mean();
      int[] path = timed.states(panel()).path();
      assertThat(means[60]).isNaN();
      assertThat(
              Arrays.stream(timed.predict(panel().select(order)).mean())
                  .map(mean -> Double.isNaN(mean) ? 99 : mean)
                  .toArray())
          .containsExactly(
              Arrays.stream(order).mapToDouble(row -> row % 60 == 0 ? 99 : means[row]).toArray(),
              within(1e-9));
      assertThat(timed.states(panel().select(order)).path())
          .isEqualTo(Arrays.stream(order).map(row -> path[row]).toArray());
    }
  }

  @Test
  void anOutlierAndTheRowThatLagsItBecomeGaps() {
    double[] y = Generated.switching(200, 1).numbers("y");
    y[50] = 1e6;
    try (FittedModel model =
        synod.fit(
            Table.builder("t").numbers("y", y).build(),
            "y",
            spec("lags=1 gate=markov experts=2 restarts=2 outliers=drop"))) {
      assertThat(model.summary().rows()).isEqualTo(197);
      assertThat(model.summary().logLikelihood()).isBetween(-250.0, 0.0);
    }
  }

  @Test
  void validationFoldsAndTestRowsComeAfterWhatIsTrainedOn() {
    Spec spec = spec("features=none lags=1 sequence=s validation=0.25");
    TrainingSet data = TrainingSet.of(panel(), "y", spec, notices::add);
    List<Split> splits = new ArrayList<>(List.of(data.split(spec)));
    try (NDManager manager = Fixtures.manager()) {
      splits.addAll(
          data.observations(spec, data.upload(spec, manager, DataType.FLOAT64)).folds(4, 1));
    }
    assertThat(splits)
        .hasSize(5)
        .allSatisfy(split -> {
          assertThat(Arrays.stream(split.held()).map(row -> row / 59).distinct()).hasSize(3);
          assertThat(Arrays.stream(split.kept()).map(row -> row % 59).max().orElseThrow())
              .isLessThan(Arrays.stream(split.held()).map(row -> row % 59).min().orElseThrow());
        });
    List<Table> parts =
        new Ordering(spec, notices::add)
            .divide(panel(), TrainingSet.columns(List.of("y"), spec), 0.2, 1);
    assertThat(Collections.max(parts.get(0).text("day")))
        .isEqualTo(Collections.min(parts.get(1).text("day"))); // the one lag
    Comparison comparison =
        synod
            .withInspections(false)
            .compare(
                panel(),
                "y",
                spec("features=none lags=1 sequence=s method=em experts=2 restarts=2"));
    assertThat(comparison.models())
        .extracting(Comparison.Entry::name)
        .containsExactly("moe", "moe-markov", "moe-em");
    assertThat(comparison.trainingRows() + comparison.testRows()).isEqualTo(177);
  }

  @Test
  void timesThatCannotBeTrustedAreNamed() {
    Table backwards = panel().select(IntStream.range(0, 60).map(row -> 59 - row).toArray());
    assertThatThrownBy(() -> synod.fit(backwards, "y", spec("lags=1")))
        .hasMessageContaining("column 'day': the times run backwards");
    assertThatThrownBy(() -> synod.fit(panel(), "y", spec("lags=1 time=day")))
        .hasMessageContainingAll("comes twice", "--sequence");
    Table american =
        Table.builder("t").text("day", "1/2/2024", "1/3/2024").numbers("y", 1, 2).build();
    assertThatThrownBy(() -> synod.fit(american, "y", spec("lags=1 time=day")))
        .hasMessageStartingWith(
            "t, row 1, column 'day': '1/2/2024' could have its day or its month first");
    TrainingSet.of(
        panel().select(0, 1, 2, 3, 7, 8, 9),
        "y",
        spec("lags=1 time=day features=none"),
        notices::add);
    assertThat(notices)
        .anyMatch(notice -> notice.startsWith("panel, row 8, column 'day': the time jumps"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "lags=200|no row has a value and the 200 before it",
        "sequence=s|it changes within sequence 's0'",
        "time=day|--time applies only to",
        "gate=markov method=vb|--gate markov needs --method em or adam",
        "gate=markov expert=gp lags=1|needs linear or MLP experts",
        "gate=markov group=s|to keep sequences apart use --sequence",
        "gate=markov experts=65|at most 64 experts",
        "gate=recurrent method=em|needs --method adam",
        "gate=mlp|needs a feature or --lags",
        "expert=hmm|needs --sequence",
        "lags=1 sequence=y|cannot also be --sequence"
      })
  void whatMakesNoSenseIsRefused(String options, String message) {
    assertThatThrownBy(() -> synod.fit(panel(), "y", spec("features=none " + options)))
        .isInstanceOf(InputException.class)
        .hasMessageContaining(message);
  }

  @Test
  void aFarCountLeavesOutTheRowsThatLagItButARunIsARegime() {
    double[] y = new Random(1).ints(300, 3, 12).asDoubleStream().toArray();
    y[50] = 99_999;
    try (FittedModel model =
        synod.fit(
            Table.builder("t").numbers("y", y).build(),
            "y",
            spec("lags=2 family=poisson experts=1 outliers=drop"))) {
      assertThat(model.summary().rows()).isEqualTo(298 - 3);
    }
    double[] run = Fixtures.normal(new Random(1), 300);
    IntStream.range(100, 104).forEach(row -> run[row] += 80);
    try (FittedModel model =
        synod.fit(
            Table.builder("t").numbers("y", run).build(),
            "y",
            spec("gate=markov experts=2 restarts=4 outliers=drop"))) {
      assertThat(model.summary().rows()).isEqualTo(300);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "outliers=drop"})
  void aFarInputDoesNotFlattenTheTransitions(String options) {
    double[] x = Fixtures.normal(new Random(1), 400);
    Random random = new Random(2);
    double[] y =
        Arrays.stream(x)
            .map(input -> (2 * input + random.nextGaussian() > 0 ? 10 : 0) + random.nextGaussian())
            .toArray();
    x[
            Arrays.stream(Split.spread(400, 400))
                .skip(9)
                .filter(row -> y[row] < 5)
                .findFirst()
                .orElseThrow()] =
        99_999;
    try (FittedModel model =
        synod.fit(
            Table.builder("t").numbers("x", x).numbers("y", y).build(),
            "y",
            spec("gate=markov experts=2 restarts=2 " + options))) {
      assertThat(model.summary().coefficients())
          .filteredOn(c -> c.part().equals("gate") && c.term().equals("x"))
          .hasSize(2)
          .allMatch(c -> Math.abs(c.estimate()) > (options.isEmpty() ? 1 : 2));
    }
  }

  @Test
  void shortSequencesStillHoldOutTheirShare() {
    Table table =
        Table.builder("t")
            .numbers(
                "s", IntStream.range(0, 800).mapToDouble(row -> Math.floorDiv(row, 4)).toArray())
            .numbers("y", Fixtures.normal(new Random(1), 800))
            .build();
    Spec spec = spec("lags=1 sequence=s validation=0.1");
    int[] held = TrainingSet.of(table, "y", spec, notices::add).split(spec).held();
    assertThat(held.length).isBetween(55, 65);
    assertThat(Arrays.stream(held).map(row -> row % 3).distinct()).containsExactly(2);
  }
}
