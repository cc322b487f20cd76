package dev.synod.tensor;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import ai.djl.nn.Activation;
import ai.djl.pytorch.engine.PtNDArray;
import ai.djl.pytorch.jni.JniUtils;
import java.util.List;

/**
 * ATen operators that {@code NDArray} lacks or makes slow. All broadcast and carry gradients.
 *
 * <p>Inside a step, prefer {@link #scale} and {@link #shift} to {@code NDArray}'s arithmetic with a
 * number, which first copies the number to the device.
 */
public final class Ops {
  private static final Constant ROOT_HALF = new Constant(Math.sqrt(0.5));

  private Ops() {}

  /** {@code x * factor}. */
  public static NDArray scale(NDArray x, double factor) {
    return Bridge.call("scale", x, factor);
  }

  /** {@code x + offset}. */
  public static NDArray shift(NDArray x, double offset) {
    return Bridge.call("shift", x, offset);
  }

  /** {@code x * factor + offset}. */
  public static NDArray affine(NDArray x, double factor, double offset) {
    return Bridge.call("affine", x, -factor, offset);
  }

  /** {@code x + factor * y}. */
  public static NDArray addScaled(NDArray x, NDArray y, double factor) {
    return Bridge.call("add_scaled", x, y, factor);
  }

  /** The same for each position of the lists, in one call. */
  public static List<NDArray> addScaled(List<NDArray> x, List<NDArray> y, double[] factors) {
    return Bridge.callForList("add_scaled_each", x, y, factors);
  }

  /** {@code x + factor * a * b}. */
  public static NDArray addProduct(NDArray x, NDArray a, NDArray b, double factor) {
    return Bridge.call("add_product", x, a, b, factor);
  }

  /** {@code max(x, least)}. */
  public static NDArray atLeast(NDArray x, double least) {
    return Bridge.call("at_least", x, least);
  }

  /** {@code x}, clipped to lie within {@code bound} of zero. */
  public static NDArray within(NDArray x, double bound) {
    return Bridge.call("within", x, bound);
  }

  /** A contiguous array as a vector that shares its memory. */
  public static NDArray flatView(NDArray x) {
    return Bridge.call("flat_view", x);
  }

  /** {@code condition ? a : b}. */
  public static NDArray where(NDArray condition, NDArray a, NDArray b) {
    return JniUtils.where((PtNDArray) condition, (PtNDArray) a, (PtNDArray) b);
  }

  /** {@code log(1 + exp(x))}. */
  public static NDArray softplus(NDArray x) {
    return Activation.softPlus(x);
  }

  /** {@code x / (1 + exp(-x))}. */
  public static NDArray silu(NDArray x) {
    return Bridge.call("silu", x);
  }

  /** {@code -log(1 + exp(-x))}. */
  public static NDArray logSigmoid(NDArray x) {
    return Bridge.call("log_sigmoid", x);
  }

  /** {@code log(1 + x)}. */
  public static NDArray log1p(NDArray x) {
    return Bridge.call("log1p", x);
  }

  /** {@code 1 / sqrt(x)}. */
  public static NDArray rsqrt(NDArray x) {
    return Bridge.call("rsqrt", x);
  }

  /** The standard normal distribution function, accurate in the lower tail. */
  public static NDArray normalCdf(NDArray x) {
    // Past 26 it is 0 or 1 even in float64, and an underflow takes a slow path.
    return scale(Bridge.call("erfc", within(scale(x, -Math.sqrt(0.5)), 26)), 0.5);
  }

  /** The inverse of {@link #normalCdf}. */
  public static NDArray probit(NDArray x) {
    return Bridge.call("probit", x);
  }

  /** The sum of the standard normal distribution function over an axis, which is dropped. */
  public static NDArray sumOfNormalCdf(NDArray x, int axis) {
    // Past 6, erf is 1 even in float64, and its gradient would underflow, which is slow.
    NDArray erf = within(ROOT_HALF.scale(x), 6).erf();
    return affine(sum(erf, axis), 0.5, 0.5 * x.size(axis));
  }

  /** {@code log(sum(exp(x)))} over the axes, which are dropped. */
  public static NDArray logSumExp(NDArray x, long... axes) {
    return Bridge.call("log_sum_exp", x, axes);
  }

  /**
   * {@link #logSumExp} of finite values over one axis, in half the time on small arrays. Its value
   * and gradient are exact, but not its second derivatives.
   */
  public static NDArray quickLogSumExp(NDArray x, int axis) {
    // x - logSoftmax(x) is the answer at every position; the softmax weighs the precise ones.
    NDArray fixed = x.stopGradient();
    return sum(x.sub(fixed.logSoftmax(axis)).mul(fixed.softmax(axis)), axis);
  }

  /** The greatest value over the axes, which are dropped. */
  public static NDArray max(NDArray x, long... axes) {
    return Bridge.call("max", x, axes);
  }

  /** The least value over the axes, which are dropped. */
  public static NDArray min(NDArray x, long... axes) {
    return Bridge.call("min", x, axes);
  }

  /** The sum over the axes, which are dropped. */
  public static NDArray sum(NDArray x, int... axes) {
    return x.sum(axes);
  }

  /** The mean over one axis, which is dropped. */
  public static NDArray mean(NDArray x, int axis) {
    return x.mean(new int[] {axis});
  }

  /** A view of {@code length} positions of an axis, from {@code start}. */
  public static NDArray narrow(NDArray x, int axis, long start, long length) {
    return JniUtils.slice((PtNDArray) x, axis, start, start + length, 1);
  }

  /** A view that belongs to {@code manager}, as will everything that is made from it. */
  public static NDArray viewIn(NDManager manager, NDArray x) {
    NDArray view = x.reshape(x.getShape());
    view.attach(manager);
    return view;
  }

  /** The slices of an axis that a vector of indices names. */
  public static NDArray take(NDArray x, int axis, NDArray indices) {
    return Bridge.call("take", x, axis, indices);
  }

  /** Overwrites the slices of the first axis that {@code indices} names. */
  public static void put(NDArray x, NDArray indices, NDArray values) {
    Bridge.call("put", x, indices, values).close();
  }

  /** Overwrites {@code x}, and so every view of it. */
  public static void assign(NDArray x, NDArray values) {
    Bridge.call("assign", x, values).close();
  }

  /** {@code x} with each of {@code values} added where {@code indices} says: gather's adjoint. */
  public static NDArray scatterAdd(NDArray x, int axis, NDArray indices, NDArray values) {
    return Bridge.call("scatter_add", x, axis, indices, values);
  }

  /** Repeats each slice of the first axis: a, b becomes a, a, b, b. */
  public static NDArray repeatEach(NDArray x, int times) {
    return Bridge.call("repeat_each", x, times);
  }

  /** Joins arrays along an axis that they have. */
  public static NDArray concat(List<NDArray> parts, int axis) {
    return JniUtils.cat(parts.toArray(new PtNDArray[0]), axis);
  }

  /** {@code x} laid out row by row; it shares memory with {@code x} if that already is. */
  public static NDArray contiguous(NDArray x) {
    return Bridge.call("contiguous", x);
  }

  /**
   * One fused Adam step up the gradients, in place. The weights and moments must be contiguous.
   *
   * @param steps for each weight, a float32 scalar that counts steps, this one included
   * @param skip a float32 scalar; if it is 1, nothing changes
   */
  public static void adam(
      List<NDArray> weights,
      List<NDArray> gradients,
      List<NDArray> firstMoments,
      List<NDArray> secondMoments,
      List<NDArray> steps,
      NDArray skip,
      double rate) {
    Bridge.call(
            "adam",
            weights,
            gradients,
            firstMoments,
            secondMoments,
            steps,
            skip,
            rate,
            0.9,
            0.999,
            1e-8)
        .close();
  }

  /** As float32 or float64. Unlike {@code NDArray.toType}, it carries gradients. */
  public static NDArray cast(NDArray x, DataType type) {
    return x.getDataType() == type ? x : Bridge.call("cast", x, type == DataType.FLOAT64 ? 7 : 6);
  }

  /** {@code x} on the device of {@code like}. Unlike {@code toDevice}, it carries gradients. */
  public static NDArray moveToDeviceOf(NDArray x, NDArray like) {
    return Bridge.call("move_to_device_of", x, like);
  }

  /**
   * A float32 scalar: 1 if the arrays' sum of squares is not finite, and otherwise 0. That includes
   * a gradient that would overflow Adam's second moment.
   */
  public static NDArray flagNonFinite(List<NDArray> arrays) {
    return Bridge.call("flag_non_finite", arrays);
  }

  /** {@code x}, clipped. */
  public static NDArray between(NDArray x, double least, double most) {
    return Bridge.call("between", x, least, most);
  }

  /** {@code x} with 0 in place of NaN and the infinities. */
  public static NDArray finite(NDArray x) {
    return Bridge.call("finite", x);
  }

  public static NDArray logGamma(NDArray x) {
    return Bridge.call("log_gamma", x);
  }

  /** The regularised upper incomplete gamma function, Q(shape, x). */
  public static NDArray upperGamma(NDArray shape, NDArray x) {
    return Bridge.call("upper_gamma", shape, x);
  }

  /** The derivative of {@link #logGamma}. */
  public static NDArray digamma(NDArray x) {
    return Bridge.call("digamma", x);
  }

  /** The exponential of {@code x} clipped, written over {@code x}, with no gradient. */
  public static NDArray expBetween(NDArray x, double least, double most) {
    return Bridge.call("exp_between", x, least, most);
  }
}
