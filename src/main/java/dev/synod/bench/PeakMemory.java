package dev.synod.bench;

import ai.djl.Device;
import ai.djl.util.cuda.CudaUtils;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * The most memory that has been in use since this was made. An allocator keeps what it has freed,
 * so earlier and larger work in the same process can raise it.
 */
final class PeakMemory {
  private static final Path PROCESS = Path.of("/proc/self");

  private final Device device;

  PeakMemory(Device device) {
    this.device = device;
    try {
      Files.writeString(PROCESS.resolve("clear_refs"), "5"); // resets the high-water mark
    } catch (IOException e) {
      // Then it is the peak of the whole process, or not known.
    }
  }

  /**
   * All that is taken on a GPU, or the process's resident memory; null without Linux's {@code
   * /proc}.
   */
  @Nullable Long bytes() {
    if (device.isGpu()) {
      return CudaUtils.getGpuMemory(device).getCommitted();
    }
    try {
      return Files.readAllLines(PROCESS.resolve("status")).stream()
          .filter(line -> line.startsWith("VmHWM:"))
          .map(line -> 1_024 * Long.parseLong(line.replaceAll("\\D", "")))
          .findAny()
          .orElse(null);
    } catch (IOException e) {
      return null;
    }
  }
}
