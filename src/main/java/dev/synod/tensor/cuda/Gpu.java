package dev.synod.tensor.cuda;

/**
 * A GPU as the driver reports it.
 *
 * @param index the N of {@code cuda:N}
 * @param computeCapability ten times the major version plus the minor: 86 for 8.6
 * @param float64Slowdown float32 throughput divided by float64 throughput
 */
public record Gpu(
    int index, String name, int computeCapability, long memoryBytes, int float64Slowdown) {
  /** The oldest architecture that libtorch for CUDA 12.8 has kernels for. */
  static final int MIN_COMPUTE_CAPABILITY = 75;

  /** Whether libtorch has kernels for this GPU. */
  public boolean isSupported() {
    return computeCapability >= MIN_COMPUTE_CAPABILITY;
  }

  /** Such as "NVIDIA L4, compute capability 8.9". */
  public String describeModel() {
    return name + ", compute capability " + formatCapability(computeCapability);
  }

  /** Why this GPU is not {@linkplain #isSupported supported}. */
  CudaProblem describeTooOld() {
    return new CudaProblem(
        CudaProblem.Kind.GPU_TOO_OLD,
        "the GPU is too old: cuda:%d is %s, and %s or later is required"
            .formatted(index, describeModel(), formatCapability(MIN_COMPUTE_CAPABILITY)));
  }

  private static String formatCapability(int capability) {
    return capability / 10 + "." + capability % 10;
  }
}
