package dev.synod.family;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.Shape;
import dev.synod.tensor.Ops;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * {@code y ~ N(output, sd^2)}.
 *
 * @param knownSd the noise of every expert; null to learn one for each
 * @param leastSd the floor of a learned sd. Without one, an expert that fits a few tied rows
 *     exactly has unbounded likelihood.
 */
public record Gaussian(@Nullable Double knownSd, double leastSd) implements Family {
  @Override
  public int outputs() {
    return 1;
  }

  @Override
  public boolean learnsScale() {
    return knownSd == null;
  }

  @Override
  public NDArray limit(NDArray logScale) {
    return Ops.atLeast(logScale, Math.log(leastSd));
  }

  @Override
  public Distribution at(NDArray outputs, @Nullable NDArray logScale, @Nullable NDArray shape) {
    NDArray mean = outputs.squeeze(2);
    if (logScale != null) {
      return new Normal(mean, limit(logScale));
    }
    NDArray zero = mean.getManager().zeros(new Shape(1, 1, 1), mean.getDataType());
    return new Normal(mean, Ops.shift(zero, Math.log(Objects.requireNonNull(knownSd))));
  }
}
