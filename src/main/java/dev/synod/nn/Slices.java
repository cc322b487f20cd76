package dev.synod.nn;

import ai.djl.ndarray.NDArray;
import ai.djl.nn.Parameter;
import dev.synod.tensor.Autodiff;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BinaryOperator;
import java.util.function.UnaryOperator;

/**
 * The experts' weights that one pass reads. Gradients are taken at these and not at the parameters,
 * so that a step costs nothing for an expert that it did not use.
 */
public final class Slices {
  private final List<Slice> taken = new ArrayList<>();
  private final Set<Parameter> claimed = new HashSet<>();

  /**
   * One group's part of one parameter.
   *
   * @param values as {@link ExpertGroup#read} gave them
   * @param tracked where to take the gradient
   * @param toGradient turns that into the gradient of {@code values}
   */
  public record Slice(
      Parameter parameter,
      ExpertGroup group,
      NDArray values,
      NDArray tracked,
      UnaryOperator<NDArray> toGradient) {}

  public List<Slice> taken() {
    return taken;
  }

  public boolean has(Parameter parameter) {
    return claimed.contains(parameter);
  }

  /** Says that this pass will take parts of a parameter. */
  void claim(Parameter parameter) {
    if (!claimed.add(parameter)) {
      throw new IllegalStateException(
          "a layer whose experts are updated sparsely can be used only once in a pass");
    }
  }

  /** A group's part of a parameter, whose value is {@code stack}. */
  NDArray take(Parameter parameter, NDArray stack, ExpertGroup group) {
    NDArray values = group.read(stack.stopGradient());
    NDArray tracked = Autodiff.track(List.of(values)).get(0);
    taken.add(new Slice(parameter, group, values, tracked, UnaryOperator.identity()));
    return tracked;
  }

  /**
   * The product of a group's rows, {@code [experts, capacity, inputs]}, with its part of a weight.
   * The weight's gradient is left until it is needed: autodiff would give it transposed, and it
   * would leave the cache before its update.
   */
  NDArray multiply(
      Parameter parameter,
      NDArray stack,
      ExpertGroup group,
      NDArray rows,
      BinaryOperator<NDArray> timesTransposed) {
    if (group.size() == 1) {
      return timesTransposed.apply(rows, take(parameter, stack, group));
    }
    NDArray values = group.read(stack.stopGradient());
    NDArray product = timesTransposed.apply(rows, values);
    product.setRequiresGradient(
        true); // as it does already, unless the rows are the network's input
    NDArray inputs = rows.stopGradient().swapAxes(1, 2);
    taken.add(
        new Slice(
            parameter,
            group,
            values,
            product,
            slope -> timesTransposed.apply(slope.swapAxes(1, 2), inputs)));
    return product;
  }
}
