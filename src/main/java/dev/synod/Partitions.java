package dev.synod;

import java.io.Serializable;
import java.util.function.BinaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Items that are held on other machines, such as the batches of a table's rows. It is all that a
 * fit needs of a cluster; {@code dev.synod.spark} supplies Spark's.
 */
public interface Partitions<T extends Serializable> {
  /** Work on one item, wherever that is. Null is no answer. */
  interface Step<T, R> extends Serializable {
    /** {@code local} has the device and the threads that the work was granted. */
    @Nullable R apply(Synod local, T item);
  }

  /** Joins two answers, which come in any order. It may change the first. */
  interface Merge<R> extends BinaryOperator<R>, Serializable {}

  /** The answers, which are worked out whenever they are read. */
  <R extends Serializable> Partitions<R> map(Step<T, R> step);

  /** The same items, held in memory from when they are first read. */
  Partitions<T> cached();

  /** Null if no item gave an answer. */
  <R extends Serializable> @Nullable R reduce(Step<T, R> step, Merge<R> merge);
}
