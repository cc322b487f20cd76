package dev.synod.tensor;

import ai.djl.Device;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;

/**
 * A fixed number, kept as an array. Arithmetic with one takes a fifth of the time that it takes
 * with a Java number, which matters in a small model's step. It is never freed, so keep few.
 */
public final class Constant {
  private final NDArray single;
  private final NDArray exact;

  public Constant(double value) {
    // A scalar on the CPU combines with an array on any device, without a transfer.
    NDManager manager = Torch.newManager(Device.cpu());
    exact = Scope.escape(Host.upload(manager, new double[] {value}));
    single = Scope.escape(exact.toType(DataType.FLOAT32, false));
  }

  /** {@code x} times this. */
  public NDArray scale(NDArray x) {
    return x.mul(like(x));
  }

  /** {@code x} plus this. */
  public NDArray shift(NDArray x) {
    return x.add(like(x));
  }

  private NDArray like(NDArray x) {
    return x.getDataType() == DataType.FLOAT32 ? single : exact;
  }
}
