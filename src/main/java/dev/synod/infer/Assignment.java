package dev.synod.infer;

import ai.djl.ndarray.NDArray;
import dev.synod.data.Chunk;
import dev.synod.data.Rows;
import dev.synod.model.Mixture;
import dev.synod.part.Shares;
import dev.synod.tensor.Ops;
import java.util.function.Function;

/**
 * The E-step: how rows are shared among the experts. Arrays are {@code [replicas, experts, rows]}.
 */
@FunctionalInterface
public interface Assignment {
  /** Bayes' rule, for each row or each group of rows. The objective is the log-likelihood. */
  Assignment POSTERIOR =
      (logGate, logExperts, chunk) -> {
        NDArray logJoint = logJoint(logGate, logExperts, chunk);
        NDArray responsibilities = logJoint.softmax(1);
        NDArray each = Ops.max(logJoint, 1).sub(Ops.max(responsibilities, 1).log()).expandDims(1);
        NDArray total = Ops.sum(chunk.groups() == null ? chunk.weigh(each) : each, 1, 2);
        return shares(total, responsibilities, chunk);
      };

  /** The one that suits a mixture's gate. */
  static Assignment of(Mixture mixture) {
    return mixture.isChained() ? new ChainAssignment() : POSTERIOR;
  }

  Shares assign(NDArray logGate, NDArray logExperts, Chunk chunk);

  /**
   * Responsibilities from logits that ignore the model, whose {@code logGate} gives only its masks.
   */
  default Shares impose(NDArray logits, NDArray logGate, Chunk chunk) {
    NDArray responsibilities = chunk.pool(chunk.perMember(logits)).softmax(1);
    return shares(responsibilities, responsibilities, chunk);
  }

  /**
   * With those, given as logits for any rows. The objective is the expected complete
   * log-likelihood, so climbing it makes whole M-steps.
   */
  default Assignment fixed(Function<Rows, NDArray> logits) {
    return (logGate, logExperts, chunk) -> {
      Shares shares = impose(logits.apply(chunk.rows()), logGate, chunk);
      return new Shares(shares.expected(logGate, logExperts), shares.ofGate(), shares.ofExperts());
    };
  }

  /**
   * For each unit. A group passes the gate once, and a row's weight repeats it within its group.
   */
  static NDArray logJoint(NDArray logGate, NDArray logExperts, Chunk chunk) {
    return chunk.groups() == null
        ? logExperts.add(logGate)
        : chunk.pool(chunk.weigh(logExperts).add(chunk.perMember(logGate)));
  }

  private static Shares shares(NDArray objective, NDArray ofUnits, Chunk chunk) {
    NDArray ofRows = chunk.spread(ofUnits);
    NDArray weighted = chunk.weigh(ofRows);
    return new Shares(
        objective, chunk.groups() == null ? weighted : chunk.perMember(ofRows), weighted);
  }
}
