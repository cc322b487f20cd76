package dev.synod.infer;

import ai.djl.ndarray.NDArray;
import dev.synod.data.Rows;
import dev.synod.model.Mixture;
import dev.synod.nn.Weights;
import dev.synod.tensor.Noise;

/** All that inference knows of a model. No replica's value may depend on another's weights. */
@FunctionalInterface
public interface Likelihood {
  /** The mean log-likelihood of the batch's rows, less any penalty: {@code [replicas]}. */
  NDArray mean(Weights weights, Rows batch, Noise noise);

  /** A mixture's {@link Mixture#objective}. */
  static Likelihood of(Mixture mixture) {
    return (weights, batch, noise) -> mixture.objective(weights.store(noise), batch);
  }
}
