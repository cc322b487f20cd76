package dev.synod.tensor.cuda;

import dev.synod.tensor.cuda.CudaProblem.Kind;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Which GPUs can be used, and why others cannot.
 *
 * @param engineGpuCount the number of GPUs that DJL's engine finds
 */
public record CudaStatus(CudaDriver driver, NativeRuntime runtime, int engineGpuCount) {
  /** The GPUs that the engine can compute on. */
  public List<Gpu> listUsableGpus() {
    return driver.gpus().stream()
        .filter(gpu -> gpu.isSupported() && gpu.index() < engineGpuCount)
        .toList();
  }

  /** Why no GPU can be used, the driver's problem first. Empty if one can. */
  public List<CudaProblem> listProblems() {
    if (!listUsableGpus().isEmpty()) {
      return List.of();
    }
    List<CudaProblem> problems =
        Stream.concat(driver.findProblem().stream(), runtime.findProblem().stream()).toList();
    return problems.isEmpty()
        ? List.of(
            new CudaProblem(
                Kind.RUNTIME_ERROR,
                "the CUDA runtime is loaded but finds no GPU; it may be for a later CUDA than the driver's %s (--verbose shows the engine's log)"
                    .formatted(driver.formatCudaVersion())))
        : problems;
  }

  /**
   * The notice for a user who left the device to {@code auto}: why no GPU can be used. A machine
   * that has no GPU gets none, unless its runtime is damaged.
   */
  public Optional<String> findNotice() {
    List<CudaProblem> problems = listProblems();
    boolean hasNoGpu =
        problems.stream()
            .anyMatch(problem -> problem.kind() == Kind.NO_DRIVER || problem.kind() == Kind.NO_GPU);
    return problems.stream()
        .filter(problem -> !hasNoGpu || problem.kind() == Kind.DAMAGED_RUNTIME)
        .findFirst()
        .map(problem -> "no GPU can be used: " + problem.message());
  }

  /** Why {@code cuda:index} cannot be used, or empty if it can. */
  public Optional<CudaProblem> findProblem(int index) {
    List<Gpu> usableGpus = listUsableGpus();
    if (usableGpus.isEmpty()) {
      return Optional.of(listProblems().getFirst());
    }
    if (usableGpus.stream().anyMatch(gpu -> gpu.index() == index)) {
      return Optional.empty();
    }
    return Optional.of(
        index < driver.gpus().size()
            ? driver.gpus().get(index).describeTooOld()
            : new CudaProblem(
                Kind.NO_GPU, "the last GPU here is cuda:" + driver.gpus().getLast().index()));
  }
}
