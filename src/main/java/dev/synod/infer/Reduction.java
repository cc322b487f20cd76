package dev.synod.infer;

import ai.djl.ndarray.NDArray;
import ai.djl.training.ParameterStore;
import dev.synod.data.Chunk;
import dev.synod.data.Observations;
import dev.synod.model.Channels;
import dev.synod.nn.Tree;
import dev.synod.nn.Weights;
import dev.synod.part.Part;
import dev.synod.part.Shares;
import dev.synod.tensor.Autodiff;
import dev.synod.tensor.Noise;
import dev.synod.tensor.Ops;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What a pass makes of each chunk of rows, at some weights. Its answers add up, on one machine or
 * over many.
 */
public final class Reduction implements Observations.Work {
  private static final int BEFORE_STATISTICS = 3;

  /** What is summed. */
  public enum Kind {
    /** The objective, its gradient and the experts' mass. */
    GRADIENT,
    /** Those, and then each part's statistics. */
    STATISTICS,
    /** The log-likelihood and the entropy of the responsibilities. */
    SCORES,
    /** See {@link Hessian}. */
    CURVATURE
  }

  private final Sweep sweep;
  private final Kind kind;
  private final Weights at;
  private final Weights tracked;
  private final @Nullable Channels channels;
  private final int[] sizes; // how many statistics each part has, once a chunk has shown it

  public Reduction(Sweep sweep, Kind kind, Weights at) {
    this.sweep = sweep;
    this.kind = kind;
    this.at = at;
    tracked = at.withLearned(Autodiff.track(at.learned()));
    channels = kind == Kind.CURVATURE ? Channels.of(sweep.mixture(), at) : null;
    sizes = new int[sweep.parts().size()];
  }

  public List<Tree> trees() {
    return sweep.trees();
  }

  public Kind kind() {
    return kind;
  }

  public Weights at() {
    return at;
  }

  Weights tracked() {
    return tracked;
  }

  @Override
  public long valuesPerRow() {
    if (channels != null) {
      return Math.max(1, channels.count() * (long) channels.count() / 4);
    }
    long ofParts =
        kind == Kind.STATISTICS ? sweep.parts().stream().mapToLong(Part::valuesPerRow).sum() : 0;
    return at.replicas() * (sweep.mixture().valuesPerRow() + ofParts);
  }

  @Override
  public List<NDArray> of(Chunk chunk) {
    return switch (kind) {
      case GRADIENT, STATISTICS -> reduce(chunk);
      case SCORES -> score(chunk);
      case CURVATURE ->
          List.of(Hessian.reduce(sweep.assignment(), Objects.requireNonNull(channels), chunk));
    };
  }

  /** Each part's, from the sums of {@link Kind#STATISTICS}. */
  List<List<NDArray>> metrics(List<NDArray> sums) {
    List<List<NDArray>> metrics = new ArrayList<>();
    for (int i = 0, first = BEFORE_STATISTICS; i < sizes.length; first += sizes[i++]) {
      metrics.add(sweep.parts().get(i).metric(at, sums.subList(first, first + sizes[i])));
    }
    return metrics;
  }

  private List<NDArray> score(Chunk chunk) {
    ParameterStore store = at.store(Noise.ENGINE);
    NDArray logGate = sweep.mixture().logWeights(store, chunk.rows().terms());
    NDArray logExperts = sweep.mixture().logExperts(store, chunk.rows());
    Shares shares = sweep.assignment().assign(logGate, logExperts, chunk);
    NDArray entropy = shares.objective().sub(shares.expected(logGate, logExperts));
    return List.of(Ops.concat(List.of(shares.objective(), entropy), 0));
  }

  private List<NDArray> reduce(Chunk chunk) {
    ParameterStore store = tracked.store(Noise.ENGINE);

    NDArray logGate =
        Autodiff.recording(true, () -> sweep.mixture().logGate(store, chunk.rows().terms()));
    NDArray logExperts =
        Autodiff.recording(true, () -> sweep.mixture().logExperts(store, chunk.rows()));
    Shares shares =
        sweep.assignment().assign(logGate.stopGradient(), logExperts.stopGradient(), chunk);
    List<NDArray> gradient =
        Autodiff.weightedGradient(
            List.of(logExperts, logGate),
            List.of(shares.ofExperts(), shares.ofGate()),
            tracked.learned());
    NDArray mass = Ops.sum(shares.ofExperts(), 2).expandDims(1);
    NDArray weights = chunk.weights();
    NDArray rows =
        weights == null
            ? mass
            : Ops.sum(shares.ofExperts().div(Ops.atLeast(weights, 1e-300)), 2).expandDims(1);
    List<NDArray> sums =
        new ArrayList<>(
            List.of(
                shares.objective(), Weights.flatten(gradient), Ops.concat(List.of(mass, rows), 1)));
    for (int i = 0; kind == Kind.STATISTICS && i < sizes.length; i++) {
      List<NDArray> statistics = sweep.parts().get(i).statistics(at, chunk.rows(), shares);
      sizes[i] = statistics.size();
      sums.addAll(statistics);
    }
    return sums;
  }
}
