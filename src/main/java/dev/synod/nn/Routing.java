package dev.synod.nn;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import dev.synod.tensor.Host;
import dev.synod.tensor.Indexing;
import dev.synod.tensor.Ops;
import org.jspecify.annotations.Nullable;

/**
 * A gate's answer: the experts chosen for each row, and how much each counts.
 *
 * @param experts indices {@code [replicas, k, rows]}, best first; null when every expert is chosen,
 *     in order
 * @param logWeights {@code [replicas, k, rows]}; the weights of a row sum to 1
 * @param balanceLoss {@code [replicas]}, to add to the mean loss; null when there is none
 * @param winnerOnly true when only the first expert counts, and the second is there to give the
 *     gate a gradient
 */
public record Routing(
    @Nullable NDArray experts,
    NDArray logWeights,
    @Nullable NDArray balanceLoss,
    boolean winnerOnly) {

  /** Every expert, in order. */
  public static Routing dense(NDArray logWeights) {
    return new Routing(null, logWeights, null, false);
  }

  /** The chosen experts' indices, even when they are every expert. */
  NDArray indices() {
    return experts != null
        ? experts
        : Indexing.count(logWeights, logWeights.size(1))
            .reshape(1, -1, 1)
            .broadcast(logWeights.getShape());
  }

  /** The expert with the most weight, {@code [replicas, rows]}. */
  public NDArray leaders() {
    return experts == null ? logWeights.argMax(1) : Ops.narrow(experts, 1, 0, 1).squeeze(1);
  }

  /** This routing with one more loss, unless that is null. */
  Routing plusLoss(@Nullable NDArray loss) {
    if (loss == null) {
      return this;
    }
    return new Routing(
        experts, logWeights, balanceLoss == null ? loss : balanceLoss.add(loss), winnerOnly);
  }

  /** Each of {@code count} experts' weights summed over the rows, {@code [replicas, count]}. */
  public NDArray totalWeights(long count) {
    NDArray weights = logWeights.softmax(1); // exp is slow on a masked expert's log-weight
    if (experts == null) {
      return Ops.sum(weights, 2);
    }
    NDArray zeros =
        weights.getManager().zeros(new Shape(weights.size(0), count), weights.getDataType());
    return Ops.scatterAdd(zeros, 1, experts.flatten(1, 2), weights.flatten(1, 2));
  }

  /** The chosen of {@code [replicas, experts, width, rows]}: {@code [replicas, k, width, rows]}. */
  public NDArray choose(NDArray all) {
    if (experts == null) {
      return all;
    }
    long[] shape = {all.size(0), experts.size(1), all.size(2), experts.size(2)};
    return all.gather(experts.expandDims(2).broadcast(shape), 1);
  }

  /**
   * The chosen of {@code [replicas, experts]}, one number an expert: {@code [replicas, k, rows]},
   * or {@code [replicas, experts, 1]} when every expert is chosen.
   */
  public NDArray lookUp(NDArray table) {
    if (experts == null) {
      return table.expandDims(2);
    }
    return table.gather(experts.flatten(1, 2), 1).reshape(experts.getShape());
  }

  /** The weights of all {@code count} experts, {@code [replicas, count, rows]}, for display. */
  public NDArray weightsOfAll(long count) {
    NDArray weights = logWeights.exp();
    if (experts == null) {
      return weights;
    }
    NDArray zeros =
        Ops.narrow(weights, 1, 0, 1).zerosLike().broadcast(weights.size(0), count, weights.size(2));
    return Ops.scatterAdd(zeros, 1, experts, weights);
  }

  /** {@link #lookUp} for several numbers an expert: {@code [replicas, k, numbers, rows or 1]}. */
  public NDArray lookUpEach(NDArray table) {
    NDArray all = table.expandDims(3);
    return experts == null
        ? all
        : choose(all.broadcast(all.size(0), all.size(1), all.size(2), experts.size(2)));
  }

  /** Without the experts whose weight is under {@code least}, but always with a row's first. */
  public Routing pruned(double least) {
    if (least == 0) {
      return this;
    }
    NDArray bar =
        Ops.between(Ops.max(logWeights, 1), Double.NEGATIVE_INFINITY, Math.log(least))
            .expandDims(1);
    NDArray kept = logWeights.gte(bar);
    int count = (int) Host.longs(Ops.sum(kept.toType(DataType.INT64, false), 1).max())[0];
    NDArray floor = Ops.shift(bar.zerosLike(), LinearGate.HIDDEN_LOGIT);
    NDList top = Indexing.top(Ops.where(kept, logWeights, floor), 1, count);
    NDArray chosen = experts == null ? top.get(1) : experts.gather(top.get(1), 1);
    return new Routing(chosen, top.get(0).logSoftmax(1), null, false);
  }

  /** A dense routing among the first {@code count} experts alone. */
  public Routing among(int count) {
    return experts != null || logWeights.size(1) == count
        ? this
        : dense(Ops.narrow(logWeights, 1, 0, count).logSoftmax(1));
  }
}
