package dev.synod.tensor;

import ai.djl.Device;
import dev.synod.tensor.cuda.CudaDriver;
import dev.synod.tensor.cuda.CudaProblem;
import dev.synod.tensor.cuda.CudaStatus;
import dev.synod.tensor.cuda.Gpu;
import dev.synod.tensor.cuda.NativeRuntime;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns {@code auto}, {@code cpu} and {@code cuda[:N]} into devices, and back. */
public final class Devices {
  /** The name that leaves the choice of device to Synod. */
  public static final String AUTO = "auto";

  private static final Pattern CUDA = Pattern.compile("cuda(?::(\\d{1,4}))?");

  private static volatile @Nullable CudaStatus cudaStatus;

  private Devices() {}

  /**
   * The named device; for {@code auto}, the first usable GPU or else the CPU. Asking for CUDA never
   * falls back on the CPU.
   */
  public static Device resolve(String name) {
    if (name.equals("cpu")) {
      return Device.cpu();
    }
    if (name.equals(AUTO)) {
      return findFirstGpu().map(gpu -> Device.gpu(gpu.index())).orElse(Device.cpu());
    }
    Matcher cuda = CUDA.matcher(name);
    if (!cuda.matches()) {
      throw new DeviceException("device must be auto, cpu, cuda or cuda:N, not '" + name + "'");
    }
    int index = cuda.group(1) == null ? 0 : Integer.parseInt(cuda.group(1));
    Optional<CudaProblem> problem = getCudaStatus().findProblem(index);
    if (problem.isPresent()) {
      throw new DeviceException("device " + name + " cannot be used: " + problem.get().message());
    }
    return Device.gpu(index);
  }

  /** The names of the CPU, and of every GPU that can be used. */
  public static List<String> all() {
    return Stream.concat(
            Stream.of("cpu"),
            getCudaStatus().listUsableGpus().stream().map(gpu -> "cuda:" + gpu.index()))
        .toList();
  }

  /** The name that {@link #resolve} takes. */
  public static String name(Device device) {
    return device.isGpu() ? "cuda:" + device.getDeviceId() : "cpu";
  }

  /** The GPU that {@code auto} considers. */
  public static Optional<Gpu> findFirstGpu() {
    return getCudaStatus().listUsableGpus().stream().findFirst();
  }

  /** The state of the driver and the runtime. The first call starts the engine. */
  public static CudaStatus getCudaStatus() {
    CudaStatus status = cudaStatus;
    if (status == null) {
      int engineGpuCount = Torch.engine().getGpuCount();
      status =
          new CudaStatus(CudaDriver.getInstance(), NativeRuntime.getInstance(), engineGpuCount);
      cudaStatus = status;
    }
    return status;
  }
}
