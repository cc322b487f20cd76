package dev.synod.infer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Block;
import ai.djl.nn.SequentialBlock;
import ai.djl.nn.core.Linear;
import ai.djl.nn.norm.Dropout;
import ai.djl.training.loss.Loss;
import dev.synod.Fixtures;
import dev.synod.data.InputException;
import dev.synod.nn.BalancedLoss;
import dev.synod.nn.MixtureLayer;
import dev.synod.nn.Weights;
import dev.synod.tensor.Autodiff;
import dev.synod.tensor.DeviceException;
import dev.synod.tensor.Host;
import dev.synod.tensor.Noise;
import dev.synod.tensor.Ops;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SparseTrainerTest {
  private static final Shape INPUT = new Shape(1, 4);

  private final NDManager manager = Fixtures.manager();
  @TempDir Path folder;

  @AfterEach
  void close() {
    manager.close();
  }

  /** Wide experts are updated in place, and narrow ones as gathered copies. */
  @ParameterizedTest
  @CsvSource({"40,3", "5,20000"})
  void denseAdamIsPlainAdamOnThePlainGradient(int experts, int hidden) {
    MixtureLayer layer =
        MixtureLayer.builder(4, 4)
            .experts(experts)
            .hidden(hidden)
            .noise(false)
            .balance(0, 0)
            .build();
    SparseTrainer trainer = SparseTrainer.builder(layer, manager, INPUT).denseAdam(true).build();
    Adam plain = new Adam(Weights.of(layer).copy(), Schedule.constant(1e-3));

    for (int step = 0; step < 6; step++) {
      NDArray x = batch(step, 2);
      Weights at = plain.position();
      List<NDArray> gradient =
          Autodiff.gradient(
              at.learned(),
              all ->
                  layer
                      .forward(at.withLearned(all).store(Noise.ENGINE), new NDList(x), true)
                      .head()
                      .square()
                      .mean()
                      .neg());
      plain.step(Gradient.dense(gradient), Noise.ENGINE);
      trainer.step(new NDList(x), y -> y.head().square());
    }

    NDArray gaps =
        Weights.flatten(Weights.of(layer).learned())
            .sub(Weights.flatten(plain.position().learned()));
    assertThat(Host.doubles(gaps.abs().max())[0]).isLessThan(1e-5);
  }

  @Test
  void aLossThatReadsTheWeightsMovesThemAllAndOneThatIgnoresThemNone() {
    MixtureLayer layer = MixtureLayer.builder(4, 4).experts(100).noise(false).balance(0, 0).build();
    SparseTrainer trainer = SparseTrainer.builder(layer, manager, INPUT).build();
    NDArray weights = layer.getParameters().valueAt(1).getArray();
    NDArray x = batch(0, 2);
    x.setRequiresGradient(true);
    double[] before = Host.doubles(weights);

    trainer.step(new NDList(x), y -> x.square());
    assertThat(Host.doubles(weights)).containsExactly(before);
    trainer.step(new NDList(x), y -> y.head().sum().add(Ops.scale(weights.abs().sum(), 1e3)));

    double[] after = Host.doubles(weights);
    assertThat(IntStream.range(0, before.length))
        .allMatch(i -> (after[i] - before[i]) * before[i] < 0);
  }

  @Test
  void aStepMovesTheExpertsThatItUsedAndNoOthers() {
    MixtureLayer layer = MixtureLayer.builder(4, 4).experts(100).twoLevel().build();
    SparseTrainer trainer = SparseTrainer.builder(layer, manager, INPUT).build();
    trainer.step(new NDList(batch(0, 50)), y -> y.head().square());
    NDArray weights = layer.getParameters().valueAt(4).getArray().stopGradient();
    NDArray before = weights.duplicate();
    layer.resetLoad();

    trainer.step(new NDList(batch(1, 5)), y -> y.head().square());

    double[] moved = Host.doubles(Ops.sum(weights.sub(before).abs().reshape(100, -1), 1));
    assertThat(IntStream.range(0, 100))
        .allMatch(expert -> (moved[expert] > 0) == (layer.load()[expert] > 0));
  }

  @Test
  void aStepAnswersWithItsLossAndTheInputsGradient() {
    Block layer = MixtureLayer.builder(4, 4).noise(false).balance(0, 0).build();
    SparseTrainer trainer = SparseTrainer.builder(layer, manager, INPUT).build();
    NDArray x = batch(0, 6);
    Function<List<NDArray>, NDArray> loss =
        at ->
            layer
                .forward(Weights.of(layer).store(Noise.ENGINE), new NDList(at), true)
                .head()
                .square()
                .mean();
    double expected = Host.doubles(loss.apply(List.of(x)))[0];
    double[] slope = Host.doubles(Autodiff.gradient(List.of(x), loss).get(0));
    x.setRequiresGradient(true);
    int live = manager.getManagedArrays().size();

    try (NDList answer = trainer.step(new NDList(x), y -> y.head().square())) {
      assertThat(answer.head().getFloat()).isCloseTo((float) expected, within(1e-6f));
      assertThat(Host.doubles(answer.get(1))).containsExactly(slope, within(1e-6));
    }
    assertThat(manager.getManagedArrays()).hasSize(live);
  }

  /** DJL's own l2Loss alone would read its factor from freed memory here. */
  @Test
  void aGarbageCollectionBeforeTheBackwardPassDoesNotSpoilTheGradient() {
    Block layer = Linear.builder().setUnits(4).build();
    SparseTrainer trainer =
        SparseTrainer.builder(layer, manager, INPUT).schedule(Schedule.constant(0)).build();
    NDArray x = batch(0, 6);
    x.setRequiresGradient(true);
    NDList zeros = new NDList(x.zerosLike());
    double[] expected =
        Host.doubles(trainer.step(new NDList(x), y -> Ops.scale(y.head().square(), 0.5)).get(1));

    NDArray found =
        trainer.step(new NDList(x), y -> afterCollecting(Loss.l2Loss().evaluate(zeros, y))).get(1);

    assertThat(Host.doubles(found)).containsExactly(expected, within(1e-6));
    Loss loss = new BalancedLoss(Loss.l2Loss());
    NDArray slope =
        Autodiff.gradient(List.of(x), at -> afterCollecting(loss.evaluate(zeros, new NDList(at))))
            .get(0);
    assertThat(Host.doubles(slope.mul(24))).containsExactly(Host.doubles(x), within(1e-5));
  }

  private static NDArray afterCollecting(NDArray value) {
    System.gc();
    LockSupport.parkNanos(100_000_000); // buffers are freed on another thread
    return value;
  }

  @Test
  void aResumedRunEndsWithTheSameWeights() throws IOException {
    Path file = folder.resolve("run.state");
    Block whole = network(64);
    SparseTrainer first =
        SparseTrainer.builder(whole, manager, INPUT).schedule(Schedule.cosine(0.05, 20)).build();
    train(first, 9);
    first.checkpoint(file);
    train(first, 20);
    Block resumed = network(64);
    SparseTrainer second =
        SparseTrainer.builder(resumed, manager, INPUT).schedule(Schedule.cosine(0.05, 20)).build();

    second.resume(file);
    train(second, 20);

    assertThat(flat(Weights.of(resumed))).containsExactly(flat(Weights.of(whole)));
    Block other = network(49);
    SparseTrainer refusing = SparseTrainer.builder(other, manager, INPUT).build();
    double[] untouched = flat(Weights.of(other));
    assertThatThrownBy(() -> refusing.resume(file)).hasMessageContaining("another model");
    assertThat(flat(Weights.of(other))).containsExactly(untouched);
    assertThat(refusing.steps()).isZero();
    byte[] bytes = Files.readAllBytes(file);
    bytes[bytes.length / 2] ^= 1;
    Files.write(file, bytes);
    assertThatThrownBy(() -> second.resume(file))
        .isInstanceOf(InputException.class)
        .hasMessageContaining("is damaged");
    assertThat(second.steps()).isEqualTo(20);
  }

  @Test
  void aNetworkThatCannotFitIsRefusedWithTheEstimate() {
    Block huge =
        MixtureLayer.builder(4, 4).experts(1 << 24).hidden(4_096).bias(false).twoLevel().build();

    assertThatThrownBy(() -> SparseTrainer.builder(huge, manager, INPUT).build())
        .isInstanceOf(DeviceException.class)
        .hasMessageContaining("needs about 6,144.0 GiB");
  }

  private void train(SparseTrainer trainer, int until) {
    while (trainer.steps() < until) {
      NDArray x = batch(trainer.steps(), 32);
      trainer.step(new NDList(x), new NDList(x.abs()), Loss.l2Loss());
    }
  }

  private static Block network(int experts) {
    return new SequentialBlock()
        .add(Linear.builder().setUnits(4).build())
        .add(Dropout.builder().optRate(0.2f).build())
        .add(MixtureLayer.builder(4, 4).experts(experts).hidden(5).twoLevel().build());
  }

  private NDArray batch(long seed, int rows) {
    return Fixtures.normal(manager, new Random(seed), rows, 4).toType(DataType.FLOAT32, false);
  }

  private static double[] flat(Weights weights) {
    return weights.learned().stream()
        .flatMapToDouble(array -> Arrays.stream(Host.doubles(array)))
        .toArray();
  }
}
