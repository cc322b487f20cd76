package dev.synod.data;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import dev.synod.tensor.Host;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Rows with their weights and groups, as a sweep reads them: only through {@link #sum}, so that its
 * memory is that of one {@link Chunk}, and the rows may be on other machines.
 */
public interface Observations {
  /** What a pass makes of each chunk. */
  interface Work {
    /** Roughly how many values it computes for a row. */
    long valuesPerRow();

    /** New arrays, which add up over the chunks. */
    List<NDArray> of(Chunk chunk);
  }

  /** {@code rows} must have float64 targets. */
  static Observations of(Rows rows, RowWeights weights, @Nullable Groups groups) {
    if (groups == null) {
      return new Resident(rows, weights, null, null);
    }
    int[] order = groups.order();
    return new Resident(
        rows.take(Host.indices(rows.manager(), order)),
        weights.select(order),
        groups.starts(),
        null);
  }

  /** Rows whose folds respect time, and whose chunks keep each chain whole. */
  static Observations inTime(Rows rows, RowWeights weights, Timeline timeline) {
    return new Resident(rows, weights, null, timeline);
  }

  NDManager manager();

  int rows();

  /** The sum of the rows' weights. */
  double total();

  List<NDArray> sum(Work work);

  /** Only these units, which are in order, on this machine. */
  Observations select(int[] units);

  /** The groups, or without any the rows. */
  default int units() {
    return rows();
  }

  /** The most rows that depend on one another, and so are in memory together. */
  default int longestChain() {
    return 1;
  }

  /**
   * Random units with about {@code size} rows between them, and at least {@code leastUnits}; all,
   * if that is over half. They are on this machine.
   */
  default Observations sample(long size, int leastUnits, long seed) {
    return select(Split.sample(Math.max(leastUnits, size), rows(), seed));
  }

  /**
   * The units of each fold of a cross-validation. Rows in time are held out only from earlier ones.
   */
  default List<Split> folds(int most, long seed) {
    int count = Math.min(most, units());
    int[] order = Split.shuffled(units(), seed);
    return IntStream.range(0, count)
        .mapToObj(fold -> Split.holding(units(), unit -> order[unit] % count == fold))
        .toList();
  }

  /** Every row at once, for a small sample. */
  default Chunk whole() {
    return select(IntStream.range(0, units()).toArray()).whole();
  }
}
