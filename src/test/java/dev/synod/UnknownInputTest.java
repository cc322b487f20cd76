package dev.synod;

import static dev.synod.Csv.generateTable;
import static dev.synod.Csv.join;
import static dev.synod.Csv.parse;
import static dev.synod.Fixtures.SYNOD;
import static dev.synod.Fixtures.spec;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.synod.data.Table;
import java.util.Arrays;
import java.util.Random;
import org.apache.commons.statistics.distribution.NormalDistribution;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Intervals include what a model does not know of its inputs, its coefficients or the future. */
class UnknownInputTest {
  private static Table generateRows(int rowCount, Random random, boolean hasFlag, boolean hasA) {
    return generateTable(
        "a,flag,y",
        rowCount,
        _ -> {
          double a = random.nextGaussian();
          boolean isOn = random.nextBoolean();
          return join(
              hasA ? a : "",
              hasFlag ? isOn ? "on" : "off" : "",
              2 * a + (isOn ? 5 : 0) + 0.2 * random.nextGaussian());
        });
  }

  @ParameterizedTest
  @MethodSource("dev.synod.Csv#streamSeeds")
  void intervalsCoverRowsWithMissingCells(int seed) {
    Random random = new Random(seed);
    try (FittedModel model =
        SYNOD.fit(generateRows(100 + 30 * seed, random, true, true), "y", Spec.defaults())) {
      assertThat(model.evaluate(generateRows(1_000, random, false, true)).coverage90())
          .isBetween(0.8, 0.97);
      assertThat(model.evaluate(generateRows(1_000, random, true, false)).coverage90())
          .isBetween(0.8, 0.97);
      assertThat(model.evaluate(generateRows(1_000, random, false, false)).coverage90())
          .isBetween(0.8, 0.97);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "model=bma",
        "method=em experts=1",
        "method=vi epochs=300",
        "hidden=8 experts=1 folds=2 epochs=200"
      })
  void anUnseenLabelGetsTheMixtureOfTheSeenOnes(String options) {
    Random random = new Random(1);
    Table table =
        generateTable(
            "flag,y",
            200,
            row ->
                join(
                    row % 4 == 0 ? "on" : "off",
                    (row % 4 == 0 ? 5 : 0) + 0.2 * random.nextGaussian()));
    try (FittedModel model = SYNOD.fit(table, "y", spec(options))) {
      Predictions all = model.predict(parse("flag\non\noff\nnew"));
      double[] cdf = all.cdf(new double[] {0.1, 0.1, 0.1});
      assertThat(cdf[2]).isCloseTo(0.25 * cdf[0] + 0.75 * cdf[1], within(1e-5));
      Uncertainty parts = all.uncertainty();
      assertThat(parts.knowledge()[2]).isCloseTo(5 * Math.sqrt(0.25 * 0.75), withinPercentage(5));
      assertThat(parts.noise()[2]).isLessThan(0.4);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "y,method=em experts=2",
    "y,family=student-t experts=1",
    "y,family=log-normal experts=1 epochs=200",
    "count,family=poisson experts=1",
    "'y,count',experts=1"
  })
  void uncertaintyGrowsOutsideTheTrainingRangeAndTheMeanStays(String target, String options) {
    Random random = new Random(1);
    Table table =
        generateTable(
            "x,y,count",
            300,
            row ->
                join(
                    row / 30.0,
                    3 + Math.sqrt(row / 30.0) + 0.05 * random.nextGaussian(),
                    random.nextInt(9)));
    try (FittedModel model = SYNOD.fit(table, target, spec(options + " features=x"))) {
      Intervals all =
          model.predict(parse("x\n9.9\n10.2\n15\n29")).of(model.target()).intervals(0.9);
      assertThat(all.sd()[1]).isCloseTo(all.sd()[0], withinPercentage(5));
      assertThat(all.sd()[2]).isGreaterThan(1.1 * all.sd()[0]);
      assertThat(all.sd()[3]).isGreaterThan(1.5 * all.sd()[2]);
      assertThat(all.mean()[3]).isBetween(all.lower()[3], all.upper()[3]);
      Uncertainty parts = model.predict(parse("x\n9.9\n29")).of(model.target()).uncertainty();
      assertThat(parts.knowledge()[1]).isGreaterThan(parts.noise()[1]);
      if (options.startsWith("method")) {
        assertThat(Math.abs(all.mean()[3] - 3 - Math.sqrt(29))).isLessThan(2 * all.sd()[3]);
        assertThat((all.mean()[3] - all.mean()[2]) / 14)
            .isCloseTo((all.mean()[2] - all.mean()[1]) / 4.8, withinPercentage(2));
      }
    }
  }

  @Test
  void aNonlinearModelsForecastIsNotWidenedByALinesErrors() {
    Random random = new Random(1);
    double[] y = new double[200];
    Arrays.setAll(
        y,
        row ->
            row == 0 ? 0.3 : 3.8 * y[row - 1] * (1 - y[row - 1]) + 0.001 * random.nextGaussian());
    Table table = Table.builder("t").numbers("y", y).build();
    try (FittedModel model = SYNOD.fit(table, "y", spec("lags=1 expert=gp experts=1"))) {
      assertThat(model.forecast(table, 2, 256, 1).predictions().sd()[1]).isLessThan(0.005);
    }
  }

  /** The expected coverage of each walk's intervals is known, so a few walks measure it well. */
  @ParameterizedTest
  @MethodSource("dev.synod.Csv#streamSeeds")
  void forecastsOfRandomWalksCoverAtEveryHorizon(int seed) {
    Random random = new Random(seed);
    int walkCount = 24;
    int[] horizons = {1, 12, 50};
    double[] coverages = new double[horizons.length];
    double[] halfWidths = new double[walkCount];
    NormalDistribution normal = NormalDistribution.of(0, 1);
    for (int walk = 0; walk < walkCount; walk++) {
      double[] y = Fixtures.normal(random, 100 + 20 * seed);
      Arrays.parallelPrefix(y, Double::sum);
      Table table = generateTable("t,y", y.length, row -> join(row, y[row]));
      try (FittedModel model = SYNOD.fit(table, "y", spec("time=t lags=1 experts=1"))) {
        Intervals ahead = model.forecast(table, 50, 256, 1).predictions().intervals(0.9);
        halfWidths[walk] = (ahead.upper()[49] - ahead.lower()[49]) / 2;
        for (int i = 0; i < horizons.length; i++) {
          double sd = Math.sqrt(horizons[i]);
          coverages[i] +=
              normal.probability(
                      (ahead.lower()[horizons[i] - 1] - y[y.length - 1]) / sd,
                      (ahead.upper()[horizons[i] - 1] - y[y.length - 1]) / sd)
                  / walkCount;
        }
      }
    }
    assertThat(coverages).containsExactly(new double[] {0.9, 0.9, 0.9}, within(0.06));
    assertThat(Arrays.stream(halfWidths).sorted().toArray()[walkCount / 2])
        .isCloseTo(1.645 * Math.sqrt(50), withinPercentage(10));
  }
}
