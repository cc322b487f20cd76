package dev.synod;

import static dev.synod.Fixtures.SYNOD;
import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.data.Generated;
import dev.synod.data.Table;
import dev.synod.tensor.cuda.Gpu;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Only a machine with a GPU consults the cost model, so these tests describe one. */
class DeviceCostModelTest {
  private static final Gpu DATACENTER = new Gpu(0, "H100", 90, 80L << 30, 2);
  private static final Gpu CONSUMER = new Gpu(0, "RTX 4090", 89, 24L << 30, 64);
  private static final int THREAD_COUNT = 8;

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "method=adam",
        "top-k=2 hidden=32,32",
        "gate=two-level experts=64",
        "method=em",
        "method=em experts=2x2",
        "method=vb",
        "prior=sparse",
        "expert=gp",
        "method=gibbs",
        "method=exact",
        "method=sghmc",
        "method=sghmc experts=4",
        "method=vi hidden=32",
        "lags=1 gate=markov",
        "lags=1 gate=recurrent"
      })
  void smallTableStaysOnTheCpu(String options) {
    Workload work = estimateFit(Generated.regimes(200, 1), options);

    assertThat(DeviceCostModel.isGpuFaster(work, DATACENTER, THREAD_COUNT)).isFalse();
  }

  @Test
  void wideNetworksGoToEitherGpu() {
    Workload work = estimateFit(Generated.regimes(20_000, 1), "experts=16 hidden=512,512");

    assertThat(DeviceCostModel.isGpuFaster(work, DATACENTER, THREAD_COUNT)).isTrue();
    assertThat(DeviceCostModel.isGpuFaster(work, CONSUMER, THREAD_COUNT)).isTrue();
  }

  @Test
  void float64ProductsGoOnlyToAGpuThatIsFastAtThem() {
    Workload work = estimateFit(Generated.regimes(50_000, 1), "expert=gp experts=8 inducing=2048");

    assertThat(DeviceCostModel.isGpuFaster(work, DATACENTER, THREAD_COUNT)).isTrue();
    assertThat(DeviceCostModel.isGpuFaster(work, CONSUMER, THREAD_COUNT)).isFalse();
  }

  @Test
  void multiplyAddsMatchTheExpectedCount() {
    Workload work =
        estimateFit(
            Generated.regimes(1_000, 1), "experts=3 hidden=10 restarts=2 batch=100 epochs=7");

    // Five terms; three experts of 5 x 10 and 10 x 1 weights; a gate of 5 x 3; three products each.
    assertThat(work.stepCount()).isEqualTo(70);
    assertThat(work.float32MultiplyAdds()).isEqualTo(70.0 * 100 * 2 * 3 * (3 * 60 + 15));
    assertThat(work.float64MultiplyAdds()).isZero();
  }

  @ParameterizedTest
  @MethodSource("dev.synod.ModelFileTest#listFormatOneModels")
  void everyKindOfSavedModelHasAnEstimate(String name) {
    try (FittedModel model = SYNOD.load(Path.of("models", "format-1", name + ".synod"))) {
      assertThat(Workload.estimatePrediction(model.getCard()).valueCount()).isPositive();
    }
  }

  private static Workload estimateFit(Table table, String options) {
    Spec spec = Fixtures.spec(options);
    TrainingSet data = TrainingSet.of(table, "y", spec, _ -> {});
    return Workload.estimateFits(List.of(Structure.settle(spec, data)), data);
  }
}
