package dev.synod.nn;

import ai.djl.MalformedModelException;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.AbstractBlock;
import ai.djl.nn.Parameter;
import ai.djl.training.ParameterStore;
import ai.djl.training.initializer.Initializer;
import ai.djl.training.initializer.NormalInitializer;
import dev.synod.tensor.Host;
import dev.synod.tensor.Products;
import dev.synod.tensor.Torch;
import java.io.DataInputStream;
import java.io.IOException;

/**
 * A block whose parameters are all {@code [replicas, experts, ...]}.
 *
 * <p>Its input is {@code [replicas, terms, rows]}, or {@code [1, terms, rows]} when the replicas
 * share their rows. One of the terms is the intercept, so first layers have no bias. Rows come last
 * because a softmax over a few experts is many times faster on a middle axis.
 */
public abstract class StackedBlock extends AbstractBlock {
  // Values, from which it pays to keep each row's together in memory, as a layer's input has them.
  private static final int LARGE_INPUT = 1 << 17;

  /** Begins the name of a parameter that all the experts share, whose second axis is its own. */
  public static final String SHARED = "shared.";

  static {
    Torch.disableTelemetry();
  }

  /** Adds a learned parameter. Its name is its key in a saved model. */
  protected final Parameter learn(String name, Initializer initializer, long... shape) {
    return learn(name, Parameter.Type.OTHER, initializer, shape);
  }

  /** The same with a type, by which DJL's {@code setInitializer} selects parameters. */
  protected final Parameter learn(
      String name, Parameter.Type type, Initializer initializer, long... shape) {
    return addParameter(
        Parameter.builder()
            .setName(name)
            .setType(type)
            .optInitializer(initializer)
            .optShape(new Shape(shape))
            .build());
  }

  /** Adds a parameter that follows from the structure, and so is neither learned nor saved. */
  protected final Parameter fix(String name, float[] values, long... shape) {
    Parameter fixed =
        learn(
            name,
            (manager, s, type) -> Host.upload(manager, values, shape).toType(type, false),
            shape);
    fixed.freeze(true);
    return fixed;
  }

  /** Reads what DJL saves before this block's parameters. */
  final void readMetadata(DataInputStream stream) throws IOException, MalformedModelException {
    loadMetadata(stream.readByte(), stream);
  }

  /** The values of a parameter that {@link #fix} added. */
  protected static NDArray fixed(ParameterStore store, Parameter parameter, NDArray like) {
    return store.getValue(parameter, like.getDevice(), false);
  }

  /** Normal weights that give a sum over standardised inputs a deviation of {@code gain}. */
  protected static Initializer normal(double gain, long inputs) {
    return new NormalInitializer((float) (gain / Math.sqrt((double) inputs)));
  }

  /** {@code [replicas, ..., terms]} times the input, as {@code [replicas, ..., rows]}. */
  protected static NDArray project(NDArray weight, NDArray x) {
    boolean swept = x.size(0) == 1 && x.getDataType() == DataType.FLOAT64;
    if (weight.getShape().dimension() == 3 && !swept) {
      return weight.size(0) == 1 && x.size(1) * x.size(2) >= LARGE_INPUT
          ? Products.timesTransposed(x.swapAxes(1, 2), weight).swapAxes(1, 2)
          : weight.batchMatMul(x.broadcast(weight.size(0), x.size(1), x.size(2)));
    }
    if (x.size(0) == 1) {
      return weight.matMul(x.squeeze(0)); // one product for the whole stack
    }
    long[] shape = weight.getShape().getShape().clone();
    shape[shape.length - 1] = x.size(2);
    return weight.reshape(shape[0], -1, x.size(1)).batchMatMul(x).reshape(shape);
  }
}
