package dev.synod.infer;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.Shape;
import dev.synod.nn.ExpertGroup;
import dev.synod.nn.Weights;
import dev.synod.tensor.Noise;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Scope;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Adam (Kingma and Ba 2015), fused. It acts element by element, so replicas never meet. Where a
 * gradient is in parts, only those experts' weights and moments are touched.
 */
final class Adam implements UpdateRule {
  private final Schedule schedule;
  private final NDArray one;
  private final NDArray zero;
  private final NDArray deviceSteps; // without those that were skipped
  private final double[] factors; // on the rate, for each learned array
  private final Map<Double, List<Integer>> byFactor;
  private Weights weights;
  private List<NDArray> firstMoments;
  private List<NDArray> secondMoments;
  private long steps;

  /** Moves {@code weights}, which are contiguous, in place. */
  Adam(Weights weights, Schedule schedule) {
    this.schedule = schedule;
    this.weights = weights;
    firstMoments = weights.learned().stream().map(NDArray::zerosLike).toList();
    secondMoments = weights.learned().stream().map(NDArray::zerosLike).toList();
    factors = weights.learnedParameters().stream().mapToDouble(schedule::factor).toArray();
    byFactor =
        IntStream.range(0, factors.length).boxed().collect(Collectors.groupingBy(i -> factors[i]));
    one = weights.manager().ones(new Shape());
    zero = one.zerosLike();
    deviceSteps = one.zerosLike();
  }

  @Override
  public Weights position() {
    return weights;
  }

  @Override
  public boolean takesParts() {
    return true;
  }

  @Override
  public void step(Gradient gradient, Noise noise) {
    deviceSteps.addi(one);
    applyGradient(gradient, zero);
  }

  /** Takes a step unless the float32 scalar {@code skip} is 1, which the host need not read. */
  void stepUnlessSkipped(Gradient gradient, NDArray skip) {
    deviceSteps.addi(one.sub(skip));
    applyGradient(gradient, skip);
  }

  private void applyGradient(Gradient gradient, NDArray skip) {
    List<NDArray> learned = weights.learned();
    double rate = schedule.rate(steps++);
    byFactor.forEach((factor, all) -> {
      List<Integer> whole =
          gradient.whole().contains(null)
              ? all.stream().filter(i -> gradient.whole().get(i) != null).toList()
              : all;
      if (!whole.isEmpty()) {
        update(
            pick(learned, whole),
            pick(gradient.whole(), whole),
            pick(firstMoments, whole),
            pick(secondMoments, whole),
            skip,
            factor * rate);
      }
    });
    for (Gradient.Part part : gradient.parts()) {
      Scope.run(
          () -> update(part, learned.get(part.learned()), skip, factors[part.learned()] * rate));
    }
  }

  /** The number of steps taken so far. */
  long steps() {
    return steps;
  }

  /** Goes on with some replicas only. */
  void keep(NDArray replicas) {
    weights = new Weights(weights.parameters(), shrink(weights.arrays(), replicas));
    firstMoments = shrink(firstMoments, replicas);
    secondMoments = shrink(secondMoments, replicas);
  }

  void sync(State state) {
    steps = state.number(steps);
    state.array(deviceSteps);
    Stream.of(weights.arrays(), firstMoments, secondMoments)
        .flatMap(List::stream)
        .forEach(state::array);
  }

  private void update(Gradient.Part part, NDArray stack, NDArray skip, double rate) {
    ExpertGroup group = part.group();
    NDArray values = part.values();
    NDArray first = group.read(firstMoments.get(part.learned()));
    NDArray second = group.read(secondMoments.get(part.learned()));
    NDArray gradient = part.gradient().get();
    update(List.of(values), List.of(gradient), List.of(first), List.of(second), skip, rate);
    group.writeBack(stack, values);
    group.writeBack(firstMoments.get(part.learned()), first);
    group.writeBack(secondMoments.get(part.learned()), second);
  }

  private void update(
      List<NDArray> values,
      List<NDArray> gradients,
      List<NDArray> first,
      List<NDArray> second,
      NDArray skip,
      double rate) {
    Ops.adam(
        values,
        gradients,
        first,
        second,
        Collections.nCopies(values.size(), deviceSteps),
        skip,
        rate);
  }

  private static List<NDArray> pick(
      List<? extends @Nullable NDArray> arrays, List<Integer> positions) {
    List<NDArray> picked = new ArrayList<>(positions.size());
    positions.forEach(i -> picked.add(Objects.requireNonNull(arrays.get(i))));
    return picked;
  }

  private static List<NDArray> shrink(List<NDArray> arrays, NDArray replicas) {
    List<NDArray> kept = arrays.stream().map(array -> Ops.take(array, 0, replicas)).toList();
    arrays.forEach(NDArray::close);
    return kept;
  }
}
