package dev.synod.tensor;

import ai.djl.Device;
import ai.djl.engine.Engine;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import ai.djl.pytorch.jni.JniUtils;
import dev.synod.tensor.cuda.NativeRuntime;
import java.util.function.Supplier;

/** The one door to DJL's PyTorch engine, which it starts with telemetry off. */
public final class Torch {
  private Torch() {}

  /** Stops DJL from calling home as it starts. It has no effect on an engine that has started. */
  public static void disableTelemetry() {
    System.setProperty("OPT_OUT_TRACKING", "true");
  }

  /**
   * The engine, started on first use.
   *
   * @throws DeviceException if {@code SYNOD_LIBTORCH} names a libtorch that cannot be loaded
   */
  public static Engine engine() {
    disableTelemetry();
    if (NativeRuntime.getInstance() instanceof NativeRuntime.Misconfigured(String message)) {
      throw new DeviceException(message);
    }
    return Engine.getEngine("PyTorch");
  }

  /** A manager that frees its arrays when it is closed. */
  public static NDManager newManager(Device device) {
    return engine().newBaseManager(device);
  }

  /** Throws unless weights can have this type. Passing bfloat16 to the engine ends the JVM. */
  public static void requireParameterType(DataType type) {
    if (type != DataType.FLOAT16 && type != DataType.FLOAT32 && type != DataType.FLOAT64) {
      throw new IllegalArgumentException(
          "the data type must be float16, float32 or float64, not %s; for bfloat16 products, use MixtureLayer.Builder.bfloat16"
              .formatted(type));
    }
  }

  /** How many CPU threads an operator called from this thread may use. */
  public static int threads() {
    engine();
    return JniUtils.getNumThreads();
  }

  /** Runs {@code work} with this thread's operators limited to {@code threads} CPU threads. */
  public static <T> T withThreads(int threads, Supplier<T> work) {
    int before = threads();
    if (before == threads) {
      return work.get();
    }
    JniUtils.setNumThreads(threads);
    try {
      return work.get();
    } finally {
      JniUtils.setNumThreads(before);
    }
  }
}
