package dev.synod.model;

import ai.djl.ndarray.NDArray;
import ai.djl.nn.Parameter;
import dev.synod.nn.Branching;
import dev.synod.nn.Weights;
import dev.synod.tensor.Indexing;
import dev.synod.tensor.Noise;
import dev.synod.tensor.Ops;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One mixture as a function of its linear predictors: each expert's outputs, and then each branch's
 * logit. Arrays are {@code [1, channels, rows]}.
 */
public final class Channels {
  private final Mixture mixture;
  private final Branching gate;
  private final Weights weights;
  private final NDArray ofExperts; // [outputs of all the experts, terms]
  private final NDArray ofGate;

  private Channels(Mixture mixture, Branching gate, Weights weights) {
    this.mixture = mixture;
    this.gate = gate;
    this.weights = weights;
    ofExperts = weights.get(mixture.experts().firstWeight()).flatten(0, 2);
    ofGate = weights.get(gate.weight()).squeeze(0);
  }

  /** Null unless the experts are linear and the gate is a softmax or a tree. */
  public static @Nullable Channels of(Latent model, Weights weights) {
    return model instanceof Mixture mixture
            && mixture.experts().isLinear()
            && mixture.gate() instanceof Branching gate
        ? new Channels(mixture, gate, weights)
        : null;
  }

  public int count() {
    return (int) (ofExperts.size(0) + ofGate.size(0));
  }

  public NDArray at(NDArray x) {
    return Ops.concat(
        List.of(
            ofExperts.matMul(mixture.inputs().ofExperts(x)),
            ofGate.matMul(mixture.inputs().ofGate(x))),
        1);
  }

  /** The experts' part of the channels, and the gate's. */
  public List<NDArray> split(NDArray channels) {
    return Indexing.split(channels, 1, ofExperts.size(0), ofGate.size(0));
  }

  public NDArray logExperts(NDArray outputs, NDArray targets) {
    return mixture
        .membersAt(
            weights.store(Noise.ENGINE),
            outputs.reshape(1, mixture.gate().experts(), -1, outputs.size(2)))
        .logDensity(targets);
  }

  public NDArray logGate(NDArray logits) {
    return gate.logWeights(weights.store(Noise.ENGINE), logits);
  }

  /**
   * For each learned coordinate, its channel times the width of a row, plus its term's place in the
   * row; or -1 if it is not a coefficient.
   */
  public int[] places() {
    return weights.learnedParameters().stream().flatMapToInt(this::places).toArray();
  }

  private IntStream places(Parameter parameter) {
    boolean gating = parameter.equals(gate.weight());
    boolean linear = gating || parameter.equals(mixture.experts().firstWeight());
    int width = mixture.inputs().width();
    int terms = (int) parameter.getShape().tail();
    int first = gating ? (int) ofExperts.size(0) * width + mixture.inputs().gateOffset() : 0;
    return IntStream.range(0, (int) parameter.getShape().size())
        .map(i -> linear ? first + i / terms * width + i % terms : -1);
  }
}
