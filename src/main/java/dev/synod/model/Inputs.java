package dev.synod.model;

import ai.djl.ndarray.NDArray;
import dev.synod.data.Encoding;
import dev.synod.tensor.Ops;

/**
 * Which terms of an encoded row each part reads. The experts' come first. A model that reads rows
 * in order puts more after them all.
 *
 * @param gateOffset 0 if the gate reads the experts' terms
 */
public record Inputs(int expertTerms, int gateOffset, int gateTerms) {
  /** The gate reads the experts' terms. */
  public static Inputs shared(int terms) {
    return new Inputs(terms, 0, terms);
  }

  public static Inputs of(Encoding encoding) {
    return new Inputs(
        encoding.expertInputs().size(), encoding.gateOffset(), encoding.gateInputs().size());
  }

  public int width() {
    return gateOffset + gateTerms;
  }

  public NDArray ofExperts(NDArray x) {
    return x.size(1) == expertTerms ? x : Ops.narrow(x, 1, 0, expertTerms);
  }

  public NDArray ofGate(NDArray x) {
    return x.size(1) == gateTerms ? x : Ops.narrow(x, 1, gateOffset, gateTerms);
  }
}
