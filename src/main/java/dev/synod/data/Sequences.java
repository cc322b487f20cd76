package dev.synod.data;

import static dev.synod.data.InputException.quote;

import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A table's rows as steps: one sequence after another, each in time order.
 *
 * @param table a row for each step
 * @param sources each step's row in the table that was given
 * @param starts each sequence's first step, and then the end
 * @param column that names the sequences; null if there is one
 */
@SuppressWarnings("ArrayRecordComponent")
public record Sequences(Table table, int[] sources, int[] starts, @Nullable String column) {
  /** Sequences come in order of appearance. With no {@code time} column, so do their steps. */
  public static Sequences read(
      Table given, @Nullable String column, @Nullable String time, Consumer<String> notices) {
    if (given.rows() == 0) {
      throw new InputException(given.source() + " has no rows");
    }
    Groups groups =
        column == null
            ? new Groups(new int[given.rows()], 1)
            : Groups.read(given, column, "sequence");
    int[] rows = groups.order();
    int[] starts = groups.starts();
    if (time != null) {
      Times.sort(given, time, rows, starts, notices);
      return new Sequences(given.select(rows), rows, starts, column);
    }

    Times.requireForward(given, Arrays.copyOf(rows, starts[1]));
    Sequences read = new Sequences(given.select(rows), rows, starts, column);
    int[] scattered =
        read.indices()
            .filter(i -> rows[starts[i + 1] - 1] - rows[starts[i]] >= read.length(i))
            .toArray();
    if (scattered.length > 0) {
      notices.accept(
          "%s: the rows of %s%s are not together; they are taken in the order of the file, since no --time column was named"
              .formatted(
                  given.source(), read.describe(scattered[0]), Notices.oneOf(scattered.length)));
    }
    return read;
  }

  public int count() {
    return starts.length - 1;
  }

  public int length(int sequence) {
    return starts[sequence + 1] - starts[sequence];
  }

  public IntStream indices() {
    return IntStream.range(0, count());
  }

  public IntStream steps(int sequence) {
    return IntStream.range(starts[sequence], starts[sequence + 1]);
  }

  /** Each step's sequence. */
  public int[] ofStep() {
    return indices().flatMap(i -> steps(i).map(step -> i)).toArray();
  }

  /** The steps, with each sequence as a group. */
  public Groups groups() {
    return new Groups(ofStep(), count());
  }

  /** Each sequence's first step. */
  public int[] firsts() {
    return Arrays.copyOf(starts, count());
  }

  /** As the file has it; empty if no column names the sequences. */
  public String name(int sequence) {
    return column == null ? "" : table.cell(column, starts[sequence]);
  }

  /** For a message. */
  public String describe(int sequence) {
    return column == null ? "the series" : "sequence " + quote(name(sequence));
  }

  /**
   * With each sequence's class in {@code target} on all of its rows, though it be given on only
   * one. Fails if a sequence has two.
   */
  public Sequences labelled(String target) {
    int[] from = new int[table.rows()];
    for (int i = 0; i < count(); i++) {
      int first =
          steps(i).filter(step -> !table.isMissing(target, step)).findFirst().orElse(starts[i]);
      String label = table.label(target, first);
      for (int step = starts[i]; step < starts[i + 1]; step++) {
        from[step] = first;
        if (!table.isMissing(target, step) && !Objects.equals(label, table.label(target, step))) {
          throw table.error(
              step,
              target,
              "it changes within "
                  + describe(i)
                  + ", and a sequence is classified as a whole; to predict each row, pass --lags or --gate markov");
        }
      }
    }
    return with(table.with(Map.of(target, table.pick(target, from))));
  }

  Sequences with(Table other) {
    return new Sequences(other, sources, starts, column);
  }
}
