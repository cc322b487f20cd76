package dev.synod;

import static dev.synod.Fixtures.SYNOD;
import static dev.synod.Regimes.coefficient;
import static dev.synod.Regimes.em;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import ai.djl.ndarray.NDManager;
import dev.synod.data.Generated;
import dev.synod.data.Table;
import dev.synod.tensor.Host;
import dev.synod.tensor.Matrices;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.CancellationException;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.apache.commons.statistics.distribution.NormalDistribution;
import org.apache.commons.statistics.distribution.TDistribution;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What EM estimates, against the truth and against plain loops. */
class EmTest {
  private static final String INTERCEPT = "(Intercept)";
  private final Table rows = Regimes.table(600, 1);

  @TempDir Path folder;

  @Test
  void theLikelihoodAndStandardErrorsAreThoseOfAPlainLoop() {
    Summary summary = summary(rows, "y", "experts=2 prior=none features=b gate-features=a");
    List<Summary.Coefficient> free =
        summary.coefficients().stream().filter(c -> c.sd() != null).toList();
    List<Summary.Expert> experts = summary.expertDetails();
    double[] at =
        DoubleStream.concat(
                free.stream().mapToDouble(Summary.Coefficient::estimate),
                experts.stream().mapToDouble(Summary.Expert::noiseSd))
            .toArray();
    double[] errors =
        DoubleStream.concat(
                free.stream().mapToDouble(Summary.Coefficient::sd),
                experts.stream().mapToDouble(Summary.Expert::noiseSdError))
            .toArray();

    double[] information = new double[64];
    Arrays.setAll(
        information,
        c ->
            -(logLikelihood(at, c / 8, 1, c % 8, 1)
                    - logLikelihood(at, c / 8, 1, c % 8, -1)
                    - logLikelihood(at, c / 8, -1, c % 8, 1)
                    + logLikelihood(at, c / 8, -1, c % 8, -1))
                / 4e-8);

    assertThat(summary.logLikelihood()).isCloseTo(logLikelihood(at, 0, 0, 0, 0), within(1e-3));
    assertThat(summary.parameters()).isEqualTo(8);
    try (NDManager manager = Fixtures.manager()) {
      double[] expected =
          Host.doubles(Matrices.diagonal(Host.upload(manager, information, 8, 8).inverse()).sqrt());
      double[] truth = {1, 2, -2, -1, -1, -2, 0.3, 0.6};
      for (int i = 0; i < 8; i++) {
        assertThat(errors[i]).isCloseTo(expected[i], withinPercentage(0.1));
        assertThat(at[i]).isCloseTo(truth[i], within(3.5 * errors[i]));
        assertThat(logLikelihood(at, i, 1, i, 0) - logLikelihood(at, i, -1, i, 0))
            .isCloseTo(0, within(1e-5));
      }
    }
  }

  /** With two of the parameters moved by so many steps of 1e-4. */
  private double logLikelihood(double[] at, int i, int stepsOfI, int j, int stepsOfJ) {
    double[] p = at.clone();
    p[i] += 1e-4 * stepsOfI;
    p[j] += 1e-4 * stepsOfJ;
    double[] a = rows.numbers("a");
    double[] b = rows.numbers("b");
    double[] y = rows.numbers("y");
    return IntStream.range(0, y.length)
        .mapToDouble(row -> {
          double second = 1 / (1 + Math.exp(-p[4] - p[5] * a[row]));
          return Math.log(
              (1 - second) * NormalDistribution.of(p[0] + p[1] * b[row], p[6]).density(y[row])
                  + second * NormalDistribution.of(p[2] + p[3] * b[row], p[7]).density(y[row]));
        })
        .sum();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "solver=irls",
        "solver=ecm",
        "solver=least-squares",
        "acceleration=none",
        "start=random",
        "start=kmeans",
        "start=fuzzy",
        "seed=7"
      })
  void everyRouteEndsAtTheSameOptimumInTheSameOrder(String option) {
    assertThat(estimates(summary(rows, "y", "experts=2 " + option)))
        .containsExactly(estimates(summary(rows, "y", "experts=2")), within(2e-3));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "y|poly=2",
        "y|prior=none",
        "y|gate=localized",
        "y|family=student-t",
        "n|family=poisson",
        "y,z|",
        "two|prior-sd=2",
        "y|group=g gate-features=h"
      })
  void weightThreeIsThreeCopiesOfARow(String target, String options) {
    double[] b = rows.numbers("b");
    Table holed = Regimes.with(rows, "b", row -> row % 10 == 0 ? Double.NaN : b[row]);
    double[] weights = rows.numbers("w");
    Table copies =
        holed.select(
            IntStream.range(0, rows.rows())
                .flatMap(row -> IntStream.range(0, (int) weights[row]).map(i -> row))
                .toArray());
    String common =
        "experts=2 restarts=12 tolerance=1e-12 " + Objects.requireNonNullElse(options, "");

    Summary weighted = summary(holed, target, common + " weights=w");
    Summary repeated = summary(copies, target, common);

    assertThat(weighted.logLikelihood()).isCloseTo(repeated.logLikelihood(), within(1e-3));
    assertThat(weighted.bic()).isCloseTo(repeated.bic(), within(2e-3));
    assertThat(estimates(weighted)).containsExactly(estimates(repeated), within(1e-3));
    assertThat(coefficient(weighted, "expert", 2, "b").sd())
        .isCloseTo(coefficient(repeated, "expert", 2, "b").sd(), withinPercentage(0.1));
  }

  @Test
  void lightRowsAreStillRows() {
    double[] y = rows.numbers("y");
    double[] b = rows.numbers("b");
    Table uneven =
        Regimes.with(rows, "w", row -> Math.abs(y[row] - 1 - 2 * b[row]) < 0.9 ? 1 : 400);
    Table narrow =
        Regimes.with(
            uneven,
            "y",
            row -> uneven.numbers("w")[row] == 1 ? 9 + (y[row] - 2 * b[row]) / 10 : y[row]);

    assertThat(summary(narrow, "y", "experts=2 weights=w prior=none").experts()).isEqualTo(2);
  }

  @Test
  void aRowOfWeightZeroIsNotThere() {
    Table weighted = Regimes.with(rows, "w", row -> row < 400 ? 1 : 0);
    assertThat(estimates(summary(weighted, "y", "experts=2 weights=w")))
        .containsExactly(
            estimates(summary(rows.select(IntStream.range(0, 400).toArray()), "y", "experts=2")),
            within(1e-4));
  }

  @ParameterizedTest
  @CsvSource({"bic,1", "bic,2", "bic,3", "bic,4", "icl,3", "cv,2"})
  void aCriterionFindsTheKnownCount(String criterion, int count) {
    Random random = new Random(count);
    double[] x = Fixtures.normal(random, 500);
    double[] y =
        Arrays.stream(x)
            .map(at -> (random.nextInt(count) - 1.5) * (5 + at) + 0.4 * random.nextGaussian())
            .toArray();
    Table table = Table.builder("t").numbers("x", x).numbers("y", y).build();

    Summary summary =
        summary(
            table,
            "y",
            "features=x experts=1.."
                + (criterion.equals("cv") ? 2 : 5)
                + " criterion="
                + criterion);

    assertThat(summary.experts()).isEqualTo(count);
    assertThat(summary.expertDetails())
        .isSortedAccordingTo(Comparator.comparingDouble(e -> -e.share()));
    assertThat(summary.em().startsAgreed()).isPositive();
    assertThat(summary.em().aic())
        .isCloseTo(2 * (summary.parameters() - summary.logLikelihood()), within(1e-6));
    assertThat(summary.em().icl()).isGreaterThanOrEqualTo(summary.bic() - 1e-6);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 4})
  void noCountIsJudgedByAStartThatWasAbandoned(int seed) {
    Random random = new Random(seed);
    double[] x = random.doubles(600, 0, 10).toArray();
    double[] y =
        Arrays.stream(x)
            .map(at -> 3 * Math.sin(2 * Math.floor(at)) + 0.2 * random.nextGaussian())
            .toArray();

    Summary summary =
        summary(
            Table.builder("steps").numbers("x", x).numbers("y", y).build(),
            "y",
            "features=x experts=6..12 restarts=3");

    assertThat(summary.candidates()).extracting(Summary.Candidate::end).doesNotContain("hopeless");
    assertThat(summary.experts()).isGreaterThan(6);
  }

  @Test
  void aLargeTableIsSearchedOnASampleAndFinishedOnEveryRow() {
    Table large = Generated.regimes(12_000, 1);
    try (FittedModel model =
        SYNOD.fit(large, "y", Fixtures.spec("method=em experts=2..4 restarts=2"))) {
      assertThat(model.summary().logLikelihood())
          .isCloseTo(-12_000 * model.evaluate(large).nll(), within(1e-5));
      assertThat(
              model.summary().expertDetails().stream()
                  .limit(3)
                  .mapToDouble(Summary.Expert::noiseSd)
                  .sorted()
                  .toArray())
          .containsExactly(new double[] {0.1, 0.3, 0.6}, within(0.02));
    }
  }

  @Test
  void groupsShareAnExpert() {
    // One row says little of its regime, and a group of ten says much.
    Random random = new Random(1);
    Table grouped =
        Regimes.with(
            Regimes.with(rows, "g", row -> row % 60),
            "y",
            row -> (row % 60 < 20 ? 1 : -1) + random.nextGaussian());
    try (FittedModel model =
        SYNOD.fit(grouped, "y", em("experts=2 group=g prior=none features=none"))) {
      double[][] responsibilities = model.responsibilities(grouped);
      Summary summary = model.summary();
      double[] y = grouped.numbers("y");
      double expected = 0;
      for (int g = 0; g < 60; g++) {
        double density = 0;
        for (Summary.Expert expert : summary.expertDetails()) {
          NormalDistribution normal =
              NormalDistribution.of(
                  coefficient(summary, "expert", expert.expert(), INTERCEPT).estimate(),
                  expert.noiseSd());
          density +=
              model.predict(grouped).expertWeights()[0][expert.expert() - 1]
                  * IntStream.iterate(g, row -> row < 600, row -> row + 60)
                      .mapToDouble(row -> normal.density(y[row]))
                      .reduce(1, (p, q) -> p * q);
        }
        expected += Math.log(density);
        assertThat(responsibilities[g]).isEqualTo(responsibilities[g + 540]);
        assertThat(responsibilities[g][g < 20 ? 1 : 0]).isGreaterThan(0.5);
      }
      assertThat(summary.logLikelihood()).isCloseTo(expected, within(1e-6));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"method=em", "method=adam"})
  void responsibilitiesFollowBayesRule(String method) {
    try (FittedModel model =
        SYNOD.fit(rows, "y", em("experts=2 features=b gate-features=a " + method))) {
      Table some =
          Table.builder("t")
              .numbers("a", 0.2, 1)
              .numbers("b", -1, 1)
              .numbers("y", -0.8, Double.NaN)
              .build();
      Summary summary = model.summary();
      double mean =
          coefficient(summary, "expert", 1, INTERCEPT).estimate()
              - coefficient(summary, "expert", 1, "b").estimate();
      double joint =
          model.predict(some).expertWeights()[0][0]
              * NormalDistribution.of(mean, summary.expertDetails().get(0).noiseSd()).density(-0.8);

      double[][] responsibilities = model.responsibilities(some);

      assertThat(responsibilities[0][0])
          .isCloseTo(
              joint / Math.exp(model.predict(some).logDensity(new double[] {-0.8, 0})[0]),
              within(1e-4));
      assertThat(responsibilities[1][0]).isNaN();
    }
  }

  @Test
  void polynomialCoefficientsAreInTheDatasUnits() {
    Random random = new Random(1);
    double[] year = random.doubles(200, 1990, 2020).toArray();
    Table table =
        Table.builder("t")
            .numbers("x", year)
            .numbers(
                "y",
                Arrays.stream(year)
                    .map(x -> 0.5 * (x - 2000) * (x - 2000) + 0.01 * random.nextGaussian())
                    .toArray())
            .build();

    Summary summary = summary(table, "y", "features=x poly=2 experts=1 prior=none");

    assertThat(coefficient(summary, "expert", 1, "x^2").estimate())
        .isCloseTo(0.5, withinPercentage(0.01));
    assertThat(coefficient(summary, "expert", 1, "x").estimate())
        .isCloseTo(-2000, withinPercentage(0.01));
    assertThat(coefficient(summary, "expert", 1, INTERCEPT).estimate())
        .isCloseTo(2e6, withinPercentage(0.01));
  }

  @ParameterizedTest
  @ValueSource(strings = {"method=em", "method=adam"})
  void severalTargetsHaveAFullCovariance(String method) {
    Path file = folder.resolve("m.synod");
    try (FittedModel fitted = SYNOD.fit(rows, "y,z", em("experts=2 " + method))) {
      fitted.save(file);
    }
    try (FittedModel model = SYNOD.load(file)) {
      Predictions first = model.predict(Table.builder("t").numbers("a", 6).numbers("b", 1).build());

      assertThat(first.of("y").mean()[0]).isCloseTo(3, within(0.4));
      assertThat(first.of("z").mean()[0]).isCloseTo(1, within(0.4));
      assertThat(first.covariance("y", "z")[0]).isCloseTo(0.045, within(0.015));
      assertThat(first.covariance("z", "z")[0])
          .isCloseTo(Math.pow(first.of("z").sd()[0], 2), within(1e-9));
      assertThat(model.evaluate(Regimes.table(900, 2)).targets())
          .hasSize(2)
          .allSatisfy(each -> assertThat(each.coverage90()).isBetween(0.85, 0.95));
      assertThatThrownBy(first::mean).hasMessageContaining("of(target)");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"method=em", "method=adam"})
  void countsHaveWholeQuantiles(String method) {
    try (FittedModel model = SYNOD.fit(rows, "n", em("experts=2 family=poisson " + method))) {
      Predictions predictions = model.predict(rows);
      for (double level : new double[] {1e-4, 0.05, 0.5, 0.999}) {
        double[] quantiles = predictions.quantile(level);
        assertThat(Arrays.stream(predictions.cdf(quantiles)).min().orElseThrow())
            .isGreaterThanOrEqualTo(level);
        assertThat(
                Arrays.stream(predictions.cdf(Arrays.stream(quantiles).map(q -> q - 1).toArray()))
                    .max()
                    .orElseThrow())
            .isLessThan(level);
      }
      assertThat(
              IntStream.of(1, 2)
                  .mapToDouble(i -> coefficient(model.summary(), "expert", i, INTERCEPT).estimate())
                  .max()
                  .orElseThrow())
          .isCloseTo(2.5, within(0.1));
      assertThat(model.evaluate(rows).coverage90()).isBetween(0.9, 0.98);
    }
  }

  @Test
  void studentsDegreesAreLearned() {
    Random random = new Random(1);
    Table large = Regimes.table(3_000, 1);
    double[] b = large.numbers("b");
    Table heavy =
        Regimes.with(
            large,
            "y",
            row ->
                b[row] + 2 * TDistribution.of(4).inverseCumulativeProbability(random.nextDouble()));

    Summary.Expert expert =
        summary(heavy, "y", "experts=1 family=student-t").expertDetails().get(0);

    assertThat(expert.degrees()).isCloseTo(4, within(0.7));
    assertThat(expert.noiseSd()).isCloseTo(2, within(0.12));
  }

  @Test
  void aLocalizedGateReportsTheLikelihoodOfYGivenX() {
    try (FittedModel model = SYNOD.fit(rows, "y", em("experts=2 gate=localized"))) {
      assertThat(model.summary().logLikelihood())
          .isCloseTo(-600 * model.evaluate(rows).nll(), within(1e-6));
      assertThat(coefficient(model.summary(), "gate", 2, "a").estimate()).isBetween(-1.0, -0.6);
    }
  }

  @Test
  void aResumedFitEndsWithTheSameWeights() {
    Checkpoints checkpoints = new Checkpoints(folder.resolve("run"), Duration.ZERO, true);
    Spec spec = em("experts=2..3");
    for (int calls : new int[] {2, 1}) {
      int[] left = {calls};
      Listener killer =
          new Listener() {
            @Override
            public void notice(String message) {}

            @Override
            public void progress(String task, double done) {
              if (--left[0] == 0 && done < 1) {
                throw new CancellationException();
              }
            }
          };
      assertThatThrownBy(() -> SYNOD.withListener(killer).fit(rows, "y", spec, checkpoints))
          .isInstanceOf(CancellationException.class);
    }
    try (FittedModel resumed = SYNOD.fit(rows, "y", spec, checkpoints)) {
      Summary whole = summary(rows, "y", "experts=2..3");
      assertThat(resumed.summary().coefficients()).isEqualTo(whole.coefficients());
      assertThat(resumed.summary().modelSteps()).isLessThan(whole.modelSteps());
    }
  }

  @ParameterizedTest
  @CsvSource({
    "y,experts=2,EM",
    "y,weights=w,EM",
    "y,experts=2 batch=64,ADAM",
    "y,experts=2 top-k=1,ADAM",
    "two,experts=2,ADAM"
  })
  void theDefaultMethodSuitsTheModel(String target, String options, Method method) {
    Spec spec = Fixtures.spec("features=a,b " + options);
    assertThat(
            Structure.settle(spec, TrainingSet.of(rows, target, spec, notice -> {}))
                .get(Option.METHOD))
        .isEqualTo(method);
  }

  private static Summary summary(Table table, String target, String options) {
    try (FittedModel model = SYNOD.fit(table, target, em(options))) {
      return model.summary();
    }
  }

  private static double[] estimates(Summary summary) {
    return summary.coefficients().stream().mapToDouble(Summary.Coefficient::estimate).toArray();
  }
}
