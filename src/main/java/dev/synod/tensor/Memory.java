package dev.synod.tensor;

import ai.djl.Device;
import ai.djl.engine.EngineException;
import ai.djl.pytorch.jni.JniUtils;
import ai.djl.util.cuda.CudaUtils;
import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryUsage;
import java.util.Locale;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** How much memory a device has, whether something will fit in it, and what to do if not. */
public final class Memory {
  private static final double GIB = 1 << 30;
  private static final long ALWAYS_FITS = 1 << 26; // so that a small fit need not ask
  // From libtorch's allocator, the CUDA runtime, and libraries that allocate a handle.
  private static final Pattern OUT_OF_MEMORY =
      Pattern.compile(
          "CUDA out of memory\\.(?: Tried to allocate ([\\d.]+ \\w+))?"
              + "|CUDA error: out of memory|CU\\w+_STATUS_ALLOC_FAILED");

  private Memory() {}

  /** The machine's memory, as limited by any container. */
  public static long getHostBytes() {
    return ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize();
  }

  /**
   * Fails, with the estimate, if {@code bytes} exceed a GPU's free memory, or the machine's total.
   *
   * @param what completes "... needs about"
   */
  public static void require(Device device, double bytes, String what, String advice) {
    if (bytes <= ALWAYS_FITS) {
      return;
    }
    long availableBytes = device.isGpu() ? reclaimGpuBytes(device, bytes) : getHostBytes();
    if (bytes > availableBytes) {
      throw new DeviceException(
          "%s needs about %s, and %s has %s%s; %s"
              .formatted(
                  what,
                  describe(bytes),
                  Devices.name(device),
                  describe((double) availableBytes),
                  device.isGpu() ? " free" : "",
                  device.isGpu() ? advice + ", or use the CPU" : advice));
    }
  }

  /** Runs {@code work}, and rethrows a CUDA out-of-memory error with {@code advice}. */
  public static <T> T explainOutOfMemory(String advice, Supplier<T> work) {
    try {
      return work.get();
    } catch (EngineException e) {
      Matcher error = OUT_OF_MEMORY.matcher(String.valueOf(e.getMessage()));
      if (!error.find()) {
        throw e;
      }
      throw new DeviceException(
          "the GPU ran out of memory%s; %s; or stop other processes that use it, or use the CPU"
              .formatted(error.group(1) == null ? "" : " allocating " + error.group(1), advice),
          e);
    }
  }

  public static String describe(double bytes) {
    return String.format(Locale.ROOT, "%,.1f GiB", bytes / GIB);
  }

  /** The free bytes. If they are under {@code requiredBytes}, libtorch first returns its cache. */
  private static long reclaimGpuBytes(Device gpu, double requiredBytes) {
    if (queryFreeBytes(gpu) < requiredBytes) {
      JniUtils.emptyCudaCache();
    }
    return queryFreeBytes(gpu);
  }

  private static long queryFreeBytes(Device gpu) {
    MemoryUsage usage = CudaUtils.getGpuMemory(gpu);
    return usage.getMax() - usage.getCommitted();
  }
}
