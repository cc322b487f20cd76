package dev.synod.nn;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.training.ParameterStore;
import dev.synod.Fixtures;
import dev.synod.tensor.Host;
import java.util.Arrays;
import java.util.Random;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.apache.commons.statistics.distribution.NormalDistribution;
import org.junit.jupiter.api.Test;

/** Holds the gate to plain loops over the equations of Shazeer et al. (2017). */
class NoisyTopKGateTest {
  private static final int TERMS = 3;
  private static final int ROWS = 7;

  @Property(tries = 80, seed = "1")
  void followsThePaper(
      @ForAll @IntRange(min = 2, max = 11) int experts,
      @ForAll @IntRange(min = 2, max = 11) int wantedK,
      @ForAll @IntRange(min = 0, max = 3) int masked,
      @ForAll boolean withLoad,
      @ForAll int seed) {
    int k = Math.min(wantedK, experts);
    Balance balance = new Balance(0.3, withLoad ? 0.7 : 0);
    // The second replica only widens the stack, so that the first has masked experts.
    NoisyTopKGate gate =
        new NoisyTopKGate(new int[] {experts, experts + masked}, TERMS, k, balance);
    try (NDManager manager = Fixtures.manager()) {
      Random random = new Random(seed);
      Weights weights = randomWeights(gate, manager, random);
      NDArray x = Fixtures.normal(manager, random, 1, TERMS, ROWS);
      NDArray noise = Fixtures.normal(manager, random, 1, experts + masked, ROWS);
      Paper paper = new Paper(weights, x, noise, experts, k);

      Routing training = gate.route(weights.store(like -> noise), x, true);
      Routing predicting = gate.route(weights.store(like -> noise), x, false);

      assertWeights(training, experts + masked, paper, paper.noisy);
      assertWeights(predicting, experts + masked, paper, paper.clean);
      assertThat(predicting.logWeights().size(1)).isEqualTo(k);
      assertThat(predicting.balanceLoss()).isNull();
      assertThat(Host.doubles(training.balanceLoss())[0])
          .isCloseTo(
              0.3 * paper.importanceLoss() + balance.load() * paper.loadLoss(), within(1e-9));
    }
  }

  @Test
  void withOneChosenTheWinnerTakesAllAtPrediction() {
    NoisyTopKGate gate = new NoisyTopKGate(new int[] {5}, TERMS, 1, new Balance(0.1, 0.1));
    try (NDManager manager = Fixtures.manager()) {
      Random random = new Random(3);
      Weights weights = randomWeights(gate, manager, random);
      NDArray x = Fixtures.normal(manager, random, 1, TERMS, ROWS);
      NDArray noise = Fixtures.normal(manager, random, 1, 5, ROWS);
      Paper paper = new Paper(weights, x, noise, 5, 1);

      Routing predicting = gate.route(weights.store(like -> noise), x, false);

      assertWeights(predicting, 5, paper, paper.clean);
      assertThat(Host.doubles(predicting.logWeights())).containsOnly(0);
      assertThat(gate.route(weights.store(like -> noise), x, true).winnerOnly()).isTrue();
    }
  }

  @Test
  void isAnOrdinaryBlock() {
    NoisyTopKGate gate = new NoisyTopKGate(new int[] {5, 5}, TERMS, 2, new Balance(0, 0));
    try (NDManager manager = Fixtures.manager()) {
      Shape input = new Shape(1, TERMS, ROWS);
      gate.initialize(manager, DataType.FLOAT32, input);

      NDList outputs =
          gate.forward(new ParameterStore(manager, false), new NDList(manager.ones(input)), false);

      assertThat(outputs.getShapes()).containsExactly(gate.getOutputShapes(new Shape[] {input}));
    }
  }

  private static Weights randomWeights(Gate gate, NDManager manager, Random random) {
    gate.initialize(manager, DataType.FLOAT64, new Shape(1, TERMS, ROWS));
    Weights start = Weights.of(gate);
    return start.withLearned(
        start.learned().stream()
            .map(a -> Fixtures.normal(manager, random, a.getShape().getShape()))
            .toList());
  }

  private static void assertWeights(Routing routing, int width, Paper paper, double[][] logits) {
    double[] actual = Host.doubles(routing.weightsOfAll(width));
    for (int row = 0; row < ROWS; row++) {
      double[] expected = Arrays.copyOf(paper.gate(logits[row]), width);
      for (int expert = 0; expert < width; expert++) {
        assertThat(actual[expert * ROWS + row]).isCloseTo(expected[expert], within(1e-12));
      }
    }
  }

  /** The first replica, {@code [row][expert]}. */
  private static final class Paper {
    private final int k;
    private final double[][] clean;
    private final double[][] noiseSd;
    private final double[][] noisy;

    Paper(Weights weights, NDArray x, NDArray noise, int experts, int k) {
      this.k = k;
      clean = new double[ROWS][experts];
      noiseSd = new double[ROWS][experts];
      noisy = new double[ROWS][experts];
      double[] gate = Host.doubles(weights.learned().get(0));
      double[] noiseWeight = Host.doubles(weights.learned().get(1));
      double[] terms = Host.doubles(x);
      double[] draws = Host.doubles(noise);
      for (int row = 0; row < ROWS; row++) {
        for (int i = 0; i < experts; i++) {
          double raw = 0;
          for (int term = 0; term < TERMS; term++) {
            clean[row][i] += gate[i * TERMS + term] * terms[term * ROWS + row];
            raw += noiseWeight[i * TERMS + term] * terms[term * ROWS + row];
          }
          noiseSd[row][i] = Math.log1p(Math.exp(raw));
          noisy[row][i] = clean[row][i] + draws[i * ROWS + row] * noiseSd[row][i];
        }
      }
    }

    /** Softmax(KeepTopK(logits, k)). */
    double[] gate(double[] logits) {
      double kth = kthExcluding(logits, -1);
      double[] kept = Arrays.stream(logits).map(v -> v >= kth ? Math.exp(v) : 0).toArray();
      double total = Arrays.stream(kept).sum();
      return Arrays.stream(kept).map(v -> v / total).toArray();
    }

    double importanceLoss() {
      return squaredVariation(i -> Arrays.stream(noisy).mapToDouble(row -> gate(row)[i]).sum());
    }

    double loadLoss() {
      return squaredVariation(
          i -> IntStream.range(0, ROWS).mapToDouble(row -> chance(row, i)).sum());
    }

    private double chance(int row, int expert) {
      double gap = clean[row][expert] - kthExcluding(noisy[row], expert);
      return NormalDistribution.of(0, 1)
          .cumulativeProbability(gap / Math.max(1e-3, noiseSd[row][expert]));
    }

    private double kthExcluding(double[] values, int excluded) {
      double[] others =
          IntStream.range(0, values.length)
              .filter(i -> i != excluded)
              .mapToDouble(i -> values[i])
              .sorted()
              .toArray();
      return others.length < k ? Double.NEGATIVE_INFINITY : others[others.length - k];
    }

    private double squaredVariation(IntToDoubleFunction use) {
      double[] values = IntStream.range(0, clean[0].length).mapToDouble(use).toArray();
      double mean = Arrays.stream(values).average().orElseThrow();
      return Arrays.stream(values).map(v -> Math.pow(v / mean - 1, 2)).average().orElseThrow();
    }
  }
}
