package dev.synod;

import static dev.synod.Fixtures.SYNOD;
import static dev.synod.Fixtures.spec;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.synod.data.Generated;
import dev.synod.data.Table;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ForecastTest {
  private static final int ROWS = 300;

  /**
   * An autoregression {@code y} on {@code x}, a {@code count} and a {@code sign} that follow it,
   * and some rows to come.
   */
  private static Table series(int future) {
    Random random = new Random(1);
    double[] x = Fixtures.normal(random, ROWS + 20);
    double[] y = new double[ROWS + future];
    for (int row = 1; row < y.length; row++) {
      y[row] =
          row >= ROWS ? Double.NaN : 1 + 0.7 * y[row - 1] + 0.5 * x[row] + random.nextGaussian();
    }
    return Table.builder("series")
        .numbers("x", Arrays.copyOf(x, y.length))
        .numbers("y", y)
        .numbers("count", Arrays.stream(y).map(value -> Math.floor(Math.exp(value / 2))).toArray())
        .text(
            "sign",
            Arrays.stream(y)
                .mapToObj(value -> Double.isNaN(value) ? "" : value > 3 ? "high" : "low")
                .toArray(String[]::new))
        .build();
  }

  @Test
  void anAutoregressionHasItsClosedForm() {
    Table table = series(8);
    try (FittedModel model =
        SYNOD.fit(table, "y", spec("features=x lags=2 experts=1 prior=none"))) {
      double[] b =
          model.summary().coefficients().stream()
              .mapToDouble(Summary.Coefficient::estimate)
              .toArray();
      double noise = model.summary().expertDetails().get(0).noiseSd();
      Intervals forecast = model.forecast(table, 8, 50_000, 1).predictions().intervals(0.9);
      double[] y = table.numbers("y");
      double[] impulse = new double[10];
      double variance = 0;
      for (int step = 0; step < 8; step++) {
        int row = ROWS + step;
        y[row] = b[0] + b[1] * y[row - 1] + b[2] * y[row - 2] + b[3] * table.numbers("x")[row];
        impulse[step + 2] = step == 0 ? noise : b[1] * impulse[step + 1] + b[2] * impulse[step];
        variance += impulse[step + 2] * impulse[step + 2];
        double slack = step == 0 ? 1e-5 : 0.02;
        assertThat(forecast.mean()[step]).isCloseTo(y[row], within(slack));
        assertThat(forecast.sd()[step]).isCloseTo(Math.sqrt(variance), within(slack));
        assertThat(forecast.upper()[step])
            .isCloseTo(y[row] + 1.644854 * Math.sqrt(variance), within(2 * slack));
      }
    }
  }

  @Test
  void aChainOfClassesIsAPowerOfItsMatrix() {
    Table table = series(0);
    try (FittedModel model =
        SYNOD.fit(table, "sign", spec("features=none lags=1 experts=1 prior=none"))) {
      double[][] next =
          model.predict(Table.builder("t").text("sign", "high", "low", "").build()).probabilities();
      double high = table.text("sign").get(ROWS - 1).equals("high") ? 1 : 0;
      for (double[] step : model.forecast(table, 4, 20_000, 1).predictions().probabilities()) {
        high = high * next[1][0] + (1 - high) * next[2][0];
        assertThat(step[0]).isCloseTo(high, within(0.01));
      }
    }
  }

  /** Lags go with any gate, expert, family and method. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "y|gate=markov experts=2 restarts=2 family=student-t",
        "y|gate=markov experts=2x2 restarts=2 gate-features=y.lag1,x",
        "y|gate=markov experts=2 hidden=4 epochs=20",
        "y|gate=markov experts=1",
        "y|gate=recurrent experts=2 epochs=20",
        "y|gate=mlp experts=2 method=vi epochs=50 draws=8",
        "y|top-k=2 experts=4 epochs=20",
        "y|gate=localized experts=2 restarts=2 poly=2",
        "y|method=vb experts=1,2 restarts=2 draws=16",
        "y|expert=gp experts=1",
        "y|method=exact",
        "y|method=sghmc epochs=200 draws=12",
        "count|gate=markov experts=2 restarts=2 family=poisson",
        "y,count|gate=markov experts=2 restarts=2",
        "sign|gate=markov experts=2 restarts=2",
        "sign|gate=recurrent experts=2 family=categorical epochs=20"
      })
  void theFirstStepIsThePredictionOfTheNextRow(
      String target, String options, @TempDir Path folder) {
    Table table = series(3);
    try (FittedModel fitted = SYNOD.fit(table, target, spec("features=x lags=2 " + options))) {
      fitted.save(folder.resolve("m.synod"));
    }
    try (FittedModel model = SYNOD.load(folder.resolve("m.synod"))) {
      Predictions rows = model.predict(table).of(model.target());
      Predictions ahead = model.forecast(table, 3, 200, 1).predictions().of(model.target());
      assertThat(ahead.expertWeights()[0])
          .containsExactly(rows.expertWeights()[ROWS], within(1e-5));
      if (model.classes().isEmpty()) {
        assertThat(ahead.mean()[0]).isCloseTo(rows.mean()[ROWS], within(1e-4));
        assertThat(ahead.quantile(0.9)[0]).isCloseTo(rows.quantile(0.9)[ROWS], within(1e-4));
        assertThat(ahead.uncertainty().knowledge()[0])
            .isCloseTo(rows.uncertainty().knowledge()[ROWS], within(1e-4));
        assertThat(ahead.sd()[2]).isBetween(0.3 * ahead.sd()[0], 6 * ahead.sd()[0]);
        assertThat(rows.mean()[ROWS + 1]).isNaN();
      } else {
        assertThat(ahead.probabilities()[0])
            .containsExactly(rows.probabilities()[ROWS], within(1e-5));
        assertThat(rows.labels().get(0)).isEmpty();
      }
    }
  }

  @Test
  void intervalsCoverSwitchingSeriesAtOneStepAndAtTen() {
    int sequences = 800;
    int length = 40;
    double[] all = Generated.switching(sequences * length, 2).numbers("y");
    int[] seen = IntStream.range(0, all.length).filter(row -> row % length < length - 10).toArray();
    Table test =
        Table.builder("t")
            .numbers("y", all)
            .numbers(
                "s",
                IntStream.range(0, all.length)
                    .mapToDouble(row -> Math.floorDiv(row, length))
                    .toArray())
            .build();
    Table train =
        Table.builder("t")
            .numbers("y", Generated.switching(3_000, 1).numbers("y"))
            .numbers("s", new double[3_000])
            .build();
    try (FittedModel model =
        SYNOD.fit(train, "y", spec("lags=1 gate=markov experts=3 sequence=s restarts=4"))) {
      double[] future =
          IntStream.range(0, all.length)
              .filter(row -> row % length >= length - 10)
              .mapToDouble(row -> all[row])
              .toArray();
      double[] levels = model.forecast(test.select(seen), 10, 300, 1).predictions().cdf(future);
      for (int step : new int[] {0, 9}) {
        assertThat(
                IntStream.range(0, sequences)
                        .filter(i -> Math.abs(levels[10 * i + step] - 0.5) < 0.45)
                        .count()
                    / (double) sequences)
            .isBetween(0.86, 0.94);
      }
    }
  }

  @Test
  void whatItLacksIsNamed() {
    try (FittedModel model = SYNOD.fit(series(0), "y", spec("features=x lags=2 experts=1"));
        FittedModel plain = SYNOD.fit(series(0), "y", spec("features=x experts=1"))) {
      assertThatThrownBy(() -> model.forecast(series(2), 3))
          .hasMessageContainingAll("'x'", "3 steps", "which has 2");
      Table gap =
          Table.builder("t")
              .numbers("x", 1, 2, 3, 4)
              .numbers("y", 1, Double.NaN, 2, Double.NaN)
              .build();
      assertThatThrownBy(() -> model.forecast(gap, 1))
          .hasMessageStartingWith("t, row 2, column 'y': a forecast needs the last 2");
      assertThatThrownBy(() -> model.forecast(gap.select(0, 1), 1))
          .hasMessageEndingWith("the series has 1");
      assertThatThrownBy(() -> model.forecast(series(2), 0))
          .hasMessageStartingWith("--steps must be");
      assertThatThrownBy(() -> plain.forecast(series(2), 1))
          .hasMessageStartingWith("only a model with --lags");
    }
  }
}
