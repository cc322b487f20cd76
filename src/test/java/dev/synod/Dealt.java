package dev.synod;

import static dev.synod.Fixtures.SYNOD;

import dev.synod.data.Batches;
import dev.synod.data.Table;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.commons.lang3.SerializationUtils;

/**
 * A cluster in one JVM. Work and answers are serialised on their way, and answers are merged in a
 * random order.
 */
record Dealt<T extends Serializable>(List<T> items, Random order) implements Partitions<T> {
  /** In batches of uneven sizes. */
  static Dealt<Table> of(Table table, int batches, long seed) {
    int[] cuts =
        IntStream.rangeClosed(0, batches)
            .map(i -> (int) (table.rows() * Math.pow((double) i / batches, 2)))
            .distinct()
            .toArray();
    return new Dealt<>(
        IntStream.range(1, cuts.length)
            .mapToObj(i ->
                Batches.join(
                    List.of(table.select(IntStream.range(cuts[i - 1], cuts[i]).toArray()))))
            .toList(),
        new Random(seed));
  }

  @Override
  public <R extends Serializable> Dealt<R> map(Step<T, R> step) {
    Step<T, R> sent = SerializationUtils.clone(step);
    return new Dealt<>(
        items.stream()
            .map(item -> sent.apply(SYNOD, item))
            .filter(Objects::nonNull)
            .map(SerializationUtils::clone)
            .toList(),
        order);
  }

  @Override
  public Partitions<T> cached() {
    return this;
  }

  @Override
  public <R extends Serializable> R reduce(Step<T, R> step, Merge<R> merge) {
    List<R> answers = new ArrayList<>(map(step).items);
    Collections.shuffle(answers, order);
    return answers.stream().reduce(merge).orElse(null);
  }
}
