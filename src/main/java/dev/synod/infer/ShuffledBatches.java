package dev.synod.infer;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.Shape;
import dev.synod.data.Rows;
import dev.synod.tensor.Indexing;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Randomness;
import java.util.List;
import java.util.stream.LongStream;

/**
 * Batches cut from one shuffle of the rows after another, the same for every replica. All are full,
 * and every row is used equally often, so that the noise of a pass cancels.
 */
final class ShuffledBatches implements Minibatches {
  private final Randomness randomness;
  private final int size;
  private final int stretch; // of neighbours, that stay together
  private final long perEpoch;
  private Rows rows;
  private Rows shuffled; // once an epoch, so that each batch is a view
  private long epoch;

  ShuffledBatches(Rows rows, int size, int stretch, Randomness randomness) {
    this.stretch = stretch;
    this.rows = rows;
    this.size = size;
    this.randomness = randomness;
    perEpoch = Epochs.steps(rows.count(), size);
    shuffled = (perEpoch == 1 ? rows : rowsOf(0)).packed();
  }

  @Override
  public Rows get(long step, int replicas) {
    if (perEpoch == 1) {
      return shuffled;
    }
    if (step / perEpoch != epoch) {
      epoch = step / perEpoch;
      Rows next = rowsOf(epoch);
      Ops.assign(shuffled.terms(), next.terms());
      Ops.assign(shuffled.targets(), next.targets());
    }
    return shuffled.slice(step % perEpoch * size, size);
  }

  /** Goes on with some replicas only. */
  void keep(NDArray replicas) {
    rows = rows.ofReplicas(replicas);
    shuffled = shuffled.ofReplicas(replicas).packed();
  }

  private Rows rowsOf(long number) {
    long length = perEpoch * size;
    long start = number * length;
    List<NDArray> shuffles =
        LongStream.rangeClosed(start / rows.count(), (start + length - 1) / rows.count())
            .mapToObj(pass -> shuffle(randomness.fork(pass)))
            .toList();
    return rows.take(Ops.narrow(Ops.concat(shuffles, 0), 0, start % rows.count(), length));
  }

  /**
   * Stretches are cut from a circle of the rows, at other places in each pass. The rest come last.
   */
  private NDArray shuffle(Randomness random) {
    int count = rows.count();
    int length = Math.min(stretch, count);
    NDArray order = random.permutation(rows.manager(), count / length);
    if (stretch == 1) {
      return order;
    }
    NDArray whole =
        Indexing.times(order, length).expandDims(1).add(Indexing.count(order, length)).flatten();
    NDArray rest = Ops.narrow(Indexing.count(order, count), 0, whole.size(), count % length);
    return Ops.concat(List.of(whole, rest), 0)
        .add(random.indices(rows.manager(), count, new Shape(1)))
        .mod(count);
  }
}
