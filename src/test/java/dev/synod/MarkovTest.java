package dev.synod;

import static dev.synod.Fixtures.SYNOD;
import static dev.synod.Fixtures.spec;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.synod.data.Generated;
import dev.synod.data.Table;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.function.IntUnaryOperator;
import java.util.function.ToDoubleFunction;
import java.util.function.UnaryOperator;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.statistics.distribution.NormalDistribution;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MarkovTest {
  private static final String SWITCHING = "features=none lags=1 gate=markov ";

  /** Hamilton's filter, from a fit's summary. A step with no target or lag only moves the chain. */
  private static double filter(Summary summary, double[] y, int... starts) {
    int count = summary.experts();
    UnaryOperator<double[]> move =
        from ->
            IntStream.range(0, count)
                .mapToDouble(to ->
                    IntStream.range(0, count)
                        .mapToDouble(
                            i -> from[i] * summary.expertDetails().get(i).transitions().get(to))
                        .sum())
                .toArray();
    double[] stationary =
        Stream.iterate(DoubleStream.generate(() -> 1.0 / count).limit(count).toArray(), move)
            .skip(3_000)
            .findFirst()
            .orElseThrow();
    double[] weights = stationary;
    double total = 0;
    for (int row = 0; row < y.length; row++) {
      boolean first = Arrays.binarySearch(starts, row) >= 0;
      weights = first ? stationary : move.apply(weights);
      if (!first && !Double.isNaN(y[row] + y[row - 1])) {
        double[] joint = new double[count];
        for (int i = 0; i < count; i++) {
          double mean =
              summary.coefficients().get(2 * i).estimate()
                  + summary.coefficients().get(2 * i + 1).estimate() * y[row - 1];
          joint[i] =
              weights[i]
                  * NormalDistribution.of(mean, summary.expertDetails().get(i).noiseSd())
                      .density(y[row]);
        }
        double density = Arrays.stream(joint).sum();
        total += Math.log(density);
        weights = Arrays.stream(joint).map(each -> each / density).toArray();
      }
    }
    return total;
  }

  @ParameterizedTest
  @ValueSource(strings = {"experts=3", "experts=(1+2)", "experts=3 method=adam epochs=60"})
  void theLikelihoodIsHamiltonsThroughGapsAndSequences(String options) {
    double[] y = Generated.switching(500, 1).numbers("y");
    y[40] = y[41] = y[199] = y[300] = Double.NaN;
    Table table =
        Table.builder("t")
            .numbers("y", y)
            .numbers("s", IntStream.range(0, 500).mapToDouble(row -> row < 200 ? 1 : 2).toArray())
            .build();
    try (FittedModel model =
        SYNOD.fit(table, "y", spec(SWITCHING + "sequence=s restarts=4 " + options))) {
      double expected = filter(model.summary(), y, 0, 200);
      assertThat(model.summary().rows()).isEqualTo(500 - 2 - 3 - 1 - 2);
      assertThat(model.summary().logLikelihood()).isCloseTo(expected, within(1e-2));
      Evaluation scores = model.evaluate(table);
      assertThat(-scores.nll() * scores.rows()).isCloseTo(expected, within(1e-2));
      assertThat(model.wasFittedTo(table)).isTrue();
    }
  }

  @Test
  void itFindsTheRegimesTheirNumberAndTheirLaws() {
    Table table = Generated.switching(9_000, 2); // enough that starts race on a sample
    try (FittedModel model = SYNOD.fit(table, "y", spec(SWITCHING + "restarts=3"))) {
      List<Summary.Expert> experts =
          model.summary().expertDetails().stream()
              .sorted(Comparator.comparing(Summary.Expert::noiseSd))
              .toList();
      assertThat(experts.stream().mapToDouble(Summary.Expert::noiseSd).toArray())
          .containsExactly(new double[] {0.2, 0.5, 1}, within(0.05));
      assertThat(experts)
          .allSatisfy(each ->
              assertThat(each.transitions().get(each.expert() - 1)).isCloseTo(0.96, within(0.012)));
      States states = model.states(table);
      double[] truth = table.numbers("regime");
      IntUnaryOperator right = row -> experts.get((int) truth[row] - 1).expert();
      ToDoubleFunction<double[][]> belief =
          all ->
              IntStream.range(0, truth.length)
                  .mapToDouble(row -> all[row][right.applyAsInt(row) - 1])
                  .average()
                  .orElseThrow();
      assertThat(
              IntStream.range(0, truth.length)
                  .filter(row -> states.path()[row] == right.applyAsInt(row))
                  .count())
          .isGreaterThan(8_600);
      assertThat(belief.applyAsDouble(states.smoothed()))
          .isGreaterThan(belief.applyAsDouble(states.filtered()) + 0.02);
    }
  }

  /**
   * With regimes that cannot be mistaken, a transition's logit has the standard error of a
   * proportion's.
   */
  @Test
  void inputsDriveTransitions() {
    Random random = new Random(3);
    double[] x = Fixtures.normal(random, 3_000);
    double[] y = new double[x.length];
    int[][] counts = new int[2][2];
    for (int row = 0, state = 0; row < x.length; row++) {
      int next =
          random.nextDouble() < 1 / (1 + Math.exp(state == 0 ? 2.5 - 1.5 * x[row] : -1)) ? 1 : 0;
      counts[state][next]++;
      state = next;
      y[row] = 20 * state + random.nextGaussian();
    }
    Table table = Table.builder("t").numbers("x", x).numbers("y", y).build();
    String options = "gate=markov experts=2 prior=none restarts=2 features=none";
    try (FittedModel driven = SYNOD.fit(table, "y", spec(options + " gate-features=x"));
        FittedModel fixed = SYNOD.fit(table, "y", spec(options))) {
      assertThat(gate(driven).stream().mapToDouble(Summary.Coefficient::estimate).toArray())
          .containsExactly(new double[] {-2.5, 1.5, 1, 0}, within(0.2));
      for (int from = 0; from < 2; from++) {
        assertThat(gate(fixed).get(from).estimate())
            .isCloseTo(Math.log((double) counts[from][1] / counts[from][0]), within(0.01));
        assertThat(gate(fixed).get(from).sd())
            .isCloseTo(Math.sqrt(1.0 / counts[from][0] + 1.0 / counts[from][1]), within(1e-3));
      }
    }
  }

  @Test
  void manySequencesLearnWhereTheyStart() {
    Random random = new Random(4);
    Table table =
        Table.builder("t")
            .numbers(
                "s", IntStream.range(0, 400).mapToDouble(row -> Math.floorDiv(row, 10)).toArray())
            .numbers(
                "y",
                IntStream.range(0, 400)
                    .mapToDouble(row -> (row % 10 < 3 ? 0 : 10) + random.nextGaussian())
                    .toArray())
            .build();
    try (FittedModel model =
        SYNOD.fit(table, "y", spec("gate=markov experts=2 sequence=s restarts=2"))) {
      assertThat(model.predict(table).mean()[10]).isCloseTo(0, within(0.6));
    }
  }

  @Test
  void aMemoryBeatsAGateThatHasNone() {
    Table train = Generated.switching(3_000, 5);
    Table test = Generated.switching(3_000, 6);
    ToDoubleFunction<String> nll =
        options -> {
          try (FittedModel model =
              SYNOD.fit(train, "y", spec("features=none lags=1 experts=3 restarts=2 " + options))) {
            return model.evaluate(test).nll();
          }
        };
    double best = nll.applyAsDouble("gate=markov");
    assertThat(nll.applyAsDouble("gate=markov method=adam")).isCloseTo(best, within(0.01));
    assertThat(nll.applyAsDouble("gate=recurrent")).isCloseTo(best, within(0.05));
    assertThat(nll.applyAsDouble("gate=mlp epochs=20")).isGreaterThan(best + 0.15);
  }

  @Test
  void anMlpGateGivesOneExpertTwoRegions() {
    Table train = Fixtures.mixed(1_000, 1);
    try (FittedModel model =
        SYNOD.fit(train, "side", spec("features=none gate-features=a,b gate=mlp experts=2"))) {
      assertThat(model.evaluate(Fixtures.mixed(1_000, 2)).accuracy()).isGreaterThan(0.92);
    }
  }

  private static List<Summary.Coefficient> gate(FittedModel model) {
    return model.summary().coefficients().stream().filter(c -> c.part().equals("gate")).toList();
  }
}
