package dev.synod.part;

import ai.djl.ndarray.NDArray;
import dev.synod.tensor.Ops;

/**
 * The outcome of an E-step on some rows.
 *
 * @param objective what those rows add to it, {@code [replicas]}
 * @param ofGate the weight of each row and expert in fitting the gate, {@code [replicas, experts,
 *     rows]}; for a Markov gate, of each of its log steps
 * @param ofExperts the same in fitting the experts: the responsibilities times the rows' weights
 */
public record Shares(NDArray objective, NDArray ofGate, NDArray ofExperts) {
  // A log-probability under this is a mask, and rounding may have left it a speck of weight.
  private static final double MASKED = -1e9;

  /** The expected complete log-likelihood, {@code [replicas]}. */
  public NDArray expected(NDArray logGate, NDArray logExperts) {
    return Ops.sum(ofGate.mul(Ops.atLeast(logGate, MASKED)), 1, 2)
        .add(Ops.sum(ofExperts.mul(logExperts), 1, 2));
  }
}
