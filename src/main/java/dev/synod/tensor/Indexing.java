package dev.synod.tensor;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import java.util.ArrayList;
import java.util.List;

/** The ATen operators with which rows are sorted, split and put together. See also {@link Ops}. */
public final class Indexing {
  private static final int FEW = 4;
  private static final long MANY_VALUES = 1 << 14;

  private static final long RADIX_SORTED = 1 << 15;

  private Indexing() {}

  /**
   * A vector's equal values, brought together.
   *
   * @param order the positions that sort the vector; equal values keep their order
   * @param values the distinct ones, ascending
   * @param runOf for each sorted position, which of the {@code values} it holds
   * @param counts of each of the {@code values}
   */
  public record Runs(NDArray order, NDArray values, NDArray runOf, NDArray counts) {}

  /** On a GPU this waits for the device, to learn how many values there are. */
  public static Runs runs(NDArray vector) {
    List<NDArray> sorted = sort(vector);
    List<NDArray> runs = Bridge.callForList("runs", sorted.get(0));
    return new Runs(sorted.get(1), runs.get(0), runs.get(1), runs.get(2));
  }

  /** The CPU sorts by radix only from a certain length, so a vector near it is lengthened. */
  private static List<NDArray> sort(NDArray indices) {
    long size = indices.size();
    if (size >= RADIX_SORTED || size < RADIX_SORTED / 4 || indices.getDevice().isGpu()) {
      return Bridge.callForList("sort", indices);
    }
    NDArray last = indices.max().broadcast(RADIX_SORTED - size);
    return Bridge.callForList("sort", Ops.concat(List.of(indices, last), 0)).stream()
        .map(all -> Ops.narrow(all, 0, 0, size))
        .toList();
  }

  /** The indices 0 to {@code end - 1}, on the device of {@code like}. */
  public static NDArray count(NDArray like, long end) {
    return Bridge.call("count", like, end);
  }

  /** Indices times a whole number. */
  public static NDArray times(NDArray indices, long factor) {
    return Bridge.call("times", indices, factor);
  }

  /**
   * Turns indices {@code [replicas, ...]}, each into its own replica's {@code each} slices, into
   * one vector of indices into all the replicas' together.
   */
  public static NDArray flatten(NDArray indices, long each) {
    long replicas = indices.size(0);
    NDArray rows = indices.reshape(replicas, -1);
    if (replicas == 1) {
      return rows.flatten();
    }
    NDArray starts = times(count(indices, replicas), each).expandDims(1);
    return rows.add(starts).flatten();
  }

  /** Views of consecutive parts of an axis. Their gradients are joined in one pass. */
  public static List<NDArray> split(NDArray x, int axis, long... sizes) {
    return sizes.length == 1 ? List.of(x) : Bridge.callForList("split", x, sizes, axis);
  }

  /** A view of each run of {@code length} values of a vector: {@code [runs, length]}. */
  public static NDArray windows(NDArray vector, long length) {
    return Bridge.call("windows", vector, length);
  }

  /** Overwrites the elements that {@code gather} would read. */
  public static void fill(NDArray x, int axis, NDArray indices, double value) {
    Bridge.call("fill", x, axis, indices, value).close();
  }

  /**
   * Writes {@code rows} where {@code indices} says, into a new array, and returns that. Its
   * gradient is a plain gather, where that of {@link Ops#take} needs a sort.
   */
  public static NDArray spread(NDArray rows, NDArray indices, NDArray into) {
    return Bridge.call("put", into, indices, rows);
  }

  /** Adds each of {@code rows} where {@code indices} says, into a new array, and returns that. */
  public static NDArray addRows(NDArray rows, NDArray indices, NDArray into) {
    return Bridge.call("add_rows", into, indices, rows);
  }

  /**
   * {@link Ops#put} for contiguous arrays, with no gradient. The engine copies by the element, so
   * this moves two at once, as a complex number.
   */
  public static void putRows(NDArray x, NDArray indices, NDArray rows) {
    if (x.getShape().slice(1).size() % 2 == 0) {
      Bridge.call(
              "put_pairs", x.reshape(x.size(0), -1, 2), indices, rows.reshape(rows.size(0), -1, 2))
          .close();
    } else {
      Ops.put(x, indices, rows);
    }
  }

  /** The {@code count} greatest values on an axis, greatest first, and their indices. */
  public static NDList top(NDArray x, int axis, int count) {
    if (suitsTopK(x, count)) {
      return x.topK(count, axis, true, true);
    }
    NDArray best = rank(x, axis, count);
    return new NDList(x.gather(best, axis), best);
  }

  private static boolean suitsTopK(NDArray x, int count) {
    return count > FEW || x.size() < MANY_VALUES || x.getDevice().isGpu();
  }

  /** The indices of the {@code count} greatest values on an axis, greatest first. */
  private static NDArray rank(NDArray x, int axis, int count) {
    if (suitsTopK(x, count)) {
      return x.stopGradient().topK(count, axis, true, true).get(1);
    }
    // The CPU's top-k costs a third of a microsecond for each slice, which a few passes beat.
    NDArray rest = count == 1 ? x.stopGradient() : x.stopGradient().duplicate();
    List<NDArray> best = new ArrayList<>(List.of(Bridge.call("best", rest, axis)));
    while (best.size() < count) {
      fill(rest, axis, best.get(best.size() - 1), Double.NEGATIVE_INFINITY);
      best.add(Bridge.call("best", rest, axis));
    }
    return Ops.concat(best, axis);
  }

  /**
   * The indices of the {@code count} greatest values on the last of three axes, greatest first.
   * Ranking is slow and a maximum is fast, so a long axis is folded into columns, and only the
   * columns with the greatest maxima are ranked: the answer lies in those.
   */
  public static NDArray greatest(NDArray x, int count) {
    long length = x.size(2);
    long columns = Long.highestOneBit((long) Math.sqrt(2.0 * length * count));
    if (length < 32L * count) {
      return rank(x, 2, count);
    }
    long depth = (length - 1) / columns + 1;
    NDArray padded = x;
    if (depth * columns > length) {
      NDArray filler = Ops.narrow(x, 2, 0, depth * columns - length).zerosLike();
      padded = Ops.concat(List.of(x, Ops.shift(filler, Double.NEGATIVE_INFINITY)), 2);
    }
    NDArray folded = padded.reshape(x.size(0), x.size(1), depth, columns);
    NDArray best = rank(Ops.max(folded, 2), 2, count);
    NDArray finalists = best.expandDims(3).add(times(count(best, depth), columns)).flatten(2, 3);
    NDArray winners = rank(padded.gather(finalists, 2), 2, count);
    NDArray indices = finalists.gather(winners, 2);
    // Among values that are not finite, the padding can win.
    return depth * columns == length ? indices : Bridge.call("at_most", indices, length - 1);
  }
}
