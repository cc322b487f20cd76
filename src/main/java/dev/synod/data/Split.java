package dev.synod.data;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.function.BiFunction;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/** A division of rows into those kept for training and those held out. */
@SuppressWarnings("ArrayRecordComponent")
public record Split(int[] kept, int[] held) {
  /** Keeps all the others of so many rows. */
  static Split holding(int rows, IntPredicate isHeld) {
    return new Split(
        IntStream.range(0, rows).filter(isHeld.negate()).toArray(),
        IntStream.range(0, rows).filter(isHeld).toArray());
  }

  /**
   * Holds out a share of the rows, rounded down. For a class target that is a share of each class,
   * and every class keeps a training row.
   *
   * @param encoded each row's encoded target
   */
  public static Split of(Target target, double[] encoded, double share, long seed) {
    int[] stratum = new int[encoded.length];
    int[] remaining = new int[Math.max(1, target.classes().size())];
    for (int row = 0; row < encoded.length; row++) {
      stratum[row] = target.isNumber() ? 0 : (int) encoded[row];
      remaining[stratum[row]]++;
    }
    int[] wanted = new int[remaining.length];
    double owed = 1e-9; // carried over, so that small classes take turns
    for (int i = 0; i < wanted.length; i++) {
      owed += remaining[i] * share;
      wanted[i] = Math.min((int) owed, Math.max(0, remaining[i] - 1));
      owed = Math.min(owed - wanted[i], 1 - 1e-9);
    }
    SplittableRandom random = new SplittableRandom(seed);
    boolean[] isHeld = new boolean[encoded.length];
    for (int row = 0; row < encoded.length; row++) {
      isHeld[row] = random.nextInt(remaining[stratum[row]]--) < wanted[stratum[row]];
      wanted[stratum[row]] -= isHeld[row] ? 1 : 0;
    }
    return holding(isHeld.length, row -> isHeld[row]);
  }

  /**
   * Folds that each hold out the same number of rows, and about the same share of each class. A
   * large table has only one, of at most {@code mostHeld} rows.
   */
  public static List<Split> folds(
      Target target, double[] encoded, int count, int mostHeld, long seed) {
    int rows = encoded.length;
    if (rows / count > mostHeld) {
      return List.of(of(target, encoded, (double) mostHeld / rows, seed));
    }
    int[] order =
        Arrays.stream(shuffled(rows, seed))
            .limit(rows - rows % count)
            .boxed()
            .sorted(Comparator.comparingDouble(row -> target.isNumber() ? 0 : encoded[row]))
            .mapToInt(row -> row)
            .toArray();
    int[] foldOf = new int[rows];
    Arrays.fill(foldOf, -1);
    IntStream.range(0, order.length).forEach(i -> foldOf[order[i]] = i % count);
    return IntStream.range(0, count)
        .mapToObj(fold -> holding(rows, row -> foldOf[row] == fold))
        .toList();
  }

  /** With at most so many of each, taken at random. */
  public Split thinned(int mostKept, int mostHeld, long seed) {
    BiFunction<int[], Integer, int[]> some =
        (rows, most) -> Arrays.stream(random(most, rows.length, seed)).map(i -> rows[i]).toArray();
    return new Split(some.apply(kept, mostKept), some.apply(held, mostHeld));
  }

  /** The numbers below {@code count}, in a seeded random order. */
  public static int[] shuffled(int count, long seed) {
    List<Integer> order = new ArrayList<>(IntStream.range(0, count).boxed().toList());
    Collections.shuffle(order, new Random(seed));
    return order.stream().mapToInt(i -> i).toArray();
  }

  /** At most so many evenly spaced numbers below {@code count}, starting with 0. */
  public static int[] spread(int most, int count) {
    int size = Math.min(most, count);
    return IntStream.range(0, size).map(i -> (int) ((long) i * count / size)).toArray();
  }

  /** So many random numbers below {@code size}, in order; all of them, if that is over half. */
  public static int[] sample(long count, int size, long seed) {
    return random(2 * count > size ? size : (int) count, size, seed);
  }

  /** At most so many random numbers below {@code size}, in order. */
  public static int[] random(int most, int size, long seed) {
    return (most >= size
            ? IntStream.range(0, size)
            : new SplittableRandom(seed).ints(0, size).distinct().limit(most).sorted())
        .toArray();
  }
}
