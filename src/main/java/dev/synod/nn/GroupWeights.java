package dev.synod.nn;

import ai.djl.Device;
import ai.djl.ndarray.NDArray;
import ai.djl.nn.Parameter;
import ai.djl.training.ParameterStore;
import dev.synod.tensor.Indexing;
import dev.synod.tensor.Ops;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BinaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Gives each group of a dispatch its experts' weights, in the way that the pass's gradient needs.
 */
final class GroupWeights {
  private final List<ExpertGroup> groups;
  private final BinaryOperator<NDArray> timesTransposed;
  private final @Nullable Slices slices;
  private final Map<Parameter, NDArray> stacks = new HashMap<>();
  private final Map<Parameter, List<NDArray>> gathered = new HashMap<>();

  GroupWeights(
      ParameterStore store,
      Collection<Parameter> parameters,
      Device device,
      List<ExpertGroup> groups,
      boolean training,
      BinaryOperator<NDArray> timesTransposed) {
    this.groups = groups;
    this.timesTransposed = timesTransposed;
    slices = PassStore.contextOf(store).slices();
    for (Parameter parameter : parameters) {
      NDArray stack = store.getValue(parameter, device, training);
      stacks.put(parameter, stack);
      if (slices != null && parameter.requiresGradient()) {
        slices.claim(parameter);
      } else if (training) {
        gathered.put(parameter, gather(stack));
      }
    }
  }

  /** One group's part of a parameter, {@code [experts, ...]}. */
  NDArray read(Parameter parameter, int group) {
    if (slices != null && slices.has(parameter)) {
      return slices.take(parameter, stack(parameter), groups.get(group));
    }
    List<NDArray> parts = gathered.get(parameter);
    return parts == null ? groups.get(group).read(stack(parameter)) : parts.get(group);
  }

  /** One group's rows, {@code [experts, capacity, inputs]}, through a weight. */
  NDArray multiply(Parameter weight, int group, NDArray rows) {
    return slices != null && slices.has(weight)
        ? slices.multiply(weight, stack(weight), groups.get(group), rows, timesTransposed)
        : timesTransposed.apply(rows, read(weight, group));
  }

  /** In one piece, since each would have a gradient as large as the stack. */
  private List<NDArray> gather(NDArray stack) {
    NDArray all = Ops.concat(groups.stream().map(ExpertGroup::indices).toList(), 0);
    return Indexing.split(
        Ops.take(stack.flatten(0, 1), 0, all),
        0,
        groups.stream().mapToLong(ExpertGroup::size).toArray());
  }

  private NDArray stack(Parameter parameter) {
    return Objects.requireNonNull(stacks.get(parameter));
  }
}
