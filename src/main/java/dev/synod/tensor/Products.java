package dev.synod.tensor;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.DataType;

/** Matrix products, by the kernel that suits their size and device. */
public final class Products {
  private static final long LARGE = 1 << 23; // multiplications

  private Products() {}

  /**
   * Each of {@code [n, rows, inputs]} times the transpose of each of {@code [n, width, inputs]}.
   */
  public static NDArray timesTransposed(NDArray x, NDArray weight) {
    if (x.size(0) > 1 || weight.size(0) > 1) {
      return x.size(0) == weight.size(0)
          ? x.batchMatMul(weight.swapAxes(1, 2))
          : x.matMul(weight.swapAxes(1, 2));
    }
    long rows = x.size(1);
    long width = weight.size(1);
    if (x.getDevice().isGpu()
        || x.getDataType() != DataType.FLOAT32
        || rows * weight.size() < LARGE) {
      // As two matrices, whose gradients are laid out as they are.
      return x.squeeze(0).matMul(weight.squeeze(0).transpose()).expandDims(0);
    }
    // The engine gives a product to MKL, which is slow on AMD's CPUs, and a convolution to oneDNN.
    NDArray pixels = x.reshape(1, rows, 1, -1).transpose(0, 3, 1, 2);
    NDArray kernel = weight.reshape(width, -1, 1, 1);
    return Bridge.call("pointwise_convolution", pixels, kernel)
        .transpose(0, 2, 3, 1)
        .reshape(1, rows, width);
  }

  /** The same with the operands rounded to bfloat16, which DJL itself cannot name. */
  public static NDArray timesTransposedInBfloat16(NDArray x, NDArray weight) {
    return Bridge.call("product_in_bfloat16", x, weight.swapAxes(1, 2));
  }
}
