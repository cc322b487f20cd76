package dev.synod.infer;

import ai.djl.ndarray.NDArray;
import dev.synod.data.Chunk;
import dev.synod.data.Clock;
import dev.synod.nn.Trellis;
import dev.synod.part.Shares;
import dev.synod.tensor.Matrices;
import dev.synod.tensor.Ops;
import java.util.List;

/**
 * The E-step of a Markov chain, by forward-backward. The gate's answer is a {@link Trellis}'s log
 * steps.
 */
public final class ChainAssignment implements Assignment {
  private static final double STAYING = 3; // a logit, so that a start is made of stretches of rows
  private static final double MASKED = -1e50;

  @Override
  public Shares assign(NDArray logGate, NDArray logExperts, Chunk chunk) {
    Trellis.Posterior posterior =
        new Trellis(logGate, chunk.weigh(logExperts), Clock.of(chunk.rows().terms()).first())
            .smooth();
    return new Shares(
        posterior.logLikelihood(), posterior.counts(), chunk.weigh(posterior.smoothed()));
  }

  @Override
  public Shares impose(NDArray logits, NDArray logGate, Chunk chunk) {
    NDArray identity = Matrices.identity(logits, logits.size(1));
    NDArray sticky =
        Ops.scale(
            Ops.concat(List.of(Ops.narrow(identity, 0, 0, 1).zerosLike(), identity), 0), STAYING);
    return assign(Ops.where(logGate.lt(MASKED), logGate, sticky.reshape(1, -1, 1)), logits, chunk);
  }
}
