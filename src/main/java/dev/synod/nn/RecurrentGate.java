package dev.synod.nn;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Activation;
import ai.djl.nn.Parameter;
import ai.djl.training.ParameterStore;
import dev.synod.data.Clock;
import dev.synod.tensor.Indexing;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Scans;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An {@link MlpGate} that also reads a memory of the inputs, and of which experts explained the
 * targets best. Nothing that writes the memory reads it, so a parallel scan computes it.
 *
 * <pre>memory = keep memory + (1 - keep) tanh(.), where keep = sigmoid(.)</pre>
 */
public final class RecurrentGate extends SerialGate {
  private static final int CELLS = 8;
  private static final double LONGEST_FIRST_MEMORY = 4; // a logit: about 50 steps

  private final Parameter ofInputs; // [replicas, 2 cells, terms]
  private final Parameter ofExperts; // [replicas, experts, 2 cells]
  private final Parameter spans; // [replicas, cells, 1]
  private final @Nullable Parameter unused;
  private final MlpGate output;

  /** {@code [replicas, cells, rows]}. */
  private record Write(NDArray kept, NDArray added) {}

  /** A stack with one replica for each of {@code expertCounts}. The first term is the intercept. */
  public RecurrentGate(int[] expertCounts, int terms, List<Integer> hidden) {
    super(expertCounts.length, widest(expertCounts));
    int replicas = expertCounts.length;
    ofInputs = learn(SHARED + "gate.memory", normal(0.5, terms), replicas, 2 * CELLS, terms);
    ofExperts = learn("gate.evidence", normal(1, 1), replicas, experts(), 2 * CELLS);
    float[] logits = new float[replicas * CELLS];
    for (int i = 0; i < logits.length; i++) {
      logits[i] = (float) (LONGEST_FIRST_MEMORY * (i % CELLS) / (CELLS - 1));
    }
    spans = fix("gate.spans", logits, replicas, CELLS, 1);
    unused = absences("gate.evidence", expertCounts);
    output = addChildBlock("output", new MlpGate(expertCounts, terms + CELLS, hidden));
  }

  @Override
  public Recall recall(
      ParameterStore store, NDArray x, NDArray logExperts, Clock clock, boolean training) {
    Write write = write(store, x, evidence(store, logExperts).mul(clock.known()), training);
    NDArray follows = Ops.affine(clock.first(), -1, 1);
    NDArray before = Scans.linear(write.kept.mul(follows), write.added).mul(follows);
    return new Recall(
        read(store, x, before, training), Ops.addProduct(write.added, write.kept, before, 1));
  }

  @Override
  public NDArray next(ParameterStore store, NDArray x, NDArray memory) {
    return read(store, x, memory, false);
  }

  @Override
  public NDArray remember(ParameterStore store, NDArray x, NDArray memory, NDArray logExperts) {
    Write write = write(store, x, evidence(store, logExperts), false);
    return Ops.addProduct(write.added, write.kept, memory, 1);
  }

  @Override
  public long freeParameters(int count) {
    return count == 1
        ? 0
        : output.freeParameters(count) + 2L * CELLS * (ofInputs.getShape().tail() + count);
  }

  @Override
  public long valuesPerRow() {
    return output.valuesPerRow() + 4 * CELLS;
  }

  private NDArray evidence(ParameterStore store, NDArray logExperts) {
    return (unused == null
            ? logExperts
            : Ops.addScaled(logExperts, fixed(store, unused, logExperts), never(logExperts)))
        .softmax(1);
  }

  private Write write(ParameterStore store, NDArray x, NDArray evidence, boolean training) {
    NDArray logits =
        project(store.getValue(ofInputs, x.getDevice(), training), x)
            .add(
                store.getValue(ofExperts, x.getDevice(), training).swapAxes(1, 2).matMul(evidence));
    List<NDArray> parts = Indexing.split(logits, 1, CELLS, CELLS);
    NDArray kept = Activation.sigmoid(parts.get(0).add(fixed(store, spans, x)));
    NDArray news = parts.get(1).tanh();
    return new Write(kept, Ops.addProduct(news, kept, news, -1));
  }

  private NDArray read(ParameterStore store, NDArray x, NDArray memory, boolean training) {
    NDArray inputs = x.broadcast(memory.size(0), x.size(1), x.size(2));
    return output.route(store, Ops.concat(List.of(inputs, memory), 1), training).logWeights();
  }

  @Override
  protected void initializeChildBlocks(NDManager manager, DataType type, Shape... inputShapes) {
    output.initialize(manager, type, inputShapes);
  }
}
