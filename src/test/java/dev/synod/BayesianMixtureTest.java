package dev.synod;

import static dev.synod.Fixtures.SYNOD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import dev.synod.data.InputException;
import dev.synod.data.Rows;
import dev.synod.data.Scale;
import dev.synod.data.Table;
import dev.synod.gp.Kernel;
import dev.synod.gp.Members;
import dev.synod.gp.Plain;
import dev.synod.infer.LogPosterior;
import dev.synod.model.Mixture;
import dev.synod.nn.Weights;
import dev.synod.report.Report;
import dev.synod.tensor.Host;
import dev.synod.tensor.Noise;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Randomness;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.function.ToDoubleFunction;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What every Bayesian or Gaussian-process mixture must do, through the public API. */
class BayesianMixtureTest {
  private static final Table TRAIN = Regimes.table(150, 1);
  private static final Table TEST = Regimes.table(600, 2);

  /** The truth's NLL is about 0.95 for {@code y}, and a plane's 2.0. */
  @ParameterizedTest
  @CsvSource({
    "y, 1.1, method=vb experts=1..3",
    "y, 1.1, method=vb experts=2x2",
    "y, 1.1, prior=sparse experts=2",
    "y, 1.1, method=sghmc experts=3 epochs=800",
    "y, 1.2, method=sghmc experts=2 gate=localized family=student-t epochs=800",
    "y, 1.3, method=sghmc experts=2 hidden=4 epochs=1500",
    "y, 1.1, method=vi experts=2x2 epochs=600",
    "y, 1.5, method=vi experts=4 top-k=2 epochs=600",
    "'y,z', 1.1, method=vi experts=2 epochs=600",
    "n, 2.7, method=vb family=poisson experts=2",
    "three, 0.9, method=vb family=categorical experts=2",
    "two, 0.6, method=sghmc experts=2 epochs=800",
    "y, 1.3, expert=gp",
    "y, 1.3, expert=gp experts=2 method=vb gate=localized",
    "y, 1.4, kernel=matern32 experts=2x2",
    "y, 1.3, inducing=12 experts=2",
    "y, 1.5, method=gibbs epochs=150"
  })
  void everyModelLearnsAndSurvivesSaving(
      String target, double worstNll, String options, @TempDir Path folder) {
    Path file = folder.resolve("m.synod");
    try (FittedModel model = SYNOD.fit(TRAIN, target, Fixtures.spec("features=a,b " + options))) {
      assertThat(model.evaluate(TEST).nll()).isLessThan(worstNll);
      model.save(file);
      try (FittedModel loaded = SYNOD.load(file)) {
        assertThat(loaded.evaluate(TEST)).isEqualTo(model.evaluate(TEST));
        assertThat(loaded.summary()).isEqualTo(model.summary());
        assertThat(loaded.pruned(1e-6).evaluate(TEST).nll())
            .isCloseTo(model.evaluate(TEST).nll(), within(0.02));
        Report.of(loaded, TEST).write(folder.resolve("report.html"));
      }
      for (double[][] shares :
          List.of(model.predict(TEST).expertWeights(), model.responsibilities(TEST))) {
        assertThat(shares[0]).hasSize(model.summary().experts());
        assertThat(Arrays.stream(shares[0]).sum()).isCloseTo(1, within(1e-6));
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"method=vb experts=2", "expert=gp experts=2", "method=gibbs epochs=20"})
  void theSeedAloneDecidesTheModel(String options) {
    Spec spec = Fixtures.spec("features=a,b " + options);
    try (FittedModel first = SYNOD.withThreads(1).fit(TRAIN, "y", spec);
        FittedModel again = SYNOD.withThreads(1).fit(TRAIN, "y", spec)) {
      assertThat(again.predict(TEST).sd()).containsExactly(first.predict(TEST).sd());
    }
  }

  /**
   * On so few rows, draws from the prior that are weighted by their likelihood give the posterior.
   */
  @Test
  void sghmcSamplesAWholeMixturesPosterior() {
    double[] x = {-1.3, -0.9, -0.2, 0.4, 0.8, 1.2};
    double[] y = {1.1, 0.7, -1.2, -0.9, 0.9, -0.6};
    Scale ofX = Scale.of(x);
    Scale ofY = Scale.of(y);
    Random random = new Random(1);
    double[] densities = new double[x.length];
    double total = 0;
    for (int draw = 0; draw < 1_000_000; draw++) {
      double[] w = Fixtures.normal(random, 8);
      double[] each = new double[x.length];
      Arrays.setAll(each, row -> density(w, ofX.standardize(x[row]), ofY.standardize(y[row])));
      double likelihood = Arrays.stream(each).reduce(1, (a, b) -> a * b);
      total += likelihood;
      Arrays.setAll(densities, row -> densities[row] + likelihood * each[row]);
    }

    Table table = Table.builder("few").numbers("x", x).numbers("y", y).build();
    try (FittedModel model =
        SYNOD.fit(
            table,
            "y",
            Fixtures.spec(
                "method=sghmc experts=2 prior-sd=1 chains=32 epochs=4000 draws=3000 noise-sd="
                    + 0.5 * ofY.sd()))) {
      double[] found = model.predict(table).logDensity(y);
      for (int row = 0; row < x.length; row++) {
        assertThat(found[row]).isCloseTo(Math.log(densities[row] / total / ofY.sd()), within(0.06));
      }
      assertThat(model.summary().coefficients()).isEmpty();
    }
  }

  @Test
  void thePriorOfADrawnMixturesNoiseIsAboutAFifthOfTheTargetsSd() {
    Spec given = Fixtures.spec("features=b method=sghmc experts=2");
    TrainingSet data = TrainingSet.of(TRAIN, "y", given, notice -> {});
    Architecture architecture =
        new Architecture(Defaults.fill(Structure.settle(given, data), data), data.encoding());
    Mixture mixture = architecture.mixture(1);
    try (NDManager manager = Fixtures.manager()) {
      Weights zero =
          mixture.initialize(manager, DataType.FLOAT64, new Randomness(1)).map(NDArray::zerosLike);
      Rows rows = data.matrix().upload(manager, DataType.FLOAT64);
      LogPosterior prior =
          new LogPosterior(
              (at, batch, noise) -> Ops.sum(Weights.flatten(at.learned()).square(), 1),
              architecture.prior(mixture),
              1);

      assertThat(Host.doubles(prior.value(zero, rows, Noise.ENGINE))).containsExactly(-1.5 * 1.5);
      assertThat(
              Host.doubles(
                  zero.withLearned(prior.gradient(zero, rows, Noise.ENGINE))
                      .get(mixture.logScale())))
          .containsExactly(-1.5, -1.5);
    }
  }

  @Test
  void oneProcessIsAPlainGaussianProcessAtItsLikeliestKernel() {
    try (FittedModel model =
        SYNOD.fit(TRAIN, "z", Fixtures.spec("features=a,b expert=gp experts=1 kernel=matern52"))) {
      Summary.Expert expert = model.summary().expertDetails().get(0);
      double[] logs =
          DoubleStream.of(
                  expert.signalSd(),
                  expert.noiseSd(),
                  expert.lengthScales().get("a"),
                  expert.lengthScales().get("b"))
              .map(Math::log)
              .toArray();
      double[][] x =
          IntStream.range(0, 150)
              .mapToObj(row -> new double[] {TRAIN.numbers("a")[row], TRAIN.numbers("b")[row]})
              .toArray(double[][]::new);
      double center = Scale.of(TRAIN.numbers("z")).center();
      double[] y = Arrays.stream(TRAIN.numbers("z")).map(value -> value - center).toArray();
      ToDoubleFunction<double[]> evidence =
          at -> Plain.logDensity(Kernel.MATERN52, at, x, y, Members.range(0, 150));

      assertThat(model.summary().logEvidence())
          .isCloseTo(evidence.applyAsDouble(logs), within(1e-4));
      for (int i = 0; i < 8; i++) {
        double[] moved = logs.clone();
        moved[i / 2] += i % 2 == 0 ? 0.2 : -0.2;
        assertThat(evidence.applyAsDouble(moved)).isLessThan(model.summary().logEvidence() + 0.02);
      }
    }
  }

  @Test
  void aVariationalProcessMixturesBoundNeverFalls() {
    for (String gate : List.of("softmax", "localized")) {
      try (FittedModel model =
          SYNOD.fit(
              TRAIN,
              "y",
              Fixtures.spec("features=a,b expert=gp method=vb experts=3 epochs=15 gate=" + gate))) {
        assertThat(model.inspect().history().learning().get(0).training())
            .hasSizeGreaterThan(3)
            .isSortedAccordingTo(Comparator.reverseOrder());
      }
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "expert=gp experts=1",
        "expert=gp experts=6",
        "expert=gp experts=3 method=vb gate=localized",
        "inducing=4 experts=1",
        "method=gibbs epochs=50",
        "method=vb experts=6"
      })
  void repeatedInputsAndLoneRowsDoNotEndAFit(String options) {
    Table table =
        Table.builder("ties")
            .numbers("x", 1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 9)
            .numbers("y", 3, 3, 3, 3, 3, 3, 5, 5.5, 4.5, 5, 5, -7)
            .build();
    try (FittedModel model = SYNOD.fit(table, "y", Fixtures.spec(options))) {
      assertThat(model.evaluate(table).nll()).isFinite();
      Predictions each = model.predict(table);
      assertThat(each.intervals(0.5))
          .usingRecursiveComparison()
          .isEqualTo(
              new Intervals(each.mean(), each.sd(), each.quantile(0.25), each.quantile(0.75)));
      assertThat(each.quantile(0.5)[0]).isCloseTo(3, within(1.0));
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"prior=sparse", "prior=sparse method=vb", "expert=gp", "method=gibbs epochs=100"})
  void moreColumnsThanRowsStillGivesHonestIntervals(String options) {
    try (FittedModel model = SYNOD.fit(wide(40, 1), "y", Fixtures.spec(options))) {
      Evaluation test = model.evaluate(wide(400, 2));
      assertThat(test.coverage90()).isGreaterThan(0.72);
      assertThat(test.rmse()).isLessThan(1.3); // the noise's sd is 0.5, and the target's 3.6
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {200, 1_050})
  void rowsOnTwoCurvesGetAnExpertEach(int rows) {
    IntFunction<Table> curves =
        count -> {
          Random random = new Random(count);
          double[] x = Fixtures.normal(random, count);
          return Table.builder("curves")
              .numbers("x", x)
              .numbers(
                  "y",
                  Arrays.stream(x)
                      .map(at ->
                          Math.sin(2 * at) + 2 * random.nextInt(2) + 0.1 * random.nextGaussian())
                      .toArray())
              .build();
        };
    try (FittedModel model =
        SYNOD.fit(curves.apply(rows), "y", Fixtures.spec("expert=gp experts=1,2"))) {
      assertThat(model.evaluate(curves.apply(500)).nll()).isLessThan(0); // the truth's is -0.19
    }
  }

  @Test
  void tooFewInducingPointsGiveANotice() {
    Table fast =
        Regimes.with(
            TRAIN, "y", row -> Math.sin(8 * TRAIN.numbers("a")[row]) + 0.1 * Math.sin(row * row));
    try (FittedModel few = SYNOD.fit(fast, "y", Fixtures.spec("features=a experts=1 inducing=5"));
        FittedModel enough =
            SYNOD.fit(fast, "y", Fixtures.spec("features=a experts=1 inducing=60"))) {
      assertThat(few.notices()).singleElement().asString().contains("raise --inducing");
      assertThat(enough.notices()).isEmpty();
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "kernel=matern32 experts=2",
        "method=vi experts=2 epochs=50",
        "concentration=1 epochs=20"
      })
  void aComparisonFitsTheMixtureThatItsOptionsImply(String options) {
    assertThat(
            SYNOD
                .withInspections(false)
                .compare(TRAIN, TEST, "y", Fixtures.spec("features=a,b " + options))
                .models())
        .extracting(Comparison.Entry::name)
        .containsExactly("moe", "moe-custom");
  }

  @Test
  void aLargeTableIsSampledAndThenSummarised() {
    try (FittedModel model =
        SYNOD.fit(
            Regimes.table(9_000, 3),
            "y",
            Fixtures.spec("features=a,b inducing=32 experts=2 gate-features=none epochs=6"))) {
      assertThat(model.summary().rows()).isEqualTo(9_000);
      assertThat(model.summary().expertDetails().stream().mapToDouble(Summary.Expert::share).sum())
          .isCloseTo(1, within(1e-9));
      assertThat(model.evaluate(TEST).nll()).isLessThan(1.6);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "method=exact",
        "method=vb experts=2",
        "method=sghmc experts=2 epochs=800",
        "method=vi experts=2 epochs=600",
        "expert=gp experts=2",
        "method=gibbs epochs=50"
      })
  void lackOfKnowledgeGrowsAwayFromTheRowsAndAddsUpWithTheNoise(String options) {
    Table rows = Table.builder("new").numbers("a", 1, 1).numbers("b", 0, 40).build();
    try (FittedModel model = SYNOD.fit(TRAIN, "y", Fixtures.spec("features=a,b " + options))) {
      Uncertainty parts = model.predict(rows).uncertainty();

      assertThat(parts.knowledge()[0])
          .isPositive()
          .isLessThan(parts.noise()[0])
          .isLessThan(parts.knowledge()[1] / 3);
      assertThat(Math.hypot(parts.noise()[1], parts.knowledge()[1]))
          .isCloseTo(model.predict(rows).sd()[1], within(1e-9));
    }
  }

  @Test
  void theSplitOfAnExactPosteriorIsItsKnownNoiseAndTheRest() {
    try (FittedModel exact =
            SYNOD.fit(
                TRAIN, "y", Fixtures.spec("features=a,b method=exact noise-sd=1.5 prior-sd=1"));
        FittedModel drawn =
            SYNOD.fit(
                TRAIN,
                "y",
                Fixtures.spec(
                    "features=a,b method=vb experts=1 noise-sd=1.5 prior-sd=1 draws=9000"))) {
      Uncertainty expected = exact.predict(TEST).uncertainty();

      assertThat(expected.noise()[0]).isCloseTo(1.5, within(1e-9));
      assertThat(drawn.predict(TEST).uncertainty().knowledge())
          .containsExactly(expected.knowledge(), within(0.015));
    }
  }

  @Test
  void theSplitOfClassesAddsUpToTheirEntropy() {
    try (FittedModel model =
            SYNOD.fit(
                TRAIN,
                "three",
                Fixtures.spec("features=a,b method=vb family=categorical experts=2"));
        FittedModel point = SYNOD.fit(TRAIN, "three", Regimes.em("experts=2 family=categorical"))) {
      Uncertainty parts = model.predict(TEST).uncertainty();
      double entropy =
          -Arrays.stream(model.predict(TEST).probabilities()[0]).map(p -> p * Math.log(p)).sum();

      assertThat(parts.knowledge()[0])
          .isPositive()
          .isCloseTo(entropy - parts.noise()[0], within(1e-9));
      assertThat(point.predict(TEST).uncertainty().knowledge()[0]).isZero();
    }
  }

  @ParameterizedTest
  @CsvSource({
    "y, method=sghmc top-k=2, needs a smooth gate",
        "y, method=sghmc experts=2..4, one count or tree",
        "y, method=vb hidden=8, needs linear experts",
    "y, method=vb prior=none, needs --prior normal or sparse",
        "y, method=adam prior=sparse, --prior sparse needs",
        "y, method=adam expert=gp, needs --method em",
    "two, expert=gp, one numeric target", "y, expert=gp features=none, needs a feature",
        "y, method=em gate=dirichlet-process, go only with each other",
    "y, method=gibbs experts=3, infers the number of experts",
        "y, method=gibbs, takes at most 2000", "y, expert=gp experts=2000, at most 1024 experts"
  })
  void whatMakesNoSenseIsRefused(String target, String options, String message) {
    assertThatThrownBy(() ->
            SYNOD.fit(Regimes.table(2_100, 1), target, Fixtures.spec("features=a,b " + options)))
        .isInstanceOf(InputException.class)
        .hasMessageContaining(message);
  }

  /** Of two lines with noise of sd 0.5, under a softmax. */
  private static double density(double[] w, double x, double y) {
    double first = 1 / (1 + Math.exp(w[4] + w[5] * x - w[6] - w[7] * x));
    return (first * Math.exp(-2 * Math.pow(y - w[0] - w[1] * x, 2))
            + (1 - first) * Math.exp(-2 * Math.pow(y - w[2] - w[3] * x, 2)))
        / Math.sqrt(Math.PI / 2);
  }

  private static Table wide(int rows, long seed) {
    Random random = new Random(seed);
    double[][] x =
        IntStream.range(0, 50)
            .mapToObj(column -> Fixtures.normal(random, rows))
            .toArray(double[][]::new);
    Table.Builder table = Table.builder("wide");
    IntStream.range(0, x.length).forEach(column -> table.numbers("x" + column, x[column]));
    return table
        .numbers(
            "y",
            IntStream.range(0, rows)
                .mapToDouble(row -> 3 * x[0][row] - 2 * x[1][row] + 0.5 * random.nextGaussian())
                .toArray())
        .build();
  }
}
