package dev.synod.bench;

import ai.djl.engine.Engine;
import ai.djl.pytorch.jni.LibUtils;
import dev.synod.tensor.Devices;
import dev.synod.tensor.Memory;
import dev.synod.tensor.Torch;
import dev.synod.tensor.cuda.CudaDriver;
import dev.synod.tensor.cuda.CudaProblem;
import dev.synod.tensor.cuda.CudaStatus;
import dev.synod.tensor.cuda.Gpu;
import dev.synod.tensor.cuda.NativeRuntime;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What {@link Doctor} reports of the engine, the driver, the CUDA runtime and the GPUs. */
final class EngineFacts {
  private EngineFacts() {}

  /** Facts by name, in the order of the report. It starts the engine. */
  static Map<String, String> collectFacts(NativeRuntime runtime) {
    Engine engine = Torch.engine();
    CudaStatus status = Devices.getCudaStatus();
    CudaDriver driver = status.driver();
    Map<String, String> facts = new LinkedHashMap<>();
    facts.put("DJL", Engine.getDjlVersion());
    facts.put("PyTorch", describeLibtorch(engine, status.runtime()));
    facts.put(
        "CUDA driver",
        driver
            .findProblem()
            .map(CudaProblem::message)
            .orElse("supports CUDA " + driver.formatCudaVersion()));
    facts.put("CUDA runtime", runtime.findProblem().map(CudaProblem::message).orElse("loaded"));
    List<CudaProblem> problems = status.listProblems();
    if (!problems.isEmpty()) {
      facts.put("GPU", "none usable: " + problems.getFirst().message());
    }
    for (Gpu gpu : driver.gpus()) {
      facts.put(
          "cuda:" + gpu.index(),
          "%s, %s, float64 at 1/%d of float32's speed%s"
              .formatted(
                  gpu.describeModel(),
                  Memory.describe((double) gpu.memoryBytes()),
                  gpu.float64Slowdown(),
                  gpu.isSupported() ? "" : "; too old to be used"));
    }
    return facts;
  }

  private static String describeLibtorch(Engine engine, NativeRuntime runtime) {
    return switch (runtime) {
      case NativeRuntime.Installed(Path directory, String version) ->
          version + " for CUDA, from " + directory;
      case NativeRuntime.Custom(_, Path directory, String version, boolean isCudaBuild) ->
          version + (isCudaBuild ? " for CUDA, from " : " for the CPU, from ") + directory;
      default -> engine.getVersion() + " for the CPU, from " + LibUtils.getLibtorchPath();
    };
  }
}
