package dev.synod.tensor.cuda;

import dev.synod.tensor.cuda.CudaProblem.Kind;
import java.util.List;
import java.util.Optional;

/**
 * The state of the NVIDIA driver.
 *
 * @param cudaVersion the latest CUDA that it supports, as 12080 for 12.8; 0 if there is no driver
 * @param initializationError the result of {@code cuInit}; 0 on success
 */
public record CudaDriver(int cudaVersion, int initializationError, List<Gpu> gpus) {
  /** The state of a machine that has no driver. */
  public static final CudaDriver ABSENT = new CudaDriver(0, 0, List.of());

  // A CUDA 12.8 program runs on any 12.x driver, by NVIDIA's minor-version compatibility.
  private static final int MIN_CUDA_VERSION = 12_000;
  private static final String MIN_RELEASE = "525";
  private static final int CUDA_ERROR_NO_DEVICE = 100;

  public CudaDriver {
    gpus = List.copyOf(gpus);
  }

  /** This machine's driver, which is queried once. */
  public static CudaDriver getInstance() {
    return Holder.INSTANCE;
  }

  /** Why no GPU can be used whatever the runtime, or empty if at least one can. */
  public Optional<CudaProblem> findProblem() {
    if (cudaVersion == 0) {
      return createProblem(
          Kind.NO_DRIVER,
          "no NVIDIA driver was found; a GPU needs release " + MIN_RELEASE + " or later");
    }
    if (cudaVersion < MIN_CUDA_VERSION) {
      return createProblem(
          Kind.DRIVER_TOO_OLD,
          "the NVIDIA driver is too old: it supports CUDA %s; install release %s or later"
              .formatted(formatCudaVersion(), MIN_RELEASE));
    }
    if (initializationError != 0 && initializationError != CUDA_ERROR_NO_DEVICE) {
      return createProblem(
          Kind.DRIVER_ERROR,
          "the NVIDIA driver failed to initialize, with CUDA error %d; check nvidia-smi, and reboot if the driver was updated"
              .formatted(initializationError));
    }
    if (gpus.isEmpty()) {
      return createProblem(
          Kind.NO_GPU, "the NVIDIA driver finds no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES");
    }
    return gpus.stream().anyMatch(Gpu::isSupported)
        ? Optional.empty()
        : Optional.of(gpus.getFirst().describeTooOld());
  }

  /** The latest CUDA that it supports, such as "12.8". */
  public String formatCudaVersion() {
    return cudaVersion / 1_000 + "." + cudaVersion % 1_000 / 10;
  }

  private static Optional<CudaProblem> createProblem(Kind kind, String message) {
    return Optional.of(new CudaProblem(kind, message));
  }

  private static final class Holder {
    static final CudaDriver INSTANCE = DriverApi.queryDriver();
  }
}
