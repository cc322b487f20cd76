package dev.synod.model;

import ai.djl.Device;
import ai.djl.ndarray.NDArray;
import ai.djl.training.ParameterStore;
import dev.synod.data.Clock;
import dev.synod.data.Rows;
import dev.synod.nn.MarkovGate;
import dev.synod.nn.SerialGate;
import dev.synod.nn.Trellis;
import dev.synod.tensor.Memory;
import dev.synod.tensor.Noise;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Scope;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A fitted mixture under a gate with a memory. Its gate reads whole sequences once, and then its
 * log-weights ride along as each row's last terms, so that rows can be predicted in any order.
 */
public record Serial(Average model, SerialGate gate) {
  private static final int COPIES = 8; // of what a gate computes for a row, in a scan

  /** Null for any other model. */
  public static @Nullable Serial of(Predictor predictor) {
    return predictor instanceof Average average && average.gate() instanceof SerialGate gate
        ? new Serial(average, gate)
        : null;
  }

  /** Fails if so many replicas cannot each hold a chain of so many rows. */
  public static void requireRoom(Device device, long valuesPerRow, long rows) {
    Memory.require(
        device,
        (double) Double.BYTES * COPIES * valuesPerRow * rows,
        "a pass over " + rows + " rows in order",
        "ask for fewer experts, or cut the rows into sequences");
  }

  Rows inContext(Rows steps) {
    return new Rows(
        Scope.array(() -> routed(steps.terms(), recall(steps).logWeights())), steps.targets());
  }

  /** The memory after each step. */
  public NDArray memory(Rows steps) {
    return recall(steps).memory();
  }

  /** Rows that each follow their own memory, ready to be predicted. */
  public NDArray following(NDArray x, NDArray memory) {
    return routed(x, gate.next(store(), ofGate(x), memory));
  }

  /** The memory after those rows. */
  public NDArray remember(Rows rows, NDArray memory) {
    return gate.remember(store(), ofGate(rows.terms()), memory, logExperts(rows));
  }

  /** A Markov gate's chain over the steps; null for another gate. */
  public @Nullable Trellis trellis(Rows steps) {
    return gate instanceof MarkovGate chain
        ? chain.trellis(
            store(), ofGate(steps.terms()), logExperts(steps), Clock.of(steps.terms()), false)
        : null;
  }

  /**
   * A Markov gate's transition matrix at the mean of its inputs, {@code [1, from, to]}; null for
   * another gate.
   */
  public @Nullable NDArray transitions() {
    return gate instanceof MarkovGate chain
        ? chain.typical(store(), model.weights().get(chain.weight()), false).exp()
        : null;
  }

  private SerialGate.Recall recall(Rows steps) {
    return gate.recall(
        store(),
        ofGate(steps.terms()),
        logExperts(steps),
        Clock.of(model.typed(steps.terms())),
        false);
  }

  private NDArray logExperts(Rows rows) {
    requireRoom(rows.terms().getDevice(), gate.valuesPerRow(), rows.count());
    return rows.mapChunks(
        model.valuesPerRow(),
        chunk -> model.firstMembers(chunk.terms()).logDensity(model.typed(chunk.targets())));
  }

  private NDArray routed(NDArray x, NDArray logWeights) {
    return Ops.concat(
        List.of(model.typed(Ops.narrow(x, 1, 0, model.mixture().inputs().width())), logWeights), 1);
  }

  private NDArray ofGate(NDArray x) {
    return model.typed(model.mixture().inputs().ofGate(x));
  }

  private ParameterStore store() {
    return model.weights().store(Noise.ENGINE);
  }
}
