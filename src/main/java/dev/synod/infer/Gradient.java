package dev.synod.infer;

import ai.djl.ndarray.NDArray;
import ai.djl.nn.Parameter;
import dev.synod.nn.ExpertGroup;
import dev.synod.nn.Slices;
import dev.synod.nn.Weights;
import dev.synod.tensor.Autodiff;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Scope;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A step's gradient. Of a parameter whose experts were dispatched to, it has only their parts.
 *
 * @param whole for each learned array; null for one that has parts instead, or was not used
 * @param ofOthers for each of the other inputs that were asked for
 */
record Gradient(List<@Nullable NDArray> whole, List<Part> parts, List<NDArray> ofOthers) {
  /**
   * The gradient of one group of experts.
   *
   * @param learned the position of its parameter among the learned arrays
   * @param values the group's weights, as {@link ExpertGroup#read} gave them
   * @param upstream what autodiff gave, from which the gradient is computed
   * @param gradient computes it
   */
  record Part(
      int learned,
      ExpertGroup group,
      NDArray values,
      NDArray upstream,
      Supplier<NDArray> gradient) {}

  static Gradient dense(List<NDArray> whole) {
    return new Gradient(new ArrayList<>(whole), List.of(), List.of());
  }

  /**
   * Of the sum of {@code objective}'s elements.
   *
   * @param at with its learned arrays tracked
   * @param others more tracked inputs
   */
  static Gradient of(Weights at, List<NDArray> others, Function<Weights, NDArray> objective) {
    Slices slices = new Slices();
    NDArray value = Autodiff.recording(true, () -> objective.apply(at.through(slices)));
    List<Parameter> parameters = at.learnedParameters();
    List<NDArray> learned = at.learned();
    List<NDArray> inputs = new ArrayList<>(learned);
    slices.taken().forEach(slice -> inputs.add(slice.tracked()));
    inputs.addAll(others);
    List<@Nullable NDArray> found = Autodiff.gradientWhereUsed(value, inputs);
    List<Part> parts = new ArrayList<>();
    int next = learned.size();
    for (Slices.Slice slice : slices.taken()) {
      NDArray slope = found.get(next++);
      if (slope != null) {
        parts.add(
            new Part(
                parameters.indexOf(slice.parameter()),
                slice.group(),
                slice.values(),
                slope,
                () -> slice.toGradient().apply(slope)));
      }
    }
    List<NDArray> ofOthers = new ArrayList<>();
    for (NDArray other : others) {
      ofOthers.add(Objects.requireNonNullElseGet(found.get(next++), other::zerosLike));
    }
    Gradient gradient = new Gradient(found.subList(0, learned.size()), parts, ofOthers);
    // A loss that reads the experts' weights itself, as weight decay does, touches them all.
    return parts.isEmpty() ? gradient : gradient.joining(learned, i -> found.get(i) != null);
  }

  /** For an update of every expert: one that was not used has a gradient of zero. */
  Gradient ofEveryExpert(List<NDArray> learned) {
    return joining(
        learned,
        i -> partsOf(i).size() < experts(learned.get(i))); // or each is updated where it lies
  }

  /** With the parts of some learned arrays added into whole gradients. */
  private Gradient joining(List<NDArray> learned, IntPredicate wanted) {
    List<@Nullable NDArray> all = new ArrayList<>(whole);
    List<Part> kept = new ArrayList<>();
    for (int i = 0; i < all.size(); i++) {
      List<Part> own = partsOf(i);
      NDArray stack = learned.get(i);
      if (own.isEmpty() || !wanted.test(i)) {
        kept.addAll(own);
        continue;
      }
      boolean covered = own.stream().mapToInt(part -> part.group.size()).sum() == experts(stack);
      NDArray joined =
          covered
              ? stack.getManager().create(stack.getShape(), stack.getDataType())
              : stack.zerosLike();
      own.forEach(part -> Scope.run(() -> part.group.write(joined, part.gradient.get())));
      NDArray direct = all.get(i);
      all.set(i, direct == null ? joined : joined.addi(direct));
    }
    return new Gradient(all, kept, ofOthers);
  }

  /** The arrays that autodiff gave for the weights. No update is finite unless they all are. */
  List<NDArray> listAutodiffResults() {
    return Stream.concat(
            whole.stream().filter(Objects::nonNull), parts.stream().map(Part::upstream))
        .toList();
  }

  /** The gradient of each learned array, when none is in parts. */
  List<NDArray> arrays() {
    return whole.stream().map(Objects::requireNonNull).toList();
  }

  /**
   * This plus a multiple of each of {@code learned}. An expert feels that only in the steps that
   * use it, so its multiple is divided by the chance of that.
   */
  Gradient plus(List<NDArray> learned, double[] multiples) {
    int[] present = IntStream.range(0, whole.size()).filter(i -> whole.get(i) != null).toArray();
    List<NDArray> sums =
        Ops.addScaled(
            Arrays.stream(present).mapToObj(i -> Objects.requireNonNull(whole.get(i))).toList(),
            Arrays.stream(present).mapToObj(learned::get).toList(),
            Arrays.stream(present).mapToDouble(i -> multiples[i]).toArray());
    List<@Nullable NDArray> changed = new ArrayList<>(whole);
    for (int i = 0; i < present.length; i++) {
      changed.set(present[i], sums.get(i));
    }
    return new Gradient(
        changed, parts.stream().map(part -> plus(part, multiples)).toList(), ofOthers);
  }

  private static Part plus(Part part, double[] multiples) {
    double multiple = multiples[part.learned] / part.group.chanceOfUse();
    return new Part(
        part.learned,
        part.group,
        part.values,
        part.upstream,
        () -> Ops.addScaled(part.gradient.get(), part.values, multiple));
  }

  private List<Part> partsOf(int learned) {
    return parts.stream().filter(part -> part.learned == learned).toList();
  }

  private static long experts(NDArray stack) {
    return stack.size(0) * stack.size(1);
  }
}
