package dev.synod.spark;

import dev.synod.Partitions;
import dev.synod.data.Batches;
import dev.synod.data.Habits;
import dev.synod.data.InputException;
import dev.synod.data.Table;
import java.io.Serializable;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import org.apache.commons.lang3.stream.Streams;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.storage.StorageLevel;

/**
 * Some columns of a DataFrame, read once to the executors' disks.
 *
 * @param batches whose rows are numbered through the partitions in turn
 */
record Stored(Partitions<Table> batches) {
  private static final int MOST_ROWS = 2_000_000_000;

  private record Contents(long rows, Habits habits) implements Serializable {}

  /** Adds to {@code persisted} what it, and later its batches, make Spark hold. */
  static Stored of(Dataset<?> frame, Fields fields, int firstRow, List<JavaRDD<?>> persisted) {
    Fields own = fields.selected();
    JavaRDD<Table> read =
        fields
            .select(frame)
            .javaRDD()
            .mapPartitions(
                rows -> own.batches(rows).map(batch -> Batches.read(own.table(batch))).iterator());
    JavaRDD<byte[]> stored = Bytes.persist(read, StorageLevel.DISK_ONLY());
    persisted.add(stored);
    List<Contents> partitions =
        stored
            .mapPartitions(batches -> List.of(Bytes.of(contents(batches))).iterator())
            .collect()
            .stream()
            .<Contents>map(Bytes::read)
            .toList();
    Habits habits = new Habits();
    partitions.forEach(partition -> habits.add(partition.habits));
    long[] starts =
        LongStream.concat(LongStream.of(firstRow), partitions.stream().mapToLong(Contents::rows))
            .toArray();
    Arrays.parallelPrefix(starts, Long::sum);
    long rows = starts[partitions.size()] - firstRow;
    if (rows == 0 || rows > MOST_ROWS) {
      throw new InputException(
          fields.source()
              + (rows == 0
                  ? " has no rows"
                  : " has %d rows, and the limit of a fit is %d".formatted(rows, MOST_ROWS)));
    }
    JavaRDD<Table> numbered =
        stored.mapPartitionsWithIndex(
            (index, batches) -> {
              AtomicInteger next = new AtomicInteger((int) starts[index]);
              return Streams.of(batches)
                  .map(bytes -> habits.applyTo(Bytes.read(bytes)))
                  .map(batch -> batch.numberedFrom(next.getAndAdd(batch.rows())))
                  .iterator();
            },
            true);
    return new Stored(new RddPartitions<>(numbered, persisted));
  }

  private static Contents contents(Iterator<byte[]> batches) {
    long rows = 0;
    Habits habits = new Habits();
    while (batches.hasNext()) {
      Table batch = Bytes.read(batches.next());
      rows += batch.rows();
      habits.add(batch);
    }
    return new Contents(rows, habits);
  }
}
