package dev.synod.tensor;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Map;

/** Copies between Java arrays and a device. Inside a training step, only dispatch may. */
public final class Host {
  private Host() {}

  /** A float32 copy on the manager's device. */
  public static NDArray upload(NDManager manager, float[] values, long... shape) {
    return own(manager.create(values, new Shape(shape)));
  }

  /** A float64 copy on the manager's device. */
  public static NDArray upload(NDManager manager, double[] values, long... shape) {
    return own(manager.create(values, new Shape(shape)));
  }

  /** A vector of indices on the manager's device. */
  public static NDArray indices(NDManager manager, int... values) {
    return own(manager.create(Arrays.stream(values).asLongStream().toArray()));
  }

  /** Every element, row by row. */
  public static double[] doubles(NDArray array) {
    return Scope.call(() -> read(array.toType(DataType.FLOAT64, false)).toDoubleArray());
  }

  /** Every element of an array of indices, row by row. */
  public static long[] longs(NDArray array) {
    return Scope.call(() -> read(array).toLongArray());
  }

  /** Every element's bytes, row by row. */
  public static byte[] bytes(NDArray array) {
    return Scope.call(() -> read(array).toByteArray());
  }

  /** The inverse of {@link #bytes}. */
  public static void overwrite(NDArray array, byte[] bytes) {
    NDManager manager = array.getManager();
    ByteBuffer buffer = manager.allocateDirect(bytes.length).put(bytes).rewind();
    Ops.assign(array, own(manager.create(buffer, array.getShape(), array.getDataType())));
  }

  /** Views that bear their names, to be written out. */
  public static NDList named(Map<String, NDArray> arrays) {
    NDList named = new NDList();
    arrays.forEach((name, array) -> {
      NDArray view = array.stopGradient();
      view.setName(name);
      named.add(view);
    });
    return named;
  }

  /** Waits until the manager's device has done all that was asked of it. */
  public static void await(NDManager manager) {
    Scope.run(() -> read(manager.zeros(new Shape(1))));
  }

  /** Every read passes through here, under a name that the engine's profiler shows. */
  private static NDArray read(NDArray array) {
    return Bridge.call("to_host", array);
  }

  /**
   * Replaces an array that DJL made from Java data by a copy in the engine's memory. The original
   * borrows a Java buffer, which the garbage collector would free under any view that outlives it.
   */
  public static NDArray own(NDArray borrowed) {
    try (borrowed) {
      return borrowed.duplicate();
    } finally {
      Reference.reachabilityFence(borrowed);
    }
  }
}
