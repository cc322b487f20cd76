package dev.synod.data;

import static dev.synod.data.InputException.quote;

import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Holds rows out as new ones will differ from them. Rows that belong together stay together: a
 * model that has seen a held-out row's twin is rewarded for remembering it.
 */
public final class Splitter {
  private static final int TIME_BLOCKS = 50;

  private final Target target;
  private final double[] targets;
  private final @Nullable Groups groups;
  private final boolean hasSubjects; // whether the groups are more than blocks of time
  private final Times.@Nullable Order timeOrder;

  private Splitter(
      Target target, double[] targets, @Nullable Groups subjects, Times.@Nullable Order timeOrder) {
    this.target = target;
    this.targets = targets;
    this.timeOrder = timeOrder;
    hasSubjects = subjects != null && subjects.count() > 1;
    Groups blocks = timeOrder == null ? null : timeOrder.cutIntoBlocks(TIME_BLOCKS);
    groups =
        hasSubjects ? subjects : blocks != null && 3 * blocks.count() > TIME_BLOCKS ? blocks : null;
  }

  /**
   * Groups rows as {@code given}, or else by a subject column, as near-duplicates, or in blocks of
   * time. {@code notices} hears what was detected.
   */
  public static Splitter of(
      Table table,
      Encoding encoding,
      Matrix matrix,
      @Nullable Groups given,
      Consumer<String> notices) {
    double[] targets = matrix.targets();
    Groups groups = given;
    if (groups == null) {
      Optional<Subjects.Candidate> subjects = Subjects.find(table, encoding, targets);
      subjects.ifPresent(found ->
          notices.accept(
              "rows with the same "
                  + quote(found.column())
                  + " are held out together; --group names another column"));
      groups = subjects.map(Subjects.Candidate::groups).orElse(null);
    }
    if (groups == null) {
      groups = NearDuplicates.find(matrix, encoding.target()).orElse(null);
      if (groups != null) {
        notices.accept(
            "rows whose inputs are all but equal are held out together, in "
                + groups.count()
                + " groups");
      }
    }
    Times.Order order = Times.findOrder(table, encoding.targetColumns());
    if (order != null) {
      notices.accept(
          "the rows run in the order of "
              + quote(order.column())
              + ", so they are also validated forward in time");
    }
    return new Splitter(encoding.target(), targets, groups, order);
  }

  /** See {@link Split#of}. Groups allow only about that share. */
  public Split split(double share, long seed) {
    if (groups == null) {
      return Split.of(target, targets, share, seed);
    }
    int[] foldOfRow =
        assignFolds(groups, Math.clamp(Math.round(1 / share), 2, groups.count()), seed);
    int nearest =
        Arrays.stream(foldOfRow)
            .boxed()
            .collect(Collectors.groupingBy(fold -> fold, TreeMap::new, Collectors.counting()))
            .entrySet()
            .stream()
            .min(
                Comparator.comparingDouble(
                    size -> Math.abs(size.getValue() - share * targets.length)))
            .orElseThrow()
            .getKey();
    return keepEveryClass(Split.holding(targets.length, row -> foldOfRow[row] == nearest));
  }

  /**
   * Test rows: other subjects if there are any, or else the latest rows, or else a random share.
   */
  public Split splitForTest(double share, long seed) {
    return (hasSubjects ? Optional.<Split>empty() : splitForward(share))
        .orElseGet(() -> split(share, seed));
  }

  /** Holds out the latest rows; empty unless the table runs in time order. */
  public Optional<Split> splitForward(double share) {
    if (timeOrder == null) {
      return Optional.empty();
    }
    int firstHeld = targets.length - (int) (share * targets.length);
    return Optional.of(
        keepEveryClass(Split.holding(targets.length, row -> timeOrder.getRank(row) >= firstHeld)));
  }

  /** See {@link Split#folds}. Every fold has the same sizes, for which rows may repeat. */
  public List<Split> folds(int count, int maxHeld, long seed) {
    if (groups == null) {
      return Split.folds(target, targets, count, maxHeld, seed);
    }
    if (targets.length / count > maxHeld) {
      return List.of(split((double) maxHeld / targets.length, seed));
    }
    List<Split> distinct = findBalancedFolds(groups, Math.min(count, groups.count()), seed);
    int keptCount = distinct.stream().mapToInt(fold -> fold.kept().length).max().orElseThrow();
    int heldCount = distinct.stream().mapToInt(fold -> fold.held().length).max().orElseThrow();
    return IntStream.range(0, count)
        .mapToObj(i -> distinct.get(i % distinct.size()))
        .map(fold -> new Split(pad(fold.kept(), keptCount), pad(fold.held(), heldCount)))
        .toList();
  }

  /** As many as can be of like size. A group with most of the rows is never held out. */
  private List<Split> findBalancedFolds(Groups all, int count, long seed) {
    int[] foldOfRow = assignFolds(all, count, seed);
    List<Split> folds =
        IntStream.range(0, count)
            .mapToObj(fold -> Split.holding(targets.length, row -> foldOfRow[row] == fold))
            .filter(fold -> fold.held().length <= 2L * fold.kept().length)
            .toList();
    IntSummaryStatistics sizes =
        folds.stream().mapToInt(fold -> fold.held().length).summaryStatistics();
    return count > 2 && sizes.getMax() > 3L * sizes.getMin()
        ? findBalancedFolds(all, count - 1, seed)
        : folds;
  }

  /**
   * Each row's fold. A group goes to the one with the fewest rows so far: class by class, large
   * groups first.
   */
  private int[] assignFolds(Groups all, int count, long seed) {
    int[] starts = all.starts();
    int[] firsts = all.firsts();
    int[] rowCounts = new int[count];
    int[] foldOfGroup = new int[all.count()];
    Arrays.stream(Split.shuffled(all.count(), seed))
        .boxed()
        .sorted(
            Comparator.<Integer>comparingDouble(
                    group -> target.isNumber() ? 0 : targets[firsts[group]])
                .thenComparingInt(
                    group -> Integer.numberOfLeadingZeros(starts[group + 1] - starts[group])))
        .forEachOrdered(group -> {
          int fold =
              IntStream.range(0, count)
                  .boxed()
                  .min(Comparator.comparingInt(i -> rowCounts[i]))
                  .orElseThrow();
          foldOfGroup[group] = fold;
          rowCounts[fold] += starts[group + 1] - starts[group];
        });
    return Arrays.stream(all.ofRow()).map(group -> foldOfGroup[group]).toArray();
  }

  /** Repeats evenly spaced rows. */
  private static int[] pad(int[] rows, int size) {
    return IntStream.range(0, size).map(i -> rows[(int) ((long) i * rows.length / size)]).toArray();
  }

  /** Moves back the rows of any class that no kept row has. */
  private Split keepEveryClass(Split split) {
    if (target.isNumber()) {
      return split;
    }
    BitSet keptClasses = new BitSet();
    Arrays.stream(split.kept()).forEach(row -> keptClasses.set((int) targets[row]));
    return Split.holding(
        targets.length,
        row -> keptClasses.get((int) targets[row]) && Arrays.binarySearch(split.held(), row) >= 0);
  }
}
