package dev.synod.model;

import ai.djl.ndarray.NDArray;
import ai.djl.nn.Parameter;
import ai.djl.training.ParameterStore;
import ai.djl.training.initializer.Initializer;
import dev.synod.family.JointGaussian;
import dev.synod.nn.Gate;
import dev.synod.nn.Routing;
import dev.synod.tensor.Ops;
import java.util.Collections;
import org.jspecify.annotations.Nullable;

/**
 * The gate of Xu, Jordan and Hinton (1995): each expert has a share of the rows and a normal
 * distribution over the inputs, and its weight follows by Bayes' rule.
 *
 * <pre>G_i(x) = share_i N(x | center_i, covariance_i) / (the sum of those)</pre>
 */
public final class LocalizedGate extends Gate {
  // Of a standardised input given the others. An indicator is constant within many regions.
  private static final double LEAST_SD = 0.02;

  private final JointGaussian regions;
  private final Parameter share;
  private final Parameter center;
  private final Parameter shape;
  private final @Nullable Parameter unused;

  /** A stack with one replica for each of {@code expertCounts}. The intercept is not an input. */
  public LocalizedGate(int[] expertCounts, int terms) {
    super(expertCounts.length, widest(expertCounts), widest(expertCounts));
    regions = new JointGaussian(Collections.nCopies(terms - 1, LEAST_SD));
    share = learn("gate.log-share", Initializer.ZEROS, expertCounts.length, experts(), 1);
    center = learn("gate.center", normal(1, terms), expertCounts.length, experts(), terms - 1, 1);
    shape =
        learn("gate.shape", Initializer.ZEROS, expertCounts.length, experts(), regions.shapes());
    unused = absences("gate", expertCounts);
  }

  public JointGaussian regions() {
    return regions;
  }

  /** Logits, {@code [replicas, experts, 1]}. */
  public Parameter share() {
    return share;
  }

  /** {@code [replicas, experts, inputs, 1]}. */
  public Parameter center() {
    return center;
  }

  /** The covariances, as {@link JointGaussian} holds them. */
  public Parameter shape() {
    return shape;
  }

  /** {@code [replicas, experts, 1]}. */
  public NDArray logShares(ParameterStore store, NDArray like, boolean training) {
    NDArray logits = store.getValue(share, like.getDevice(), training);
    return (unused == null
            ? logits
            : Ops.addScaled(logits, store.getValue(unused, like.getDevice(), false), never(like)))
        .logSoftmax(1);
  }

  @Override
  public Routing route(ParameterStore store, NDArray x, boolean training) {
    return Routing.dense(logJoint(store, x, training).logSoftmax(1));
  }

  @Override
  public NDArray logJoint(ParameterStore store, NDArray x) {
    return logJoint(store, x, false);
  }

  @Override
  public long freeParameters(int count) {
    return count == 1 ? 0 : (long) count * (1 + regions.outputs() + regions.freeShapes()) - 1;
  }

  @Override
  public long valuesPerRow() {
    return (long) experts() * (1 + regions.outputs());
  }

  private NDArray logJoint(ParameterStore store, NDArray x, boolean training) {
    return regions
        .at(
            store.getValue(center, x.getDevice(), training),
            null,
            store.getValue(shape, x.getDevice(), training).expandDims(3))
        .logDensity(Ops.narrow(x, 1, 1, regions.outputs()))
        .add(logShares(store, x, training));
  }
}
