package dev.synod.data;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import dev.synod.tensor.Host;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Scope;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Observations that are all on one device. */
final class Resident implements Observations {
  // Values, up to which a float64 copy is kept and not made again for each pass.
  private static final long MOST_KEPT = 1 << 20;

  private final Rows rows;
  private final RowWeights weights;
  private final int @Nullable [] starts; // of each group, whose rows are together; then the end
  private final @Nullable Timeline timeline;
  private final @Nullable NDArray deviceWeights;
  private final @Nullable NDArray deviceGroups;

  Resident(Rows rows, RowWeights weights, int @Nullable [] starts, @Nullable Timeline timeline) {
    this.timeline = timeline;
    boolean oneChunk = timeline != null && timeline.nextBreak(1) >= rows.count();
    this.rows = oneChunk || rows.terms().size() <= MOST_KEPT ? exact(rows) : rows;
    this.weights = weights;
    this.starts = starts;
    deviceWeights = weights.upload(rows);
    deviceGroups =
        starts == null
            ? null
            : Host.indices(
                rows.manager(),
                IntStream.range(0, units())
                    .flatMap(unit -> rowsOf(unit).map(row -> unit))
                    .toArray());
  }

  @Override
  public NDManager manager() {
    return rows.manager();
  }

  @Override
  public int rows() {
    return rows.count();
  }

  @Override
  public int units() {
    return starts == null ? rows() : starts.length - 1;
  }

  @Override
  public double total() {
    return weights.total(rows());
  }

  @Override
  public Resident select(int[] units) {
    int[] chosen = Arrays.stream(units).flatMap(this::rowsOf).toArray();
    int[] ends =
        IntStream.concat(
                IntStream.of(0), Arrays.stream(units).map(unit -> start(unit + 1) - start(unit)))
            .toArray();
    Arrays.parallelPrefix(ends, Integer::sum);
    return new Resident(
        rows.take(Host.indices(manager(), chosen)),
        weights.select(chosen),
        starts == null ? null : ends,
        timeline == null ? null : timeline.select(chosen));
  }

  @Override
  public Resident sample(long size, int leastUnits, long seed) {
    int[] stretches = timeline == null ? null : timeline.stretches();
    int all = stretches == null ? units() : stretches.length - 1;
    long count = Math.max(all == units() ? leastUnits : 1, size * all / rows());
    int[] some = Split.sample(count, all, seed);
    if (some.length == all) {
      return this;
    }
    IntStream chosen = Arrays.stream(some);
    return select(
        (stretches == null
                ? chosen
                : chosen.flatMap(i -> IntStream.range(stretches[i], stretches[i + 1])))
            .toArray());
  }

  @Override
  public List<Split> folds(int most, long seed) {
    return timeline == null
        ? Observations.super.folds(most, seed)
        : timeline.folds(Math.min(most, units()));
  }

  @Override
  public int longestChain() {
    return timeline == null ? 1 : timeline.longest();
  }

  @Override
  public Chunk whole() {
    return chunk(0, units());
  }

  @Override
  public List<NDArray> sum(Work work) {
    long size = rows.chunkSize(work.valuesPerRow());
    int first = end(0, size);
    List<NDArray> totals = Scope.arrays(() -> work.of(chunk(0, first)));
    for (int unit = first; unit < units(); unit = end(unit, size)) {
      if (Thread.currentThread().isInterrupted()) {
        throw new CancellationException("the fit was interrupted");
      }
      int from = unit;
      Scope.run(() -> {
        List<NDArray> parts = work.of(chunk(from, end(from, size)));
        IntStream.range(0, parts.size()).forEach(i -> totals.get(i).addi(parts.get(i)));
      });
    }
    return totals;
  }

  /** The unit after a chunk of about {@code size} rows. */
  private int end(int unit, long size) {
    int row = (int) Math.min(rows(), start(unit) + size);
    if (timeline != null) {
      return timeline.nextBreak(row);
    }
    int found = starts == null ? row : Arrays.binarySearch(starts, row);
    return found < 0 ? -found - 1 : found;
  }

  private Chunk chunk(int from, int to) {
    int first = start(from);
    int length = start(to) - first;
    NDArray groups = deviceGroups == null ? null : Ops.narrow(deviceGroups, 0, first, length);
    return new Chunk(
        exact(rows.slice(first, length)),
        deviceWeights == null ? null : Ops.narrow(deviceWeights, 2, first, length),
        groups == null ? null : groups.sub(Ops.narrow(groups, 0, 0, 1)),
        to - from);
  }

  private static Rows exact(Rows rows) {
    return new Rows(Ops.contiguous(rows.terms()).toType(DataType.FLOAT64, false), rows.targets());
  }

  private int start(int unit) {
    return starts == null ? unit : starts[unit];
  }

  private IntStream rowsOf(int unit) {
    return IntStream.range(start(unit), start(unit + 1));
  }
}
