package dev.synod.nn;

import ai.djl.ndarray.NDArray;
import ai.djl.training.ParameterStore;
import dev.synod.data.Clock;
import dev.synod.tensor.Ops;

/**
 * A gate with a memory of the rows before, and of how well each expert explained them. Arrays are
 * {@code [replicas, n, rows]}. No weight depends on its own row's target, or on any later row.
 */
public abstract class SerialGate extends Gate {
  /** Each row's log-weights, and the memory after it. */
  public record Recall(NDArray logWeights, NDArray memory) {}

  protected SerialGate(int replicas, int experts) {
    super(replicas, experts, experts);
  }

  /** Reads rows in order, given each expert's log density of their targets. */
  public abstract Recall recall(
      ParameterStore store, NDArray x, NDArray logExperts, Clock clock, boolean training);

  /** The log-weights of rows that each follow their own memory. */
  public abstract NDArray next(ParameterStore store, NDArray x, NDArray memory);

  /** The memory after those rows. */
  public abstract NDArray remember(
      ParameterStore store, NDArray x, NDArray memory, NDArray logExperts);

  /** As for rows that each start a sequence. */
  @Override
  public final Routing route(ParameterStore store, NDArray x, boolean training) {
    NDArray ones = Ops.narrow(x, 1, 0, 1).onesLike();
    NDArray nothing = ones.zerosLike();
    return Routing.dense(
        recall(
                store,
                x,
                nothing.broadcast(1, experts(), x.size(2)),
                new Clock(ones, nothing),
                training)
            .logWeights);
  }
}
