package dev.synod.gibbs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import ai.djl.ndarray.NDManager;
import dev.synod.Fixtures;
import dev.synod.gp.Kernel;
import dev.synod.gp.KernelPrior;
import dev.synod.gp.Members;
import dev.synod.gp.Plain;
import dev.synod.model.DirichletGate;
import dev.synod.nn.Weights;
import dev.synod.tensor.Host;
import dev.synod.tensor.Noise;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.numbers.gamma.LogGamma;
import org.apache.commons.statistics.distribution.NormalDistribution;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ChainTest {
  private static final double[][] X = {
    {-1.2, 0.3}, {-0.9, -0.2}, {-0.9, -0.2}, {0.4, 0.5}, {0.9, 0.1}, {1.3, 0.9}
  };
  private static final double[] Y = {0.5, 0.9, -0.4, -0.8, 0.1, 1.2};
  private static final double[] LOGS = {0, -0.9, 0, 0.4};
  private static final double NOISE_PRIOR_SD = 0.8;
  // A region's prior in two dimensions.
  private static final double SCATTER = 2;
  private static final double MEAN_ROWS = 2.0 / 3;
  private static final int SWEEPS = 150_000;

  /**
   * All 203 partitions, with everything else fixed, or with the noise and the concentration
   * integrated out.
   */
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void partitionsAreVisitedAsOftenAsEnumerationSays(boolean fixed) {
    KernelPrior prior =
        new KernelPrior(LOGS, new double[] {0, fixed ? 0 : NOISE_PRIOR_SD, 0, 0}, 1e-6);
    Chain chain =
        new Chain(
            new InfiniteMixture(X, X, Y, Kernel.MATERN52, prior, fixed ? 1.5 : null),
            List.of(IntStream.range(0, 6).toArray()),
            new SplittableRandom(1));
    Map<Set<Integer>, Double> seen = new HashMap<>();
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
      chain.sweep();
      seen.merge(
          chain.draw().experts().stream()
              .map(expert -> Arrays.stream(expert.rows()).map(row -> 1 << row).sum())
              .filter(set -> set > 0)
              .collect(Collectors.toSet()),
          1.0 / SWEEPS,
          Double::sum);
    }

    Map<Set<Integer>, Double> odds =
        partitions(63).collect(Collectors.toMap(sets -> sets, sets -> odds(sets, fixed)));
    double total = odds.values().stream().mapToDouble(value -> value).sum();
    double[] gaps =
        odds.keySet().stream()
            .mapToDouble(sets -> Math.abs(seen.getOrDefault(sets, 0.0) - odds.get(sets) / total))
            .toArray();

    assertThat(odds).hasSize(203);
    assertThat(Arrays.stream(gaps).max().orElseThrow()).isLessThan(0.004);
    assertThat(Arrays.stream(gaps).sum() / 2).isLessThan(0.02);
  }

  @Test
  void aDrawsGateIsItsPredictiveProbabilityOfEachExpert() {
    Region first = new Region(2);
    IntStream.range(0, 3).forEach(row -> first.change(X[row], 1));
    DirichletGate gate = new DirichletGate(new int[] {2}, 3);
    try (NDManager manager = Fixtures.manager()) {
      Weights weights =
          gate.weights(manager, List.of(List.of(first.forGate(3), new Region(2).forGate(1.5))));
      double[] logWeights =
          Host.doubles(
              gate.route(
                      weights.store(Noise.ENGINE),
                      Host.upload(manager, new double[] {1, X[3][0], X[3][1]}, 1, 3, 1),
                      false)
                  .logWeights());

      assertThat(logWeights[0] - logWeights[1])
          .isCloseTo(
              Math.log(3 / 1.5) + logInputs(0, 1, 2, 3) - logInputs(0, 1, 2) - logInputs(3),
              within(1e-10));
    }
  }

  @Test
  void aCurveThatGainsAndLosesRowsIsTheOneBuiltAfresh() {
    Random random = new Random(3);
    double[][] x =
        IntStream.range(0, 40).mapToObj(row -> Fixtures.normal(random, 2)).toArray(double[][]::new);
    double[] y = Fixtures.normal(random, 40);
    Curve curve =
        new Curve(new InfiniteMixture(x, x, y, Kernel.RBF, KernelPrior.vague(2, 1e-3), null), LOGS);
    for (int row : random.ints(2_000, 0, 40).toArray()) {
      if (Arrays.stream(curve.rows()).anyMatch(member -> member == row)) {
        curve.remove(row);
      } else {
        curve.add(row);
      }
    }

    assertThat(curve.logEvidence())
        .isCloseTo(
            Plain.logDensity(Kernel.RBF, LOGS, x, y, Members.whole(curve.rows())), within(1e-9));
  }

  /** Each as a set of bit masks. */
  private static Stream<Set<Integer>> partitions(int rows) {
    return rows == 0
        ? Stream.of(Set.of())
        : IntStream.rangeClosed(1, rows)
            .filter(set -> (set & ~rows) == 0 && (set & Integer.lowestOneBit(rows)) != 0)
            .boxed()
            .flatMap(set ->
                partitions(rows ^ set)
                    .map(rest ->
                        Stream.concat(rest.stream(), Stream.of(set)).collect(Collectors.toSet())));
  }

  private static double odds(Set<Integer> sets, boolean fixed) {
    DoubleUnaryOperator process =
        alpha ->
            Math.exp(
                sets.size() * Math.log(alpha) + LogGamma.value(alpha) - LogGamma.value(alpha + 6));
    double odds =
        fixed
            ? process.applyAsDouble(1.5)
            : IntStream.range(0, 3_000)
                .mapToDouble(i -> (i + 0.5) / 100)
                .map(alpha -> process.applyAsDouble(alpha) * Math.exp(-alpha))
                .sum();
    for (int set : sets) {
      int[] rows = IntStream.range(0, 6).filter(row -> (set >> row & 1) == 1).toArray();
      DoubleUnaryOperator targets =
          z ->
              Math.exp(
                  Plain.logDensity(
                      Kernel.MATERN52,
                      new double[] {LOGS[0], LOGS[1] + NOISE_PRIOR_SD * z, LOGS[2], LOGS[3]},
                      X,
                      Y,
                      Members.whole(rows)));
      odds *=
          Math.exp(LogGamma.value(rows.length) + logInputs(rows))
              * (fixed
                  ? targets.applyAsDouble(0)
                  : IntStream.rangeClosed(-50, 50)
                      .mapToDouble(i -> i / 10.0)
                      .map(z ->
                          0.1 * NormalDistribution.of(0, 1).density(z) * targets.applyAsDouble(z))
                      .sum());
    }
    return odds;
  }

  /** The normal-inverse-Wishart marginal likelihood in two dimensions, in closed form. */
  private static double logInputs(int... rows) {
    int n = rows.length;
    double[] mean =
        IntStream.range(0, 2)
            .mapToDouble(i -> Arrays.stream(rows).mapToDouble(row -> X[row][i]).sum() / n)
            .toArray();
    double[][] scatter = new double[2][2];
    for (int i = 0; i < 2; i++) {
      for (int j = 0; j < 2; j++) {
        scatter[i][j] =
            (i == j ? SCATTER : 0) + MEAN_ROWS * n / (MEAN_ROWS + n) * mean[i] * mean[j];
        for (int row : rows) {
          scatter[i][j] += (X[row][i] - mean[i]) * (X[row][j] - mean[j]);
        }
      }
    }
    double degrees = 7;
    DoubleUnaryOperator logGamma = a -> LogGamma.value(a) + LogGamma.value(a - 0.5);
    return -n * Math.log(Math.PI)
        + logGamma.applyAsDouble((degrees + n) / 2)
        - logGamma.applyAsDouble(degrees / 2)
        + degrees * Math.log(SCATTER)
        - (degrees + n)
            / 2
            * Math.log(scatter[0][0] * scatter[1][1] - scatter[0][1] * scatter[1][0])
        + Math.log(MEAN_ROWS / (MEAN_ROWS + n));
  }
}
