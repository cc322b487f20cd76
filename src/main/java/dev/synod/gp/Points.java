package dev.synod.gp;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import dev.synod.tensor.Host;
import dev.synod.tensor.Ops;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The rows that processes learn from.
 *
 * @param inputs {@code [rows, inputs]}
 * @param values {@code [rows]}
 */
public record Points(NDArray inputs, NDArray values) {
  private static final long BATCH_VALUES =
      1 << 18; // of its kernel matrices, which then stay in cache
  private static final long GPU_BATCH_VALUES = 1 << 25;
  private static final int SMALL = 32;

  /**
   * Several experts' rows, padded with weights of 0.
   *
   * @param inputs {@code [batch, size, inputs]}
   * @param values {@code [batch, size]}, as are the weights
   */
  record Batch(NDArray inputs, NDArray values, NDArray weights) {}

  /** From {@code [1, terms, rows]}, whose first term is the intercept, and one target. */
  public static Points of(NDArray terms, NDArray targets) {
    return new Points(inputsOf(terms), targets.flatten().toType(DataType.FLOAT64, false));
  }

  /** The same without targets. */
  public static NDArray inputsOf(NDArray terms) {
    return Ops.contiguous(
        Ops.narrow(terms, 1, 1, terms.size(1) - 1)
            .squeeze(0)
            .transpose()
            .toType(DataType.FLOAT64, false));
  }

  public int count() {
    return (int) values.size();
  }

  public int width() {
    return (int) inputs.size(1);
  }

  public NDManager manager() {
    return inputs.getManager();
  }

  Batch gather(List<Members> members) {
    int size = members.stream().mapToInt(Members::size).max().orElseThrow();
    int[] rows = new int[members.size() * size];
    double[] weights = new double[rows.length];
    for (int i = 0; i < members.size(); i++) {
      Members own = members.get(i);
      System.arraycopy(own.rows(), 0, rows, i * size, own.size());
      System.arraycopy(own.weights(), 0, weights, i * size, own.size());
    }
    NDArray indices = Host.indices(manager(), rows);
    return new Batch(
        Ops.take(inputs, 0, indices).reshape(members.size(), size, width()),
        Ops.take(values, 0, indices).reshape(members.size(), size),
        Host.upload(manager(), weights, members.size(), size));
  }

  /** The positions of the sets that have rows, in batches that need little padding. */
  List<int[]> plan(List<Members> members) {
    long most = inputs.getDevice().isGpu() ? GPU_BATCH_VALUES : BATCH_VALUES;
    int[] order =
        IntStream.range(0, members.size())
            .filter(i -> members.get(i).size() > 0)
            .boxed()
            .sorted(Comparator.comparingInt(i -> -members.get(i).size()))
            .mapToInt(i -> i)
            .toArray();
    List<int[]> batches = new ArrayList<>();
    int first = 0;
    for (int next = 1; next <= order.length; next++) {
      long size = members.get(order[first]).size();
      if (next == order.length
          || (next - first + 1) * size * size > most
          || (size > SMALL && members.get(order[next]).size() < 0.7 * size)) {
        batches.add(Arrays.copyOfRange(order, first, next));
        first = next;
      }
    }
    return batches;
  }
}
