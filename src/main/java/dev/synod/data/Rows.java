package dev.synod.data;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import dev.synod.tensor.Host;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Scope;
import java.util.function.Function;

/**
 * Encoded rows on a device. The first axis is 1 when replicas share them.
 *
 * @param terms {@code [replicas or 1, terms, rows]}; gathering is fastest when this is a transposed
 *     view, with each row's terms together in memory
 * @param targets {@code [replicas or 1, targets, rows]}
 */
public record Rows(NDArray terms, NDArray targets) {
  // Small enough for a chunk's temporaries to stay in cache.
  private static final long VALUES_PER_CPU_CHUNK = 1 << 18;
  private static final long VALUES_PER_GPU_CHUNK = 1 << 24;

  public int count() {
    return Math.toIntExact(terms.size(2));
  }

  public NDManager manager() {
    return terms.getManager();
  }

  /** A view of {@code length} rows. */
  public Rows slice(long start, long length) {
    return new Rows(Ops.narrow(terms, 2, start, length), Ops.narrow(targets, 2, start, length));
  }

  /** The rows that a vector of indices names, the same ones for every replica. */
  public Rows take(NDArray indices) {
    NDArray chosen = Ops.take(terms.swapAxes(1, 2), 1, indices);
    return new Rows(chosen.swapAxes(1, 2), Ops.take(targets, 2, indices));
  }

  /** The same rows with each term's values together in memory, which is fastest to multiply. */
  public Rows packed() {
    return new Rows(Ops.contiguous(terms), targets);
  }

  /** At most {@code most} rows, evenly spaced. */
  public Rows spread(int most) {
    return take(Host.indices(manager(), Split.spread(most, count())));
  }

  /** Deals each replica's rows into {@code groups} equal runs, which become replicas. */
  public Rows deal(long groups) {
    long replicas = terms.size(0) * groups;
    NDArray dealt = terms.swapAxes(1, 2).reshape(replicas, -1, terms.size(1));
    return new Rows(
        dealt.swapAxes(1, 2),
        targets.swapAxes(1, 2).reshape(replicas, -1, targets.size(1)).swapAxes(1, 2));
  }

  /** The rows of some replicas; all of them if they are shared. */
  public Rows ofReplicas(NDArray indices) {
    return terms.size(0) == 1
        ? this
        : new Rows(
            Ops.take(terms.swapAxes(1, 2), 0, indices).swapAxes(1, 2),
            Ops.take(targets, 0, indices));
  }

  /** Each replica's rows {@code times} over, to match repeated weights; shared rows stay shared. */
  public Rows repeatEach(int times) {
    return terms.size(0) == 1
        ? this
        : new Rows(Ops.repeatEach(terms, times), Ops.repeatEach(targets, times));
  }

  /** Applies {@code work}, which answers {@code [..., rows]}, to a chunk of rows at a time. */
  public NDArray mapChunks(long valuesPerRow, Function<Rows, NDArray> work) {
    long size = chunkSize(valuesPerRow);
    NDArray first = Scope.array(() -> work.apply(chunk(0, size)));
    if (size >= count()) {
      return first;
    }
    // Into one array: small answers kept among freed temporaries would fragment the heap.
    int last = first.getShape().dimension() - 1;
    Shape shape = first.getShape().slice(0, last).add(count());
    NDArray joined = first.getManager().create(shape, first.getDataType());
    Ops.assign(Ops.narrow(joined, last, 0, size), first);
    for (long start = size; start < count(); start += size) {
      long from = start;
      Scope.run(() -> {
        NDArray answer = work.apply(chunk(from, size));
        Ops.assign(Ops.narrow(joined, last, from, answer.size(last)), answer);
      });
    }
    return joined;
  }

  /** Adds up {@code work}'s answers, each a new array, for a chunk of rows at a time. */
  public NDArray sumOfChunks(long valuesPerRow, Function<Rows, NDArray> work) {
    long size = chunkSize(valuesPerRow);
    NDArray total = Scope.array(() -> work.apply(chunk(0, size)));
    for (long start = size; start < count(); start += size) {
      long from = start;
      Scope.run(() -> total.addi(work.apply(chunk(from, size))));
    }
    return total;
  }

  /** Means over all rows, read back to the host, given a vector of means over any chunk. */
  public double[] meanOfChunks(long valuesPerRow, Function<Rows, NDArray> means) {
    Function<Rows, NDArray> share =
        chunk ->
            Ops.scale(
                means.apply(chunk).toType(DataType.FLOAT64, false),
                (double) chunk.count() / count());
    return Scope.call(() -> Host.doubles(sumOfChunks(valuesPerRow, share)));
  }

  /** The same terms with one of several targets. */
  public Rows withTarget(int index) {
    return new Rows(terms, Ops.narrow(targets, 1, index, 1));
  }

  long chunkSize(long valuesPerRow) {
    long budget = terms.getDevice().isGpu() ? VALUES_PER_GPU_CHUNK : VALUES_PER_CPU_CHUNK;
    return Math.max(16, budget / valuesPerRow);
  }

  private Rows chunk(long start, long most) {
    return slice(start, Math.min(most, count() - start));
  }
}
