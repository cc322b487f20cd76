package dev.synod;

import dev.synod.tensor.cuda.Gpu;

/**
 * Predicts whether a GPU or the CPU finishes a {@link Workload} sooner. The rates are those of a
 * fast CPU and a modest GPU, so that an error leaves a job on the CPU.
 */
final class DeviceCostModel {
  private static final double GPU_START_SECONDS = 1.5; // the context, and loading kernels
  private static final double GPU_STEP_SECONDS = 1.5e-3;
  private static final double CPU_STEP_SECONDS = 0.5e-3;
  private static final double GPU_VALUES_PER_SECOND = 1e10;
  private static final double CORE_VALUES_PER_SECOND = 6e8;
  private static final double GPU_MULTIPLY_ADDS_PER_SECOND = 3e12;
  private static final double CORE_MULTIPLY_ADDS_PER_SECOND = 5e10;
  private static final double CPU_FLOAT64_SLOWDOWN = 2;
  private static final double THREAD_SCALING_EXPONENT = 0.7;

  private DeviceCostModel() {}

  static boolean isGpuFaster(Workload work, Gpu gpu, int threadCount) {
    return estimateGpuSeconds(work, gpu) < estimateCpuSeconds(work, threadCount);
  }

  private static double estimateGpuSeconds(Workload work, Gpu gpu) {
    return GPU_START_SECONDS
        + work.stepCount() * GPU_STEP_SECONDS
        + work.valueCount() / GPU_VALUES_PER_SECOND
        + countMultiplyAdds(work, gpu.float64Slowdown()) / GPU_MULTIPLY_ADDS_PER_SECOND;
  }

  private static double estimateCpuSeconds(Workload work, int threadCount) {
    double coreSeconds =
        work.valueCount() / CORE_VALUES_PER_SECOND
            + countMultiplyAdds(work, CPU_FLOAT64_SLOWDOWN) / CORE_MULTIPLY_ADDS_PER_SECOND;
    return work.stepCount() * CPU_STEP_SECONDS
        + coreSeconds / Math.pow(threadCount, THREAD_SCALING_EXPONENT);
  }

  /** In float32 equivalents. */
  private static double countMultiplyAdds(Workload work, double float64Slowdown) {
    return work.float32MultiplyAdds() + float64Slowdown * work.float64MultiplyAdds();
  }
}
