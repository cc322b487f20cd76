package dev.synod.nn;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import dev.synod.tensor.Indexing;
import dev.synod.tensor.Ops;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A top-k gate's logits for the experts that are in the running, each {@code [replicas, n, rows]}.
 *
 * @param experts their indices, best first; null if they are every expert, in order
 * @param noiseSd null if there is no noise
 */
record Logits(@Nullable NDArray experts, NDArray clean, @Nullable NDArray noiseSd, NDArray noisy) {
  /** The load divides by the noise's deviation, so there it is at least this. */
  static final double LEAST_NOISE = 1e-3;

  /** With standard normal {@code draws}. */
  static Logits noisy(
      @Nullable NDArray experts, NDArray clean, NDArray noiseLogits, NDArray draws) {
    NDArray noiseSd = Ops.softplus(noiseLogits);
    return new Logits(experts, clean, noiseSd, noiseSd.mul(draws).addi(clean));
  }

  /** The {@code count} greatest noisy logits and their experts. A shortlist is just those. */
  NDList best(int count) {
    return experts == null ? Indexing.top(noisy, 1, count) : new NDList(noisy, experts);
  }

  /**
   * In sds of its noise, how far each expert is ahead of the k-th best of the others, given the
   * {@code k + 1} best noisy logits. With its own noise drawn again, it is chosen if it stays
   * ahead.
   */
  NDArray margins(NDArray top, int k) {
    NDArray isChosen = noisy.gt(Ops.narrow(top, 1, k, 1));
    NDArray rival = Ops.narrow(top, 1, k - 1, 2).gather(isChosen, 1);
    return clean.sub(rival).div(Ops.atLeast(Objects.requireNonNull(noiseSd), LEAST_NOISE));
  }
}
