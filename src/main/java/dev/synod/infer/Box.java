package dev.synod.infer;

import ai.djl.ndarray.NDArray;
import dev.synod.nn.Weights;
import dev.synod.tensor.Ops;

/**
 * The limits of a stack's coordinates, {@code [1, coordinates]}. They lie just inside the family's
 * own, at which the gradient would vanish and hold a parameter there for good.
 */
public record Box(NDArray least, NDArray most) {
  private static final double MARGIN = 1e-9;

  static Box of(Sweep sweep, Weights stack) {
    Weights one = stack.replica(0);
    return new Box(
        Ops.shift(
            sweep.gather(
                one,
                part -> part.floors(one),
                like -> Ops.shift(like.zerosLike(), Double.NEGATIVE_INFINITY)),
            MARGIN),
        Ops.shift(
            sweep.gather(
                one,
                part -> part.ceilings(one),
                like -> Ops.shift(like.zerosLike(), Double.POSITIVE_INFINITY)),
            -MARGIN));
  }

  NDArray clip(NDArray position) {
    return position.maximum(least).minimum(most);
  }

  /** The gradient, with 0 where it presses against a limit. */
  NDArray free(NDArray position, NDArray gradient) {
    NDArray pressing = Ops.where(gradient.lt(0), position.lte(least), position.gte(most));
    return Ops.where(pressing, gradient.zerosLike(), gradient);
  }

  /** 1 for a coordinate that is more than {@code margin} from its limits, and otherwise 0. */
  NDArray inside(NDArray position, double margin) {
    return position
        .gt(Ops.shift(least, margin))
        .logicalAnd(position.lt(Ops.shift(most, -margin)))
        .toType(position.getDataType(), false);
  }
}
