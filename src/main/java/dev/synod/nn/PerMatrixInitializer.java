package dev.synod.nn;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.training.initializer.Initializer;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Scope;

/**
 * Applies a DJL initializer to each matrix of a stack, as if it were a {@code Linear}'s weight. On
 * the whole stack, one such as Xavier's would count the experts in its fan-in.
 */
record PerMatrixInitializer(Initializer initializer) implements Initializer {
  @Override
  public NDArray initialize(NDManager manager, Shape shape, DataType type) {
    Shape matrixShape = shape.slice(shape.dimension() - 2);
    NDArray stack = manager.create(shape, type);
    try (NDArray matrices = stack.reshape(new Shape(-1).addAll(matrixShape))) {
      for (long i = 0; i < matrices.size(0); i++) {
        long index = i;
        Scope.run(() ->
            Ops.assign(
                Ops.narrow(matrices, 0, index, 1),
                initializer.initialize(manager, matrixShape, type)));
      }
    }
    return stack;
  }
}
