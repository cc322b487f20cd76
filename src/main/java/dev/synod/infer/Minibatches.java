package dev.synod.infer;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.Shape;
import dev.synod.data.Rows;
import dev.synod.tensor.Randomness;

/** The rows for each step, gathered on the device. A batch as large as the data is the data. */
@FunctionalInterface
interface Minibatches {
  Rows get(long step, int replicas);

  /**
   * Rows drawn with replacement, and each replica's own. A sampler needs this: its noise estimate
   * assumes independent steps, and R-hat independent chains.
   */
  static Minibatches independent(Rows rows, int size, Randomness randomness) {
    if (size >= rows.count()) {
      Rows all = rows.packed();
      return (step, replicas) -> all;
    }
    return (step, replicas) -> {
      long groups = replicas / rows.terms().size(0);
      Shape shape = new Shape(groups * size);
      NDArray indices = randomness.fork(step).indices(rows.manager(), rows.count(), shape);
      return rows.take(indices).deal(groups);
    };
  }
}
