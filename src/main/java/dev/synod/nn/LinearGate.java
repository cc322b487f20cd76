package dev.synod.nn;

import ai.djl.ndarray.NDArray;
import ai.djl.nn.Parameter;
import ai.djl.training.ParameterStore;
import ai.djl.training.initializer.Initializer;
import dev.synod.tensor.Ops;
import org.jspecify.annotations.Nullable;

/**
 * A gate whose logits are linear in the input. Replicas may differ in their number of experts: the
 * stack is as wide as the widest, and a mask hides the rest.
 */
public abstract class LinearGate extends Gate {
  // Finite, so that differences and gradients of hidden logits are never NaN.
  static final double HIDDEN_LOGIT = -1e9;

  private final int terms;
  private final Parameter weight;
  private final @Nullable Parameter unused;

  LinearGate(String name, int[] expertCounts, int terms, int chosen, Initializer start) {
    super(expertCounts.length, widest(expertCounts), Math.min(chosen, widest(expertCounts)));
    int[] counts = expertCounts.clone();
    this.terms = terms;
    weight = learn(name + ".weight", Parameter.Type.WEIGHT, start, counts.length, experts(), terms);
    unused = absences(name, counts);
  }

  /** The coefficients, {@code [replicas, experts, terms]}. */
  public final Parameter weight() {
    return weight;
  }

  @Override
  public final long freeParameters(int count) {
    return (long) (count - 1) * terms; // adding the same row to every expert changes nothing
  }

  /** What a masked expert's logit is lowered by. */
  double hiddenLogit(NDArray x) {
    return HIDDEN_LOGIT;
  }

  /** {@code [replicas, experts, rows]}. */
  final NDArray logits(ParameterStore store, NDArray x, boolean training) {
    return masked(store, project(store.getValue(weight, x.getDevice(), training), x));
  }

  final NDArray masked(ParameterStore store, NDArray logits) {
    NDArray mask = unused(store, logits);
    return mask == null ? logits : Ops.addScaled(logits, mask, hiddenLogit(logits));
  }

  /** {@code [replicas, experts, 1]}: 1 for an expert that a replica lacks. Null if none does. */
  final @Nullable NDArray unused(ParameterStore store, NDArray x) {
    return unused == null ? null : store.getValue(unused, x.getDevice(), false);
  }
}
