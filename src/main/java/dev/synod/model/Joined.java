package dev.synod.model;

import ai.djl.ndarray.NDArray;
import dev.synod.family.Distribution;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Randomness;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * The members of several predictions side by side, each {@code [1, k, rows]}, though they be of
 * different families.
 */
abstract class Joined<D extends Distribution> implements Distribution {
  final List<D> parts;
  private final long[] sizes;

  private Joined(List<D> parts, long[] sizes) {
    this.parts = parts;
    this.sizes = sizes;
  }

  /** All must be over classes, or all continuous. {@code sizes} are their k. */
  static Distribution of(List<Distribution> parts, long[] sizes) {
    return parts.get(0) instanceof OverClasses
        ? new Classes(parts.stream().map(OverClasses.class::cast).toList(), sizes)
        : new Numbers(parts.stream().map(Continuous.class::cast).toList(), sizes);
  }

  @Override
  public NDArray logDensity(NDArray y) {
    return join(part -> part.logDensity(y));
  }

  @Override
  public Distribution widen(NDArray variance, NDArray deviate) {
    return of(parts.stream().map(part -> part.widen(variance, deviate)).toList(), sizes);
  }

  final NDArray join(Function<D, NDArray> question) {
    List<NDArray> answers = parts.stream().map(question).toList();
    long rows = answers.stream().mapToLong(answer -> answer.getShape().tail()).max().orElseThrow();
    return Ops.concat(
        IntStream.range(0, sizes.length)
            .mapToObj(i -> {
              long[] shape = answers.get(i).getShape().getShape().clone();
              shape[1] = sizes[i];
              shape[shape.length - 1] = rows;
              return answers.get(i).broadcast(shape);
            })
            .toList(),
        1);
  }

  /** For a change that keeps the second axis. */
  final Distribution changed(UnaryOperator<NDArray> change) {
    return of(parts.stream().map(part -> part.map(change)).toList(), sizes);
  }

  private static final class Classes extends Joined<OverClasses> implements OverClasses {
    Classes(List<OverClasses> parts, long[] sizes) {
      super(parts, sizes);
    }

    @Override
    public NDArray probabilities() {
      return join(OverClasses::probabilities);
    }

    @Override
    public Distribution map(UnaryOperator<NDArray> change) {
      return changed(change);
    }
  }

  private static final class Numbers extends Joined<Continuous> implements Continuous {
    Numbers(List<Continuous> parts, long[] sizes) {
      super(parts, sizes);
    }

    @Override
    public NDArray mean() {
      return join(Continuous::mean);
    }

    @Override
    public NDArray variance() {
      return join(Continuous::variance);
    }

    @Override
    public NDArray cdf(NDArray y) {
      return join(part -> part.cdf(y));
    }

    @Override
    public NDArray quantile(double probability) {
      return join(part -> part.quantile(probability));
    }

    @Override
    public NDArray draw(Randomness randomness) {
      return join(part -> part.draw(randomness));
    }

    @Override
    public Continuous map(UnaryOperator<NDArray> change) {
      return (Continuous) changed(change);
    }
  }
}
