package dev.synod.nn;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import dev.synod.Fixtures;
import dev.synod.tensor.Autodiff;
import dev.synod.tensor.Host;
import dev.synod.tensor.Indexing;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Randomness;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ShortlistTest {
  private static final int TERMS = 4;
  private static final int EXPERTS = 150;
  private static final int ROWS = 1_000;

  private final NDManager manager = Fixtures.manager();
  private final Random random = new Random(1);

  @AfterEach
  void close() {
    manager.close();
  }

  /** The oracle is the paper's formulas on the whole matrix, with the same noise. */
  @ParameterizedTest
  @CsvSource({"1,1", "2,1", "3,2"})
  void theLossesAndTheirGradientsAreThoseOfTheWholeMatrix(int k, int copiesOfRows) {
    NoisyTopKGate gate =
        new NoisyTopKGate(new int[] {EXPERTS, EXPERTS}, TERMS, k, new Balance(0, 1));
    gate.initialize(manager, DataType.FLOAT64, new Shape(1, TERMS, 1));
    Weights weights =
        Weights.of(gate)
            .map(a -> Fixtures.normal(manager, random, a.getShape().getShape()).mul(0.5));
    NDArray series = Fixtures.normal(manager, random, ROWS + EXPERTS - 1);
    List<NDArray> at = new ArrayList<>(weights.arrays());
    at.add(Fixtures.normal(manager, random, copiesOfRows, TERMS, ROWS));
    Function<List<NDArray>, NDArray> shortlisted =
        all -> {
          Routing routing =
              gate.route(weights.withLearned(all).store(like -> series), all.get(2), true);
          return routing.balanceLoss().add(Ops.mean(routing.logWeights().flatten(1, 2), 1));
        };
    Function<List<NDArray>, NDArray> whole =
        all -> whole(all, Indexing.windows(series, EXPERTS).transpose(), k);

    assertThat(Host.doubles(shortlisted.apply(at)))
        .containsExactly(Host.doubles(whole.apply(at)), within(1e-10));
    List<NDArray> found = Autodiff.gradient(at, shortlisted);
    List<NDArray> expected = Autodiff.gradient(at, whole);
    for (int i = 0; i < 3; i++) {
      assertThat(Host.doubles(found.get(i)))
          .containsExactly(Host.doubles(expected.get(i)), within(1e-10));
    }
  }

  @Test
  void aMaskedExpertIsNeverChosen() {
    NoisyTopKGate gate = new NoisyTopKGate(new int[] {EXPERTS, 3}, TERMS, 2, new Balance(0.1, 0.1));
    gate.initialize(manager, DataType.FLOAT64, new Shape(1, TERMS, 1));

    Routing routing =
        gate.route(
            Weights.of(gate).store(new Randomness(1)),
            Fixtures.normal(manager, random, 1, TERMS, ROWS),
            true);

    assertThat(Host.longs(routing.experts().get(1))).containsOnly(0, 1, 2);
    assertThat(Host.doubles(routing.balanceLoss())[1]).isBetween(0.0, 0.05);
  }

  @Property(tries = 40, seed = "1")
  void theGreatestAreThoseOfASort(
      @ForAll @IntRange(min = 4, max = 700) int length,
      @ForAll @IntRange(min = 1, max = 4) int count) {
    try (NDManager own = Fixtures.manager()) {
      NDArray x = Fixtures.normal(own, new Random(length), 2, 5, length);

      assertThat(Host.longs(Indexing.greatest(x, count)))
          .containsExactly(Host.longs(Ops.narrow(x.neg().argSort(2), 2, 0, count)));
    }
  }

  private static NDArray whole(List<NDArray> all, NDArray noise, int k) {
    NDArray clean = all.get(0).matMul(all.get(2));
    NDArray sd = Ops.softplus(all.get(1).matMul(all.get(2)));
    NDArray noisy = clean.add(sd.mul(noise));
    NDArray top = noisy.topK(k + 1, 1, true, true).get(0);
    NDArray rival =
        Ops.where(
            noisy.gt(Ops.narrow(top, 1, k, 1)),
            Ops.narrow(top, 1, k, 1),
            Ops.narrow(top, 1, k - 1, 1));
    NDArray load = Ops.sum(Ops.normalCdf(clean.sub(rival).div(sd)), 2);
    NDArray variation = Ops.mean(load.square(), 1).div(Ops.mean(load, 1).square()).sub(1);
    return variation.add(
        Ops.mean(Ops.narrow(top, 1, 0, Math.max(k, 2)).logSoftmax(1).flatten(1, 2), 1));
  }
}
