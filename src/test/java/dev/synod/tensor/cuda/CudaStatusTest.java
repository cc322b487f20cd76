package dev.synod.tensor.cuda;

import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.tensor.cuda.CudaProblem.Kind;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class CudaStatusTest {
  private static final Path DIRECTORY = Path.of("cache", "runtime");
  private static final Gpu PASCAL = new Gpu(0, "GTX 1080", 61, 8L << 30, 32);
  private static final Gpu TURING = new Gpu(0, "T4", 75, 16L << 30, 32);
  private static final CudaDriver DRIVER = new CudaDriver(12_000, 0, List.of(TURING));
  private static final NativeRuntime INSTALLED = new NativeRuntime.Installed(DIRECTORY, "2.7.1");
  private static final NativeRuntime BUNDLED = new NativeRuntime.Bundled(DIRECTORY);
  private static final NativeRuntime DAMAGED = new NativeRuntime.Damaged(DIRECTORY, "x is missing");

  record Case(
      CudaDriver driver, NativeRuntime runtime, Kind kind, String message, boolean notifies) {}

  static Stream<Case> listCases() {
    return Stream.of(
        new Case(CudaDriver.ABSENT, BUNDLED, Kind.NO_DRIVER, "no NVIDIA driver", false),
        new Case(CudaDriver.ABSENT, INSTALLED, Kind.NO_DRIVER, "release 525", false),
        new Case(
            new CudaDriver(12_080, 100, List.of()), BUNDLED, Kind.NO_GPU, "finds no GPU", false),
        new Case(
            new CudaDriver(11_080, 0, List.of(TURING)),
            INSTALLED,
            Kind.DRIVER_TOO_OLD,
            "it supports CUDA 11.8",
            true),
        new Case(
            new CudaDriver(12_080, 803, List.of()),
            INSTALLED,
            Kind.DRIVER_ERROR,
            "error 803",
            true),
        new Case(
            new CudaDriver(12_080, 0, List.of(PASCAL)),
            BUNDLED,
            Kind.GPU_TOO_OLD,
            "GTX 1080, compute capability 6.1, and 7.5 or later",
            true),
        new Case(DRIVER, BUNDLED, Kind.NO_RUNTIME, "run 'synod setup cuda'", true),
        new Case(
            DRIVER, DAMAGED, Kind.DAMAGED_RUNTIME, "x is missing; run 'synod setup cuda'", true),
        new Case(
            DRIVER,
            new NativeRuntime.Custom("SYNOD_LIBTORCH", DIRECTORY, "2.7.1", false),
            Kind.CPU_ONLY_BUILD,
            "is a CPU-only build",
            true),
        new Case(DRIVER, INSTALLED, Kind.RUNTIME_ERROR, "loaded but finds no GPU", true));
  }

  @ParameterizedTest
  @MethodSource("listCases")
  void eachCauseHasItsOwnMessage(Case expected) {
    CudaStatus status = new CudaStatus(expected.driver, expected.runtime, 0);

    CudaProblem problem = status.findProblem(0).orElseThrow();

    assertThat(problem.kind()).isEqualTo(expected.kind);
    assertThat(problem.message()).contains(expected.message);
    assertThat(status.listUsableGpus()).isEmpty();
    assertThat(status.findNotice().orElse(""))
        .isEqualTo(expected.notifies ? "no GPU can be used: " + problem.message() : "");
  }

  @Test
  void damagedRuntimeIsReportedWithoutADriver() {
    assertThat(new CudaStatus(CudaDriver.ABSENT, DAMAGED, 0).findNotice().orElseThrow())
        .contains("is damaged");
  }

  @Test
  void oldGpuIsSkippedBesideASupportedOne() {
    Gpu ada = new Gpu(1, "RTX 4090", 89, 24L << 30, 64);
    CudaStatus status =
        new CudaStatus(new CudaDriver(13_000, 0, List.of(PASCAL, ada)), INSTALLED, 2);

    assertThat(status.listUsableGpus()).containsExactly(ada);
    assertThat(status.findNotice()).isEmpty();
    assertThat(status.findProblem(0).orElseThrow().kind()).isEqualTo(Kind.GPU_TOO_OLD);
    assertThat(status.findProblem(1)).isEmpty();
    assertThat(status.findProblem(2).orElseThrow().message()).endsWith("is cuda:1");
  }
}
