package dev.synod.paper;

import static dev.synod.Fixtures.SYNOD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import dev.synod.Fixtures;
import dev.synod.data.Scale;
import dev.synod.infer.Diagnostics;
import dev.synod.infer.Meter;
import dev.synod.infer.Schedule;
import dev.synod.tensor.Host;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Torch;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LearnersTest {
  private static final int ROWS = 640;
  private static final int DRAWS = 2_000;

  private final NDManager manager = Fixtures.manager();

  @AfterEach
  void close() {
    manager.close();
  }

  @ParameterizedTest
  @CsvSource({"sghmc,1", "vi,1", "sghmc,0.1", "vi,0.1"})
  void eachReplicaDrawsFromThePosteriorOfItsOwnRows(String model, double temperature) {
    Stack stack =
        stack(
            LongStream.of(1, 2, 3)
                .mapToObj(seed ->
                    trial(
                        new Problem(true, 1, seed),
                        DRAWS,
                        ROWS,
                        model.equals("vi") ? 12_000 : 24_000))
                .toList());

    Draws draws =
        Torch.withThreads(
            1,
            () ->
                model.equals("vi")
                    ? new VariationalAverage(64, temperature)
                        .fit(stack, stack.rows(), DRAWS)
                        .draws()
                    : new SampledAverage(temperature).fit(stack));

    double[] weights = Host.doubles(draws.weights().arrays().get(0));
    for (int replica = 0; replica < 3; replica++) {
      Dataset rows = stack.data(stack.trials().get(replica)).first(ROWS);
      double sd =
          Problem.NOISE_SD * Math.sqrt(temperature / ROWS); // near enough, as x is standardised
      for (int term = 0; term < 2; term++) {
        Scale found = Scale.of(Diagnostics.series(weights, 3, DRAWS, term)[replica]);
        assertThat(found.center()).isCloseTo(leastSquares(rows)[term], within(0.35 * sd));
        assertThat(found.sd()).isCloseTo(sd, withinPercentage(20));
      }
    }
  }

  @Test
  void theExactAverageScoresAsLeastSquaresDoes() {
    List<Trial> trials =
        IntStream.of(2, 4)
            .mapToObj(degree -> trial(new Problem(true, degree, 1), 0, 10_000, 0))
            .toList();

    List<Result> results = new ExactAverage().run(stack(trials));

    for (int i = 0; i < 2; i++) {
      Dataset data = trials.get(i).problem().generate();
      double[] line = leastSquares(data.first(10_000));
      double[] mean =
          Arrays.stream(data.test().inputs().get(0)).map(x -> line[0] + line[1] * x).toArray();
      Scores.OfNumbers expected =
          (Scores.OfNumbers) Scores.ofNumbers(data.test(), mean, new double[2_000]);
      assertThat(results.get(i).risk()).isCloseTo(expected.risk(), within(1e-5));
      assertThat(results.get(i).sampledMse()).isCloseTo(expected.loss() + 0.01, within(1e-5));
    }
  }

  @Test
  void aMixtureEndsAsItWouldAloneWhateverElseIsInItsStack() {
    Trial two = trial(new Problem(false, 3, 1), 2, ROWS, 60);
    Learner learner = new LinearMixtures(false, Schedule.constant(0.05), 0);

    List<Result> together =
        learner.run(stack(List.of(trial(new Problem(false, 5, 1), 4, ROWS, 100), two)));

    assertThat(together.get(1).loss())
        .isCloseTo(learner.run(stack(List.of(two))).get(0).loss(), within(1e-4));
    assertThat(together.get(1).used()).isBetween(1, 2);
  }

  @Test
  void setsOfDifferentLengthsCountEachOfTheirRowsEqually() {
    Dataset data = new Problem(true, 2, 1).generate();

    double[] means =
        Host.doubles(
            Ops.mean(
                Dataset.upload(List.of(data.first(100), data.first(250)), manager).targets(), 2));

    assertThat(means)
        .containsExactly(
            new double[] {
              Scale.of(data.first(100).targets()).center(),
              Scale.of(data.first(250).targets()).center()
            },
            within(1e-6));
  }

  @Test
  void basesAreOrthonormalAndNested() {
    Dataset data = new Problem(false, 4, 1).generate().first(300);

    NDArray terms = new PolynomialBases(data, manager).rows(data).terms();

    double[] products = Host.doubles(terms.batchMatMul(terms.swapAxes(1, 2)).div(300));
    for (int i = 0; i < products.length; i++) {
      int size = new Problem(false, i / (45 * 45) + 1, 1).vcDimension();
      assertThat(products[i])
          .isCloseTo(i % 45 == i / 45 % 45 && i % 45 < size ? 1 : 0, within(1e-4));
    }
  }

  @Test
  void modelsBeyondThePaperComeNearTheNoise() {
    Trial regression = trial(new Problem(true, 4, 11), 8, 10_000, 0);
    Trial classes = trial(new Problem(false, 4, 11), 8, 2_500, BasisAverage.STEPS);

    assertThat(new BasisAverage().run(stack(List.of(regression))).get(0).risk())
        .isBetween(0.0045, 0.0055);
    assertThat(new BasisAverage().run(stack(List.of(classes))).get(0).accuracy())
        .isGreaterThan(0.97);
    assertThat(
            new DefaultMixture(SYNOD.withThreads(1)).run(stack(List.of(regression))).get(0).risk())
        .isBetween(0.0045, 0.02);
  }

  private Stack stack(List<Trial> trials) {
    return new Stack(trials, manager, new Meter(done -> {}), notice -> fail(notice));
  }

  private static Trial trial(Problem problem, int members, int rows, long steps) {
    return new Trial(Experiment.REGRESSION, problem, "model", members, rows, steps);
  }

  /** The intercept and the slope. */
  private static double[] leastSquares(Dataset rows) {
    double[] x = rows.inputs().get(0);
    Scale ofX = Scale.of(x);
    double meanY = Scale.of(rows.targets()).center();
    double slope =
        IntStream.range(0, x.length)
                .mapToDouble(i -> ofX.standardize(x[i]) * (rows.targets()[i] - meanY))
                .sum()
            / (x.length - 1)
            / ofX.sd();
    return new double[] {meanY - slope * ofX.center(), slope};
  }
}
