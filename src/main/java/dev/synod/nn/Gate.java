package dev.synod.nn;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Parameter;
import ai.djl.training.ParameterStore;
import ai.djl.util.PairList;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Chooses experts for each row. As a plain DJL block it answers with the log-weights and then, if
 * it is sparse, the experts' indices: see {@link Routing}.
 */
public abstract class Gate extends StackedBlock {
  private final int replicas;
  private final int experts;
  private final int chosen;

  protected Gate(int replicas, int experts, int chosen) {
    this.replicas = replicas;
    this.experts = experts;
    this.chosen = chosen;
  }

  /** Routes {@code x}, {@code [replicas or 1, terms, rows]}. */
  public abstract Routing route(ParameterStore store, NDArray x, boolean training);

  /**
   * Each expert's log-weight as EM sees it, {@code [replicas, experts, rows]}. A gate that models
   * its input answers with the joint density of expert and input.
   */
  public NDArray logJoint(ParameterStore store, NDArray x) {
    return route(store, x, false).logWeights();
  }

  /** The same given the input. */
  public NDArray logConditional(ParameterStore store, NDArray x) {
    return route(store, x, false).logWeights();
  }

  /** A finite log-weight that no expert's density, even of a far outlier, can make up for. */
  protected static double never(NDArray like) {
    return like.getDataType() == DataType.FLOAT64 ? -1e100 : -1e30;
  }

  /**
   * A mask, {@code [replicas, experts, 1]}: 1 for an expert that a replica lacks. Null if none
   * does.
   */
  protected final @Nullable Parameter absences(String name, int[] counts) {
    if (Arrays.stream(counts).allMatch(count -> count == experts)) {
      return null;
    }
    float[] mask = new float[counts.length * experts];
    for (int replica = 0; replica < counts.length; replica++) {
      Arrays.fill(mask, replica * experts + counts[replica], (replica + 1) * experts, 1);
    }
    return fix(name + ".unused", mask, counts.length, experts, 1);
  }

  /** How many of a replica's numbers shape its predictions, if it uses {@code count} experts. */
  public abstract long freeParameters(int count);

  /** Roughly how many values one replica computes to route one row. */
  public long valuesPerRow() {
    return experts;
  }

  /** The number of experts that take each row. */
  public final int chosen() {
    return chosen;
  }

  public final int experts() {
    return experts;
  }

  @Override
  protected final NDList forwardInternal(
      ParameterStore store, NDList inputs, boolean training, PairList<String, Object> params) {
    Routing routing = route(store, inputs.head(), training);
    NDList outputs = new NDList(routing.logWeights());
    if (routing.experts() != null) {
      outputs.add(routing.experts());
    }
    return outputs;
  }

  @Override
  public final Shape[] getOutputShapes(Shape[] inputShapes) {
    Shape shape = new Shape(replicas, chosen, inputShapes[0].tail());
    return chosen < experts ? new Shape[] {shape, shape} : new Shape[] {shape};
  }

  protected static int widest(int[] counts) {
    return Arrays.stream(counts).max().orElseThrow();
  }
}
