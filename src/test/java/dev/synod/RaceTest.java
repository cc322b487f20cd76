package dev.synod;

import static dev.synod.Fixtures.SYNOD;
import static dev.synod.Fixtures.spec;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import ai.djl.ndarray.types.DataType;
import dev.synod.data.Generated;
import dev.synod.data.Table;
import dev.synod.report.Report;
import dev.synod.select.HeldOut;
import dev.synod.select.Stacking;
import dev.synod.tensor.Host;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.DoubleFunction;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.commons.statistics.distribution.LogNormalDistribution;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RaceTest {
  /**
   * A skewed target that bends with the log of one heavy-tailed input, among some that do not
   * matter.
   */
  private static Table skewed(int rows, int idle, long seed) {
    Random random = new Random(seed);
    double[] z = Fixtures.normal(random, rows);
    Table.Builder table =
        Table.builder("skewed")
            .numbers("x", Arrays.stream(z).map(value -> Math.exp(2 * value)).toArray())
            .numbers(
                "y",
                Arrays.stream(z)
                    .map(value -> Math.exp(Math.sin(2 * value) + 0.4 * random.nextGaussian()))
                    .toArray());
    IntStream.range(0, idle).forEach(i -> table.numbers("idle" + i, Fixtures.normal(random, rows)));
    return table.build();
  }

  @Test
  void withNoOptionsItNearsTheTruthDropsIdleInputsAndSurvivesSaving(@TempDir Path folder) {
    Table test = skewed(3_000, 6, 2);
    Evaluation scores;
    try (FittedModel model = SYNOD.fit(skewed(1_000, 6, 1), "y", Spec.defaults())) {
      scores = model.evaluate(test);
      assertThat(scores.nll()).isLessThan(0.5 * Math.log(2 * Math.PI * Math.E * 0.16) + 0.08);
      assertThat(scores.coverage90()).isBetween(0.86, 0.94);
      assertThat(model.features()).contains("x").hasSizeLessThan(4);
      assertThat(model.getCard().members())
          .anyMatch(member -> member.spec().is(Option.FAMILY, Choices.Family.GAUSSIAN));
      assertThat(model.summary().race().stream().mapToDouble(Summary.Entrant::weight).sum())
          .isCloseTo(1, within(1e-9));
      model.save(folder.resolve("m.synod"));
    }
    try (FittedModel model = SYNOD.load(folder.resolve("m.synod"))) {
      assertThat(model.evaluate(test)).isEqualTo(scores);
      Predictions some = model.predict(test.select(0, 1, 2));
      assertThat(some.cdf(some.quantile(0.3)))
          .containsExactly(new double[] {0.3, 0.3, 0.3}, within(1e-6));
      Uncertainty parts = some.uncertainty();
      assertThat(Math.hypot(parts.noise()[0], parts.knowledge()[0]))
          .isCloseTo(some.sd()[0], within(1e-9));
      assertThat(Report.of(model, test).html()).contains("The race");
    }
  }

  @Test
  void theSameSeedGivesTheSameAverageOfClassifiers() {
    Table train = Fixtures.mixed(150, 1);
    Table test = Fixtures.mixed(500, 2);
    try (FittedModel one = SYNOD.fit(train, "zone", spec("features=a,b"));
        FittedModel two = SYNOD.fit(train, "zone", spec("features=a,b"))) {
      assertThat(one.predict(test).probabilities()).isEqualTo(two.predict(test).probabilities());
      assertThat(one.evaluate(test).accuracy()).isGreaterThan(0.9);
    }
  }

  @Test
  void aLineWinsAloneAndCanBeRead() {
    Random random = new Random(1);
    double[] x = Fixtures.normal(random, 120);
    Table table =
        Table.builder("line")
            .numbers("x", x)
            .numbers(
                "y",
                Arrays.stream(x).map(value -> 2 * value + 0.1 * random.nextGaussian()).toArray())
            .build();
    try (FittedModel model = SYNOD.fit(table, "y", Spec.defaults())) {
      assertThat(model.method()).isEqualTo(Method.EXACT);
      assertThat(model.summary().coefficients().get(1).estimate()).isCloseTo(2, within(0.03));
    }
  }

  @Test
  void aSpentBudgetStillGivesAModel() {
    List<String> notices = new ArrayList<>();
    try (FittedModel model =
        SYNOD.withListener(notices::add).fit(skewed(20_000, 6, 1), "y", spec("budget=1"))) {
      assertThat(notices).anyMatch(notice -> notice.startsWith("--budget ran out"));
      assertThat(model.evaluate(skewed(500, 6, 2)).nll()).isLessThan(1.7);
    }
    assertThatThrownBy(() -> SYNOD.fit(skewed(50, 0, 1), "y", spec("budget=5 experts=2")))
        .hasMessageContaining("do not go with --experts");
  }

  @Test
  void aProcessOnMeansHoldsNoTrainingRow() {
    Table table = Generated.regimes(200, 1);
    try (FittedModel model = SYNOD.fit(table, "y", spec("expert=gp experts=1 support=means"))) {
      double[] points =
          model.compute(
              (predictor, manager) -> Host.doubles(predictor.arrays().get("experts.points")));
      double[] inputs =
          model.compute((predictor, manager) ->
              Host.doubles(
                  model
                      .encoding()
                      .encode(table, notice -> {})
                      .upload(manager, DataType.FLOAT64)
                      .terms()));
      assertThat(points).hasSize(40 * 4).doesNotContain(inputs);
      assertThat(model.evaluate(Generated.regimes(500, 2)).rmse()).isLessThan(1.6);
    }
  }

  @Test
  void aLogNormalLineIsLeastSquaresOnTheLogs() {
    Random random = new Random(1);
    double[] x = Fixtures.normal(random, 400);
    double[] logs =
        Arrays.stream(x).map(value -> 3 + 0.5 * value + 0.3 * random.nextGaussian()).toArray();
    Table table =
        Table.builder("t")
            .numbers("x", x)
            .numbers("log", logs)
            .numbers("y", Arrays.stream(logs).map(Math::exp).toArray())
            .build();
    try (FittedModel model =
            SYNOD.fit(
                table,
                "y",
                spec(
                    "features=x family=log-normal experts=1 prior=none validation=0 batch=400 epochs=600"));
        FittedModel line =
            SYNOD.fit(table, "log", spec("features=x method=em experts=1 prior=none"))) {
      assertThat(model.summary().logLikelihood())
          .isCloseTo(line.summary().logLikelihood() - Arrays.stream(logs).sum(), within(0.01));
      assertThat(model.summary().coefficients().get(1).estimate())
          .isCloseTo(line.summary().coefficients().get(1).estimate(), within(1e-3));
      LogNormalDistribution truth =
          LogNormalDistribution.of(line.predict(table).mean()[0], line.predict(table).sd()[0]);
      Intervals first = model.predict(table.select(0)).intervals(0.9);
      assertThat(new double[] {first.mean()[0], first.sd()[0], first.upper()[0]})
          .containsExactly(
              new double[] {
                truth.getMean(),
                Math.sqrt(truth.getVariance()),
                truth.inverseCumulativeProbability(0.95)
              },
              within(0.05));
    }
  }

  @Test
  void stackingFindsTheSharesOfAMixtureAndShunsASpikeWithAPoorMean() {
    double[] none = new double[4_000];
    IntFunction<HeldOut> side =
        which ->
            new HeldOut(
                IntStream.range(0, none.length)
                    .mapToDouble(row -> (row % 5 < 3) == (which == 0) ? 0 : -1)
                    .toArray(),
                none,
                none);
    double low = Math.exp(-1);
    assertThat(new Stacking(List.of(side.apply(0), side.apply(1))).weights(0.01, 2)[0])
        .isCloseTo((0.6 - 0.4 * low) / (1 - low), within(0.02));
    DoubleFunction<double[]> all = value -> Arrays.stream(none).map(zero -> value).toArray();
    assertThat(
            new Stacking(
                    List.of(
                        new HeldOut(all.apply(0.3), all.apply(3), none),
                        new HeldOut(none, all.apply(1), none)))
                .weights(0.01, 2))
        .containsExactly(0, 1);
  }

  @Test
  void aRareFlagThatDecidesTheClassIsKept() {
    Random random = new Random(3);
    int rows = 1_500;
    double[] x = Fixtures.normal(random, rows);
    double[] flag = IntStream.range(0, rows).mapToDouble(row -> row % 90 == 0 ? 1 : 0).toArray();
    Table.Builder table =
        Table.builder("rare")
            .numbers("x", x)
            .numbers("flag", flag)
            .numbers(
                "y",
                IntStream.range(0, rows)
                    .mapToDouble(
                        row -> flag[row] == 1 || x[row] + random.nextGaussian() > 2.2 ? 1 : 0)
                    .toArray());
    IntStream.range(0, 8).forEach(i -> table.numbers("idle" + i, Fixtures.normal(random, rows)));

    try (FittedModel model = SYNOD.fit(table.build(), "y", Spec.defaults())) {
      assertThat(model.features()).contains("x", "flag");
      assertThat(
              Arrays.stream(model.predict(table.build().select(0, 90, 180, 270)).probabilities())
                  .mapToDouble(p -> p[1])
                  .average()
                  .orElseThrow())
          .isGreaterThan(0.7);
    }
  }
}
