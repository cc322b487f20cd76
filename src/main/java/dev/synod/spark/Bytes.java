package dev.synod.spark;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.Serializable;
import org.apache.commons.lang3.SerializationUtils;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.storage.StorageLevel;

/**
 * Items as Spark holds and sends them. As bytes they need nothing of its serializer, and it knows
 * their size.
 */
final class Bytes {
  private Bytes() {}

  static byte[] of(Serializable item) {
    return SerializationUtils.serialize(item);
  }

  /** Here, and not in a library of Spark's, whose class loader would not see Synod. */
  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
  static <T> T read(byte[] bytes) {
    try (ObjectInputStream in = new ObjectInputStream(new ByteArrayInputStream(bytes))) {
      return (T) in.readObject();
    } catch (IOException | ClassNotFoundException e) {
      throw new IllegalStateException("the driver and the executors must have the same Synod", e);
    }
  }

  /** Spark reads a spilled block one item at a time only if it knows that they are bytes. */
  static <T extends Serializable> JavaRDD<byte[]> persist(JavaRDD<T> items, StorageLevel level) {
    return items.map(Bytes::of).rdd().retag(byte[].class).toJavaRDD().persist(level);
  }
}
