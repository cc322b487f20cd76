package dev.synod.data;

import java.io.Serializable;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.LongFunction;

/**
 * Notices about a table. Given as the listener, one adds up those that count something, over a
 * file's batches.
 */
public final class Notices implements Consumer<String>, Serializable {
  private static final long serialVersionUID = 1L;

  private final Map<String, Tally> tallies = new LinkedHashMap<>();

  /** {@code wording} is from the first batch that had any. */
  private record Tally(long count, Wording wording) implements Serializable {}

  /** A notice, given its count. It must not hold a table, since it may go to another machine. */
  interface Wording extends LongFunction<String>, Serializable {}

  @Override
  public void accept(String notice) {
    tallies.putIfAbsent(notice, new Tally(1, count -> notice));
  }

  /** Adds those of a later batch. */
  public void add(Notices later) {
    later.tallies.forEach((topic, tally) ->
        tallies.merge(
            topic, tally, (first, next) -> new Tally(first.count + next.count, first.wording)));
  }

  public Notices copy() {
    Notices copy = new Notices();
    copy.add(this);
    return copy;
  }

  /** Passes each on, once. */
  public void tell(Consumer<String> listener) {
    tallies.forEach((topic, tally) -> count(listener, topic, tally.count, tally.wording));
  }

  /** Tells of so many cases of one {@code topic}, unless there are none. */
  static void count(Consumer<String> listener, String topic, long count, Wording wording) {
    if (count > 0 && listener instanceof Notices notices) {
      notices.tallies.putIfAbsent(topic, new Tally(count, wording));
    } else if (count > 0) {
      listener.accept(wording.apply(count));
    }
  }

  /** Such as "train.csv: 3 missing cells". */
  static String count(String source, long count, String noun) {
    return source + ": " + count + " " + noun + (count == 1 ? "" : "s");
  }

  /** Such as " (one of 3)"; nothing for the only one. */
  static String oneOf(long count) {
    return count == 1 ? "" : " (one of " + count + ")";
  }
}
