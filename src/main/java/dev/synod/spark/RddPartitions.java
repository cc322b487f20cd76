package dev.synod.spark;

import dev.synod.Partitions;
import dev.synod.Synod;
import java.io.Serializable;
import java.util.List;
import java.util.Objects;
import org.apache.commons.lang3.stream.Streams;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.function.Function2;
import org.apache.spark.storage.StorageLevel;
import org.jspecify.annotations.Nullable;

/**
 * {@link Partitions} on Spark.
 *
 * @param persisted all that has been cached from these items, for whoever is to release it
 */
record RddPartitions<T extends Serializable>(JavaRDD<T> items, List<JavaRDD<?>> persisted)
    implements Partitions<T> {
  private static final byte[] NOTHING = {};

  @Override
  public <R extends Serializable> Partitions<R> map(Step<T, R> step) {
    return new RddPartitions<>(answers(step), persisted);
  }

  @Override
  public Partitions<T> cached() {
    JavaRDD<byte[]> stored = Bytes.persist(items, StorageLevel.MEMORY_AND_DISK());
    persisted.add(stored);
    return new RddPartitions<>(stored.<T>map(Bytes::read), persisted);
  }

  @Override
  public <R extends Serializable> @Nullable R reduce(Step<T, R> step, Merge<R> merge) {
    return reduce(answers(step), merge);
  }

  /** Within each partition, and then up a tree. Null if there is nothing. */
  static <R extends Serializable> @Nullable R reduce(JavaRDD<R> answers, Merge<R> merge) {
    Function2<byte[], byte[], byte[]> join =
        (some, more) ->
            some.length == 0
                ? more
                : more.length == 0
                    ? some
                    : Bytes.of(merge.apply(Bytes.read(some), Bytes.read(more)));
    byte[] total =
        answers
            .mapPartitions(
                each -> Streams.of(each).reduce(merge).map(Bytes::of).stream().iterator())
            .treeAggregate(NOTHING, join, join);
    return total.length == 0 ? null : Bytes.read(total);
  }

  private <R> JavaRDD<R> answers(Step<T, R> step) {
    return items.mapPartitions(each -> {
      Synod local = Grant.ofTask();
      return Streams.of(each)
          .map(item -> step.apply(local, item))
          .filter(Objects::nonNull)
          .iterator();
    });
  }
}
