package dev.synod.infer;

import static org.assertj.core.api.Assertions.assertThat;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Block;
import ai.djl.nn.SequentialBlock;
import ai.djl.nn.norm.BatchNorm;
import dev.synod.Fixtures;
import dev.synod.nn.MixtureLayer;
import dev.synod.tensor.Host;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Randomness;
import java.util.Arrays;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NonFiniteStepTest {
  @AutoClose private final NDManager manager = Fixtures.manager();

  /** The later steps show any change to the moments or to Adam's bias correction. */
  @ParameterizedTest
  @CsvSource({
    "input, 4, false",
    "input, 256, false",
    "loss, 256, true",
    "gradient, 4, true",
    "gradient, 256, false",
    "overflow, 256, false"
  })
  void skippedStepLeavesTrainingAsIfItHadNotHappened(String cause, int experts, boolean denseAdam) {
    NDArray input = new Randomness(1).normal(manager.create(new Shape(64, 4)));
    double[][] weights = new double[2][];
    for (int skippedCount = 0; skippedCount < 2; skippedCount++) {
      Block network =
          new SequentialBlock()
              .add(BatchNorm.builder().build())
              .add(MixtureLayer.builder(4, 4).experts(experts).hidden(8).noise(false).build());
      try (SparseTrainer trainer =
          SparseTrainer.builder(network, manager, input.getShape()).denseAdam(denseAdam).build()) {
        trainer.step(new NDList(input), outputs -> outputs.head().square());
        if (skippedCount == 1) {
          assertThat(Host.doubles(takeNonFiniteStep(trainer, input, cause))[0]).isNaN();
        }
        NDList last = trainer.step(new NDList(input), outputs -> outputs.head().abs());

        assertThat(Host.doubles(last.head())[0]).isFinite();
        assertThat(trainer.countSkippedSteps()).isEqualTo(skippedCount);
      }
      weights[skippedCount] =
          network.getParameters().values().stream()
              .flatMapToDouble(parameter -> Arrays.stream(Host.doubles(parameter.getArray())))
              .toArray();
    }

    assertThat(weights[1]).containsExactly(weights[0]);
  }

  @Test
  void cosineScheduleStaysAtZeroAfterItsLastStep() {
    Schedule schedule = Schedule.cosine(0.2, 100);

    assertThat(schedule.rate(50)).isEqualTo(0.1);
    assertThat(new double[] {schedule.rate(100), schedule.rate(150), schedule.rate(200)})
        .containsOnly(0);
  }

  private static NDArray takeNonFiniteStep(SparseTrainer trainer, NDArray input, String cause) {
    NDList batch = new NDList(cause.equals("input") ? Ops.shift(input, Double.NaN) : input);
    return trainer
        .step(
            batch,
            outputs -> {
              NDArray y = outputs.head();
              return switch (cause) {
                case "loss" -> Ops.shift(y, Double.POSITIVE_INFINITY);
                case "gradient" -> y.sub(y.stopGradient()).sqrt(); // zero, with an infinite slope
                case "overflow" -> Ops.scale(y.sub(y.stopGradient()), 1e30);
                default -> y;
              };
            })
        .head();
  }
}
