package dev.synod.infer;

import dev.synod.nn.Weights;
import dev.synod.tensor.Noise;

/** Moves a stack's weights, given gradients. Its state changes in place. */
interface UpdateRule {
  /** Where the next gradient is wanted. */
  Weights position();

  /** Whether it can move only the experts that a step used. */
  default boolean takesParts() {
    return false;
  }

  /** Takes one step, given the gradient of a {@link LogPosterior} at {@link #position}. */
  void step(Gradient gradient, Noise noise);
}
