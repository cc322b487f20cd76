package dev.synod.family;

import ai.djl.ndarray.NDArray;
import dev.synod.tensor.Ops;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * {@code y = output + scale * t}, where t is Student's. An expert's one shape is the log of its
 * degrees of freedom over {@link #USUAL_DEGREES}.
 *
 * @param knownDegrees of every expert; null to learn them for each
 * @param leastScale see {@link Gaussian#leastSd}
 */
public record Student(@Nullable Double knownDegrees, double leastScale) implements Family {
  public static final double USUAL_DEGREES = 8;

  /** The shape at 2.1 degrees: from 2 down, there is no variance. */
  public static final double LEAST_SHAPE = Math.log(2.1 / USUAL_DEGREES);

  /** The shape at 200 degrees, which no table can tell from a normal distribution. */
  public static final double MOST_SHAPE = Math.log(200 / USUAL_DEGREES);

  @Override
  public int outputs() {
    return 1;
  }

  @Override
  public boolean learnsScale() {
    return true;
  }

  @Override
  public int shapes() {
    return knownDegrees == null ? 1 : 0;
  }

  @Override
  public NDArray limit(NDArray logScale) {
    return Ops.atLeast(logScale, Math.log(leastScale));
  }

  @Override
  public Distribution at(NDArray outputs, @Nullable NDArray logScale, @Nullable NDArray shape) {
    NDArray scale = limit(Objects.requireNonNull(logScale)).exp();
    return shape == null
        ? new StudentT(outputs.squeeze(2), scale, Objects.requireNonNull(knownDegrees))
        : new StudentT(outputs.squeeze(2), scale, degrees(shape.squeeze(2)));
  }

  public static NDArray degrees(NDArray shape) {
    return Ops.scale(Ops.between(shape, LEAST_SHAPE, MOST_SHAPE).exp(), USUAL_DEGREES);
  }
}
