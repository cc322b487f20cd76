package dev.synod.tensor.cuda;

/**
 * A reason why CUDA cannot be used.
 *
 * @param message states the cause and the remedy
 */
public record CudaProblem(Kind kind, String message) {
  /** The causes, from the driver's to the runtime's. */
  public enum Kind {
    NO_DRIVER,
    DRIVER_TOO_OLD,
    DRIVER_ERROR,
    NO_GPU,
    GPU_TOO_OLD,
    NO_RUNTIME,
    DAMAGED_RUNTIME,
    CPU_ONLY_BUILD,
    RUNTIME_ERROR
  }
}
