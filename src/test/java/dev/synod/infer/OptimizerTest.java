package dev.synod.infer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import dev.synod.Fixtures;
import dev.synod.data.Rows;
import dev.synod.model.Average;
import dev.synod.model.Mixture;
import dev.synod.model.Mixtures;
import dev.synod.nn.Prior;
import dev.synod.nn.Weights;
import dev.synod.tensor.Host;
import dev.synod.tensor.Noise;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Randomness;
import dev.synod.tensor.Torch;
import java.util.Arrays;
import java.util.Map;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class OptimizerTest {
  private final NDManager manager = Fixtures.manager();
  private final Random random = new Random(1);

  @AfterEach
  void close() {
    manager.close();
  }

  @ParameterizedTest
  @MethodSource("dev.synod.model.Mixtures#all")
  void aReplicaInAStackTrainsAsItWouldAlone(Mixtures kind) {
    Mixture stack = kind.build(5, 4, 2);
    Mixture single = kind.build(4);
    Weights start = Mixtures.weights(stack, manager, random);
    Rows rows = kind.rows(manager, random, kind.mlp() ? 3 : 1, 40);
    NDArray noise = Fixtures.normal(manager, random, 1, 5, 16);
    Noise same = like -> Ops.narrow(noise, 1, 0, like.size(1));

    Weights together = train(stack, start, rows, same, null).weights();
    Weights alone =
        train(
                single,
                secondReplica(stack, start, single),
                rows.ofReplicas(Host.indices(manager, 1)),
                same,
                null)
            .weights();

    assertThat(flat(secondReplica(stack, together, single)))
        .containsExactly(flat(alone), within(1e-6));
    assertThat(flat(alone)).isNotEqualTo(flat(secondReplica(stack, start, single)));
  }

  @Test
  void aReplicaThatDivergesLeavesTheOthersAlone() {
    Mixtures kind = new Mixtures("top-2", true, "gaussian", false);
    Mixture stack = kind.build(4, 4, 4);
    Weights start = Mixtures.weights(stack, manager, random);
    Weights poisoned = start.map(NDArray::duplicate);
    NDArray second = Host.indices(manager, 1);
    poisoned.put(second, start.select(second).map(a -> Ops.scale(a, Double.NaN)));
    Rows rows = kind.rows(manager, random, 3, 40);
    Optimizer.Validation validation = new Optimizer.Validation(rows, scorer(stack), 1_000);

    Optimizer.Result clean = train(stack, start, rows, null, validation);
    Optimizer.Result result = train(stack, poisoned, rows, null, validation);

    NDArray others = Host.indices(manager, 0, 2);
    assertThat(flat(result.weights().select(others)))
        .containsExactly(flat(clean.weights().select(others)), within(1e-9));
    assertThat(result.best().get(1).score()).isEqualTo(Double.NEGATIVE_INFINITY);
  }

  @Test
  void earlyStoppingKeepsEachReplicasBestWeights() {
    Mixtures kind = new Mixtures("softmax", true, "gaussian", false);
    Mixture stack = kind.build(4, 3, 2);
    Rows held = kind.rows(manager, random, 1, 100);
    Rows noise = kind.rows(manager, random, 1, 20);
    Meter meter = new Meter(done -> {});

    Optimizer.Result result =
        new Optimizer(16, 100_000, Schedule.constant(0.02))
            .run(
                posterior(stack, null, 20),
                Mixtures.weights(stack, manager, random),
                noise,
                new Optimizer.Validation(held, scorer(stack), 100),
                new Randomness(1),
                meter);

    assertThat(scorer(stack).score(result.weights(), held))
        .containsExactly(
            result.best().stream().mapToDouble(Optimizer.Check::score).toArray(), within(1e-12));
    assertThat(meter.modelSteps()).isLessThan(3_000);
  }

  @Test
  void aDispatchedReplicaTrainsAsItWouldAloneUnderAPrior() {
    Mixtures kind = new Mixtures("top-2", true, "gaussian", false);
    Mixture stack = kind.build(1200, 20);
    Weights start = Mixtures.weights(stack, manager, random);
    Rows rows = kind.rows(manager, random, 1, 40);
    NDArray first = Host.indices(manager, 0);

    Weights together = train(stack, start, rows, null, null).weights();

    assertThat(stack.experts().dispatches(2)).isTrue();
    NDArray alone =
        Weights.flatten(train(stack, start.select(first), rows, null, null).weights().learned());
    assertThat(
            Host.doubles(alone.sub(Weights.flatten(together.select(first).learned())).abs().max())[
                0])
        .isLessThan(1e-8);
  }

  @Test
  void eachReplicaStopsAtItsOwnStep() {
    Mixtures kind = new Mixtures("top-2", false, "gaussian", false);
    Mixture stack = kind.build(4, 4, 3);
    Weights start = Mixtures.weights(stack, manager, random);
    Rows rows = kind.rows(manager, random, 3, 40);
    long[] steps = {31, 7, 60};
    Meter meter = new Meter(done -> {});

    Weights each =
        new Optimizer(16, 60, Schedule.constant(0.02))
            .runEach(posterior(stack, null, 40), start, rows, steps, new Randomness(1), meter)
            .weights();

    assertThat(meter.modelSteps()).isEqualTo(98);
    for (int replica = 0; replica < 3; replica++) {
      Weights all =
          new Optimizer(16, steps[replica], Schedule.constant(0.02))
              .run(posterior(stack, null, 40), start, rows, null, new Randomness(1), meter)
              .weights();
      NDArray index = Host.indices(manager, replica);
      assertThat(flat(each.select(index))).containsExactly(flat(all.select(index)), within(1e-9));
    }
  }

  @Test
  void aCurveHoldsEachReplicasOwnMeanLikelihood() {
    Mixtures kind = new Mixtures("softmax", false, "gaussian", false);
    Mixture stack = kind.build(2, 3);
    Weights start = Mixtures.weights(stack, manager, random);
    Rows rows = kind.rows(manager, random, 1, 40);

    Optimizer.Result still =
        new Optimizer(8, 75, Schedule.constant(0))
            .runEach(
                posterior(stack, null, 40),
                start,
                rows,
                new long[] {25, 75},
                new Randomness(1),
                new Meter(done -> {}));

    double[] expected = scorer(stack).score(start, rows);
    assertThat(still.curves().get(1))
        .extracting(Optimizer.Point::steps)
        .containsExactly(25L, 50L, 75L);
    for (int replica = 0; replica < 2; replica++) {
      for (Optimizer.Point point : still.curves().get(replica)) {
        assertThat(point.training()).isCloseTo(expected[replica], within(1e-9));
      }
    }
  }

  @Test
  void shardsTrainAsTheWholeStackDoes() {
    Mixtures kind = new Mixtures("top-2", false, "categorical", false);
    Mixture stack = kind.build(4, 4, 3, 3, 2);
    Weights start = Mixtures.weights(stack, manager, random);
    Rows rows = kind.rows(manager, random, 5, 40);
    Shards.Training training =
        (shard, weights, share) ->
            train(
                stack,
                weights,
                share.apply(rows),
                null,
                new Optimizer.Validation(share.apply(rows), scorer(stack), 1_000));

    Optimizer.Result whole = Torch.withThreads(1, () -> Shards.train(start, 1 << 20, training));
    Optimizer.Result dealt = Torch.withThreads(3, () -> Shards.train(start, 1 << 20, training));

    assertThat(flat(dealt.weights())).containsExactly(flat(whole.weights()), within(1e-9));
    for (int replica = 0; replica < 5; replica++) {
      assertThat(dealt.best().get(replica).score())
          .isCloseTo(whole.best().get(replica).score(), within(1e-9));
    }
  }

  @Test
  void adamMatchesItsPaper() {
    Mixture mixture = new Mixtures("softmax", false, "bernoulli", false).build(2);
    Weights start = Mixtures.weights(mixture, manager, random);
    Adam adam =
        new Adam(
            start.copy(),
            ((Schedule) step -> 0.1 / (1 + step)).faster(start.learnedParameters().get(0), 3));
    double[] expected = flat(start);
    double[] first = new double[expected.length];
    double[] second = new double[expected.length];
    for (int step = 1; step <= 5; step++) {
      Weights gradient = Mixtures.weights(mixture, manager, random);
      adam.step(Gradient.dense(gradient.learned()), Noise.ENGINE);
      double[] g = flat(gradient);
      for (int i = 0; i < g.length; i++) {
        first[i] = 0.9 * first[i] + 0.1 * g[i];
        second[i] = 0.999 * second[i] + 0.001 * g[i] * g[i];
        double size = Math.sqrt(second[i] / (1 - Math.pow(0.999, step))) + 1e-8;
        expected[i] +=
            (i < start.learned().get(0).size() ? 3 : 1)
                * 0.1
                / step
                * first[i]
                / (1 - Math.pow(0.9, step))
                / size;
      }
    }
    assertThat(flat(adam.position())).containsExactly(expected, within(1e-7));
  }

  @Property(tries = 30, seed = "1")
  void everyRowIsUsedEquallyOften(
      @ForAll @IntRange(min = 2, max = 40) int count,
      @ForAll @IntRange(min = 1, max = 50) int size,
      @ForAll @IntRange(min = 1, max = 5) int stretch) {
    try (NDManager own = Fixtures.manager()) {
      NDArray numbers = own.arange(count).toType(DataType.FLOAT32, false).reshape(1, 1, count);
      ShuffledBatches batches =
          new ShuffledBatches(new Rows(numbers, numbers.neg()), size, stretch, new Randomness(1));
      int[] uses = new int[count];
      for (int step = 0; step < count; step++) {
        Rows batch = batches.get(step, 1);
        assertThat(batch.targets().neg()).isEqualTo(batch.terms());
        Arrays.stream(Host.doubles(batch.terms())).forEach(row -> uses[(int) row]++);
      }
      assertThat(uses).containsOnly(Math.min(size, count));
    }
  }

  @Test
  void schedulesFollowTheirFormulas() {
    assertThat(Schedule.cosine(0.2, 100).rate(50)).isCloseTo(0.1, within(1e-12));
    assertThat(Schedule.exponential(0.2, 0.75, 10).rate(29))
        .isCloseTo(0.2 * 0.75 * 0.75, within(1e-12));
  }

  /** Uses the loop's noise unless {@code fixed} is given. */
  private static LogPosterior posterior(Mixture mixture, Noise fixed, int rows) {
    return new LogPosterior(
        (weights, batch, noise) ->
            mixture.objective(weights.store(fixed == null ? noise : fixed), batch),
        Prior.normal(3),
        rows);
  }

  private static Optimizer.Result train(
      Mixture mixture, Weights start, Rows rows, Noise noise, Optimizer.Validation validation) {
    return new Optimizer(16, validation == null ? 12 : 80, Schedule.constant(0.02))
        .run(
            posterior(mixture, noise, rows.count()),
            start,
            rows,
            validation,
            new Randomness(1),
            new Meter(done -> {}));
  }

  private static Optimizer.Scorer scorer(Mixture mixture) {
    return (weights, rows) ->
        Host.doubles(Ops.mean(mixture.logLikelihood(weights.store(Noise.ENGINE), rows), 1));
  }

  private static Weights secondReplica(Mixture stack, Weights weights, Mixture single) {
    Map<String, NDArray> arrays = new Average(stack, weights).arrays();
    return Weights.assemble(
        single,
        p -> Ops.narrow(Ops.narrow(arrays.get(p.getName()), 0, 1, 1), 1, 0, p.getShape().get(1)));
  }

  private static double[] flat(Weights weights) {
    return Host.doubles(Weights.flatten(weights.learned()));
  }
}
