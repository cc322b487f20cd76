package dev.synod.tensor;

import ai.djl.ndarray.NDArray;
import ai.djl.pytorch.jni.JniUtils;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Gradients as a function of their inputs. Unlike DJL's {@code GradientCollector}, of which a JVM
 * can open only one, this keeps no shared state and accumulates nothing, so fits run side by side.
 */
public final class Autodiff {
  private Autodiff() {}

  /** The gradient of the sum of {@code function}'s elements, which must depend on every input. */
  public static List<NDArray> gradient(
      List<NDArray> at, Function<List<NDArray>, NDArray> function) {
    List<NDArray> inputs = track(at);
    return gradient(recording(true, () -> function.apply(inputs)), inputs);
  }

  /** The gradient of the sum of a recorded {@code value}'s elements, at tracked {@code inputs}. */
  public static List<NDArray> gradient(NDArray value, List<NDArray> inputs) {
    return Bridge.callForList("grad", value, inputs);
  }

  /** The same, with null for an input that the value does not depend on. */
  public static List<@Nullable NDArray> gradientWhereUsed(NDArray value, List<NDArray> inputs) {
    return Bridge.callForGaps("grad_where_used", value, inputs);
  }

  /**
   * Views that gradients can be taken at. They follow changes that are made in place, so a loop can
   * make them once.
   */
  public static List<NDArray> track(List<NDArray> arrays) {
    return arrays.stream().map(Autodiff::track).toList();
  }

  /** Runs {@code work} with this thread's recording of operators for autodiff on or off. */
  public static <T> T recording(boolean on, Supplier<T> work) {
    boolean before = JniUtils.isGradMode();
    JniUtils.setGradMode(on);
    try {
      return work.get();
    } finally {
      JniUtils.setGradMode(before);
    }
  }

  private static NDArray track(NDArray array) {
    if (array.hasGradient()) {
      return array;
    }
    NDArray view = array.stopGradient();
    view.setRequiresGradient(true);
    return view;
  }

  /**
   * The gradient of the recorded {@code values}, each element times its fixed weight and all
   * summed. It is zero at an input that they do not depend on, and a value may depend on none.
   */
  public static List<NDArray> weightedGradient(
      List<NDArray> values, List<NDArray> weights, List<NDArray> inputs) {
    List<@Nullable NDArray> found = Bridge.callForGaps("grad_weighted", values, weights, inputs);
    return IntStream.range(0, inputs.size())
        .mapToObj(i -> Objects.requireNonNullElseGet(found.get(i), inputs.get(i)::zerosLike))
        .toList();
  }
}
