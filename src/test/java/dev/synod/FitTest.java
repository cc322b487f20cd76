package dev.synod;

import static dev.synod.Fixtures.SYNOD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.synod.data.InputException;
import dev.synod.data.Table;
import dev.synod.infer.DivergedException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FitTest {
  private static final Table TRAIN = Fixtures.mixed(600, 1);
  private static final Table TEST = Fixtures.mixed(600, 2);

  /** The least NLL is -0.19 for {@code y}; a line gets about 2.0, 0.69 and 0.85. */
  @ParameterizedTest
  @CsvSource({
    "y, experts=1..3 epochs=100, 0",
    "y, experts=4 top-k=2 epochs=100, 0",
    "y, experts=3 top-k=3 epochs=100, 0",
    "y, experts=2 top-k=1 restarts=4 epochs=100, 0",
    "y, experts=12 top-k=2 load-loss=0.01 epochs=100, 0.2",
    "y, experts=2 combine=blend epochs=100 decay=0.98, 0.1",
    "y, experts=1 hidden=16 epochs=100, 0.2",
    "y, experts=2 validation=0 prior=none epochs=100, 0",
    "side, experts=4 top-k=2 epochs=100, 0.3",
    "side, experts=4 top-k=1 restarts=4 epochs=100, 0.4",
    "side, experts=2 family=categorical restarts=4 epochs=100, 0.3",
    "zone, experts=3 hidden=8 combine=blend epochs=100, 0.3",
    "y, method=sghmc hidden=16 epochs=600, 0.2",
    "side, method=sghmc hidden=16 prior-sd=1 epochs=500, 0.35",
    "zone, method=sghmc hidden=16 prior-sd=1 epochs=500, 0.35",
    "zone, method=sghmc epochs=500, 0.9",
    "y, method=vi hidden=16 epochs=400, 0.4",
    "side, method=vi hidden=16 prior-sd=1 epochs=300, 0.35",
    "zone, method=vi hidden=16 prior-sd=1 epochs=300, 0.35",
    "zone, method=vi epochs=200, 0.9",
    "y, method=exact, 2.1"
  })
  void everyModelLearnsAndSurvivesSaving(
      String target, String options, double worstNll, @TempDir Path folder) {
    Path file = folder.resolve("m.synod");
    try (FittedModel model = SYNOD.fit(TRAIN, target, inputs(options))) {
      assertThat(model.evaluate(TEST).nll()).isLessThan(worstNll);
      assertThat(model.summary().logLikelihood())
          .isCloseTo(Fixtures.computeImputedLogLikelihood(model, TRAIN), within(0.01));
      model.save(file);
      try (FittedModel loaded = SYNOD.load(file)) {
        assertThat(answers(loaded)).isDeepEqualTo(answers(model));
        assertThat(loaded.summary()).isEqualTo(model.summary());
        assertThat(loaded.spec()).isEqualTo(model.spec());
      }
      for (double[] weights : model.predict(TEST).expertWeights()) {
        assertThat(Arrays.stream(weights).sum()).isCloseTo(1, within(1e-6));
      }
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "experts=2,4 top-k=2 epochs=5",
        "method=sghmc batch=64 epochs=10",
        "method=vi hidden=4 epochs=5"
      })
  void theSeedAloneDecidesTheModel(String options) {
    Function<Long, double[][]> fit =
        seed -> {
          try (FittedModel model =
              SYNOD.withThreads(1).fit(TRAIN, "y", inputs(options).seed(seed))) {
            return answers(model);
          }
        };
    double[][] alone = fit.apply(7L);

    CompletableFuture<double[][]> rival = CompletableFuture.supplyAsync(() -> fit.apply(8L));

    assertThat(fit.apply(7L)).isDeepEqualTo(alone);
    assertThat(rival.join()[0]).isNotEqualTo(alone[0]);
  }

  @ParameterizedTest
  @ValueSource(strings = {"experts=1..4", "experts=1..4 validation=0"})
  void twoRegimesGiveTwoExpertsInTheDatasUnits(String options) {
    try (FittedModel model =
        SYNOD.fit(TRAIN, "y", inputs(options).features("a", "group").epochs(150))) {
      Summary summary = model.summary();
      assertThat(summary.experts()).isEqualTo(2);
      assertThat(summary.candidates())
          .extracting(Summary.Candidate::experts)
          .containsExactly(1, 2, 3, 4);
      assertThat(summary.parameters()).isEqualTo(4 + 2 * (4 + 1));
      assertThat(summary.bic())
          .isCloseTo(-2 * summary.logLikelihood() + 14 * Math.log(600), within(1e-9));
      assertThat(estimates(summary, "a")).containsExactly(new double[] {-3, 3}, within(0.1));
      assertThat(estimates(summary, "group=red")).containsExactly(new double[] {1, 1}, within(0.1));
      assertThat(estimates(summary, "(Intercept)"))
          .containsExactly(new double[] {10, 10}, within(0.15));
      summary.expertDetails().forEach(e -> assertThat(e.noiseSd()).isCloseTo(0.2, within(0.04)));
      assertThat(model.evaluate(TEST).coverage90()).isBetween(0.86, 0.94);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"experts=3 epochs=20", "method=exact", "method=vi epochs=20"})
  void theAnswersAgreeWithEachOther(String options) {
    try (FittedModel model = SYNOD.fit(TRAIN, "y", inputs(options))) {
      Predictions predictions = model.predict(TEST);
      Evaluation evaluation = model.evaluate(TEST);
      double[] y = TEST.numbers("y");
      double[] mean = predictions.mean();
      double[] lower = predictions.quantile(0.05);
      double[] upper = predictions.quantile(0.95);

      assertThat(predictions.cdf(lower)).containsOnly(new double[] {0.05}, within(1e-8));
      assertThat(evaluation.nll())
          .isCloseTo(-Arrays.stream(predictions.logDensity(y)).sum() / 600, within(1e-9));
      assertThat(evaluation.rmse())
          .isCloseTo(
              Math.sqrt(
                  IntStream.range(0, 600).mapToDouble(i -> Math.pow(y[i] - mean[i], 2)).sum()
                      / 600),
              within(1e-9));
      assertThat(evaluation.coverage90())
          .isCloseTo(
              IntStream.range(0, 600).filter(i -> lower[i] <= y[i] && y[i] <= upper[i]).count()
                  / 600.0,
              within(1e-9));
      assertThat(model.predict(TEST.select(599)).mean()[0]).isCloseTo(mean[599], within(1e-4));
      assertThat(model.predict(TEST.select()).mean()).isEmpty();
    }
  }

  @Test
  void accuracyCountsTheLabelsThatArePredicted() {
    try (FittedModel model = SYNOD.fit(TRAIN, "zone", inputs("experts=2 epochs=10"))) {
      List<String> predicted = model.predict(TEST).labels();
      List<String> actual = TEST.text("zone");
      long right =
          IntStream.range(0, 600).filter(i -> predicted.get(i).equals(actual.get(i))).count();

      assertThat(model.classes()).containsExactly("lower", "middle", "upper");
      assertThat(model.evaluate(TEST).accuracy()).isCloseTo(right / 600.0, within(1e-9));
    }
  }

  @Test
  void countsGetNoSpikes() {
    Random random = new Random(1);
    double[] counts = IntStream.range(0, 300).mapToDouble(i -> random.nextInt(4)).toArray();
    Table table = Table.builder("counts").numbers("y", counts).build();

    try (FittedModel model = SYNOD.fit(table, "y", Spec.mixture().experts(4).epochs(200))) {
      // A density over whole numbers should not be much above their probabilities.
      assertThat(model.evaluate(table).nll()).isGreaterThan(Math.log(4) - 0.4);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3})
  void moreColumnsThanRowsStillGivesHonestIntervals(int seed) {
    Random random = new Random(seed);
    Table.Builder builder = Table.builder("wide").numbers("y", Fixtures.normal(random, 440));
    IntStream.range(0, 60).forEach(i -> builder.numbers("x" + i, Fixtures.normal(random, 440)));
    Table table = builder.build();

    try (FittedModel model =
        SYNOD.fit(table.select(IntStream.range(0, 40).toArray()), "y", Spec.defaults())) {
      assertThat(model.evaluate(table.select(IntStream.range(40, 440).toArray())).coverage90())
          .isGreaterThan(0.7);
    }
  }

  @Test
  void aCoefficientThatOverflowsIsRefusedByName() {
    Table table =
        Table.builder("t")
            .numbers("x", 1e-300, 3e-300, 2e-300, 5e-300)
            .numbers("y", 1, 2, 4, 3)
            .build();

    assertThatThrownBy(() -> SYNOD.fit(table, "y", Spec.bayesianAverage()))
        .isInstanceOf(InputException.class)
        .hasMessageContaining("'x' overflows");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "gate=two-level experts=64",
        "top-k=2 experts=32,64 load-loss=0.01",
        "top-k=1 gate=two-level experts=64"
      })
  void manyExpertsLearnAndSurviveSaving(String options, @TempDir Path folder) {
    try (FittedModel model =
        SYNOD.fit(
            TRAIN,
            "y",
            Fixtures.spec("features=a,group hidden=32 restarts=1 epochs=60 " + options))) {
      model.save(folder.resolve("m.synod"));
      try (FittedModel loaded = SYNOD.load(folder.resolve("m.synod"))) {
        assertThat(loaded.evaluate(TEST)).isEqualTo(model.evaluate(TEST));
      }
      assertThat(model.evaluate(TEST).rmse()).isLessThan(0.6);
      assertThat(model.summary().expertDetails().stream().mapToDouble(Summary.Expert::share).sum())
          .isCloseTo(1, within(1e-4));
    }
  }

  @Test
  void reachingTheNoiseFloorIsReported() {
    double[] x = Fixtures.normal(new Random(1), 200);
    Table exact = Table.builder("exact").numbers("x", x).numbers("y", x).build();
    List<String> notices = new ArrayList<>();

    SYNOD.withListener(notices::add).fit(exact, "y", Spec.mixture().experts(1)).close();

    assertThat(notices).singleElement().asString().contains("held at its floor");
  }

  @Test
  void aShortVariationalFitSaysSo() {
    List<String> notices = new ArrayList<>();

    SYNOD
        .withListener(notices::add)
        .fit(TRAIN, "y", Fixtures.spec("method=vi features=a epochs=2"))
        .close();

    assertThat(notices).singleElement().asString().contains("only 6 steps");
  }

  @Test
  void drawsThatOverflowAreNotAModel() {
    assertThatThrownBy(() -> SYNOD.fit(TRAIN, "y", inputs("method=sghmc temperature=10000")))
        .isInstanceOf(DivergedException.class);
  }

  @ParameterizedTest
  @CsvSource({
    "y, experts=2",
    "side, experts=2",
    "y, hidden=4",
    "y, method=sghmc",
    "side, method=sghmc",
    "y, method=vi",
    "zone, method=vi"
  })
  void divergingIsAnError(String target, String options) {
    assertThatThrownBy(() -> SYNOD.fit(TRAIN, target, inputs(options).epochs(20).learningRate(1e9)))
        .isInstanceOf(DivergedException.class);
  }

  @Test
  void aClosedModelRefusesToPredict() {
    FittedModel model = SYNOD.fit(TRAIN, "y", inputs("method=exact"));
    Predictions predictions = model.predict(TEST);
    model.close();

    assertThatThrownBy(predictions::mean).hasMessage("the model is closed");
  }

  private static Spec inputs(String options) {
    return Fixtures.spec(options).features("a", "b", "group");
  }

  private static double[][] answers(FittedModel model) {
    Predictions predictions = model.predict(TEST);
    return model.classes().isEmpty()
        ? new double[][] {predictions.mean(), predictions.sd(), predictions.quantile(0.1)}
        : predictions.probabilities();
  }

  private static double[] estimates(Summary summary, String term) {
    return summary.coefficients().stream()
        .filter(c -> c.part().equals("expert") && c.term().equals(term))
        .mapToDouble(Summary.Coefficient::estimate)
        .sorted()
        .toArray();
  }
}
