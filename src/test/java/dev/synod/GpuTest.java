package dev.synod;

import static dev.synod.Fixtures.SYNOD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import ai.djl.Device;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Parameter;
import ai.djl.nn.core.Linear;
import ai.djl.pytorch.jni.JniUtils;
import ai.djl.training.loss.Loss;
import ai.djl.util.cuda.CudaUtils;
import dev.synod.data.Generated;
import dev.synod.data.Table;
import dev.synod.infer.SparseTrainer;
import dev.synod.nn.DjlTrainerTest;
import dev.synod.nn.ElboLoss;
import dev.synod.nn.MixtureLayer;
import dev.synod.nn.Prior;
import dev.synod.nn.Variational;
import dev.synod.tensor.Autodiff;
import dev.synod.tensor.Cores;
import dev.synod.tensor.DeviceException;
import dev.synod.tensor.Devices;
import dev.synod.tensor.Host;
import dev.synod.tensor.Matrices;
import dev.synod.tensor.Memory;
import dev.synod.tensor.Torch;
import dev.synod.tensor.cuda.CudaProblem;
import dev.synod.tensor.cuda.Gpu;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Phaser;
import java.util.function.Supplier;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Without a GPU these tests skip or, under {@code -Dsynod.requireGpu=true}, fail. */
class GpuTest {
  private Gpu gpu;
  private Device device;
  private Synod onGpu;

  @BeforeEach
  void requireGpu() {
    List<CudaProblem> problems = Devices.getCudaStatus().listProblems();
    assumeTrue(problems.isEmpty() || Boolean.getBoolean("synod.requireGpu"), problems::toString);
    assertThat(problems).as("reasons why no GPU can be used").isEmpty();
    gpu = Devices.findFirstGpu().orElseThrow();
    device = Device.gpu(gpu.index());
    onGpu = SYNOD.withDevice(Devices.name(device));
  }

  @Test
  void driverReportsWhatTheCudaRuntimeReports() {
    assertThat(String.valueOf(gpu.computeCapability()))
        .isEqualTo(CudaUtils.getComputeCapability(gpu.index()));
    assertThat(gpu.memoryBytes()).isEqualTo(CudaUtils.getGpuMemory(device).getMax());
    assertThat(gpu.name()).isNotBlank();
    assertThat(gpu.float64Slowdown()).isBetween(1, 128);
  }

  @ParameterizedTest
  @MethodSource("dev.synod.ModelFileTest#listFormatOneModels")
  void savedModelPredictsItsRecordedValues(String name) {
    ModelFileTest.assertRecordedPredictions(onGpu, name);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void djlTrainerSplitsEachBatchOverTheGpus(int gpuCount) throws Exception {
    assumeTrue(Torch.engine().getGpuCount() >= gpuCount, "fewer than " + gpuCount + " GPUs");

    DjlTrainerTest.train(Torch.engine().getDevices(gpuCount)).close();
  }

  /** The CPU substitutes for a second GPU: the loss is on one device and the weights on another. */
  @Test
  void elboLossCarriesTheKlGradientAcrossDevices() {
    int trainingRows = 10;
    try (NDManager weightManager = Torch.newManager(device);
        NDManager batchManager = Torch.newManager(Device.cpu())) {
      Linear linear = Linear.builder().setUnits(2).optBias(false).build();
      Variational block = new Variational(linear, Prior.normal(2));
      block.initialize(weightManager, DataType.FLOAT32, new Shape(1, 3));
      Parameter mean = linear.getParameters().valueAt(0);
      NDList outputs = new NDList(batchManager.zeros(new Shape(4, 2)));
      Loss elbo = new ElboLoss(Loss.l1Loss(), block, trainingRows);

      NDArray loss = Autodiff.recording(true, () -> elbo.evaluate(outputs, outputs));

      // d KL / d mean = mean / priorSd^2
      double[] expected =
          Arrays.stream(Host.doubles(mean.getArray())).map(m -> m / 4 / trainingRows).toArray();
      assertThat(Host.doubles(Autodiff.gradient(loss, List.of(mean.getArray())).getFirst()))
          .containsExactly(expected, within(1e-7));
    }
  }

  @Test
  void firstLinearAlgebraCallIsThreadSafe(@TempDir Path directory) throws Exception {
    Fixtures.Exit exit =
        Fixtures.run(
            Fixtures.java(directory, ConcurrentCholesky.class.getName(), Devices.name(device)));

    assertThat(exit.status()).as(exit.err()).isZero();
    assertThat(exit.out().strip()).isEqualTo(Collections.nCopies(8, 3.0).toString());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "method=adam experts=4 restarts=2 epochs=10",
        "experts=4 hidden=16 restarts=1 epochs=10",
        "method=em experts=3 restarts=2",
        "model=bma method=sghmc hidden=8 epochs=20 draws=8",
        "model=bma method=vi epochs=20 draws=8"
      })
  void sameSeedGivesTheSamePredictions(String options) {
    Table table = Generated.regimes(1_000, 1);
    try (FittedModel first = onGpu.fit(table, "y", Fixtures.spec(options));
        FittedModel second = onGpu.fit(table, "y", Fixtures.spec(options))) {
      assertThat(second.predict(table).mean()).containsExactly(first.predict(table).mean());
    }
  }

  @Test
  void autoSelectsTheCpuForASmallFitAndTheGpuForALargeOne() {
    Synod auto = SYNOD.withDevice("auto").withThreads(2);
    Spec wide = Fixtures.spec("experts=8 hidden=1024,1024 restarts=1 batch=4096 epochs=20");
    try (FittedModel small = auto.fit(Generated.regimes(500, 1), "y", Spec.mixture().experts(2));
        FittedModel large = auto.fit(Generated.regimes(20_000, 1), "y", wide.learningRate(1e-3))) {
      assertThat(small.summary().device()).isEqualTo("cpu");
      assertThat(large.summary().device()).isEqualTo(Devices.name(device));
    }
  }

  @Test
  void outOfMemoryErrorSaysWhatToReduce() {
    try (NDManager manager = Torch.newManager(device);
        SparseTrainer trainer =
            SparseTrainer.builder(
                    MixtureLayer.builder(2, 2).experts(4).build(), manager, new Shape(1, 2))
                .build()) {
      NDList batch = new NDList(manager.ones(new Shape(8, 2)));

      assertThatThrownBy(
              () -> trainer.step(batch, _ -> manager.zeros(new Shape(gpu.memoryBytes()))))
          .isInstanceOf(DeviceException.class)
          .hasMessageContainingAll("ran out of memory allocating", "reduce the rows in a batch");
      assertThat(trainer.step(batch, outputs -> outputs.head().square())).hasSize(1);
    }
  }

  @Test
  void memoryCheckCountsFreeAndCachedMemoryOnly() {
    JniUtils.emptyCudaCache();
    long requiredBytes =
        (long) (0.6 * (gpu.memoryBytes() - CudaUtils.getGpuMemory(device).getCommitted()));
    try (NDManager manager = Torch.newManager(device)) {
      manager.zeros(new Shape(requiredBytes), DataType.UINT8);

      assertThatThrownBy(() -> Memory.require(device, (double) requiredBytes, "this", "reduce it"))
          .isInstanceOf(DeviceException.class)
          .hasMessageEndingWith("GiB free; reduce it, or use the CPU");
    }
    Memory.require(device, (double) requiredBytes, "this", "reduce it");
  }

  /** Makes a process's first linear-algebra call on eight threads at once. */
  static final class ConcurrentCholesky {
    private ConcurrentCholesky() {}

    public static void main(String[] arguments) {
      Device device = Devices.resolve(arguments[0]);
      Phaser barrier = new Phaser(8);
      Supplier<Double> task =
          () -> {
            try (NDManager manager = Torch.newManager(device)) {
              NDArray matrix = Host.upload(manager, new double[] {9, 0, 0, 9}, 2, 2);
              barrier.arriveAndAwaitAdvance();
              return Host.doubles(Matrices.cholesky(matrix))[0];
            }
          };
      System.out.println(Cores.sideBySide(Collections.nCopies(8, task), 8));
    }
  }
}
