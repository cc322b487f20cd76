package dev.synod.infer;

import ai.djl.ndarray.NDArray;
import dev.synod.data.Chunk;
import dev.synod.part.Shares;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Segments;
import java.util.Objects;

/** The E-step under an S-gate: one row of each group, and one expert, made the group's target. */
public final class PooledAssignment implements Assignment {
  @Override
  public Shares assign(NDArray logGate, NDArray logExperts, Chunk chunk) {
    Segments groups = new Segments(Objects.requireNonNull(chunk.groups()), chunk.units());
    NDArray logJoint = logGate.add(logExperts);
    NDArray each = groups.logSumExp(Ops.logSumExp(logJoint, 1).expandDims(1));
    NDArray shares = logJoint.sub(groups.spread(each)).exp();
    return new Shares(Ops.sum(each, 1, 2), shares, shares);
  }

  @Override
  public Shares impose(NDArray logits, NDArray logGate, Chunk chunk) {
    NDArray shares = chunk.perMember(logits.softmax(1));
    return new Shares(shares, shares, shares);
  }
}
