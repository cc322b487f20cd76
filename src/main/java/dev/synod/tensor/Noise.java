package dev.synod.tensor;

import ai.djl.ndarray.NDArray;

/** A source of standard normal draws. Randomness is passed in, so that a test can fix it. */
@FunctionalInterface
public interface Noise {
  /** The engine's own generator, which {@code Engine.setRandomSeed} controls. */
  Noise ENGINE = like -> like.getManager().randomNormal(0, 1, like.getShape(), like.getDataType());

  /** Draws with the shape, type and device of {@code like}. */
  NDArray normal(NDArray like);
}
