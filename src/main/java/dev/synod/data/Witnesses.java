package dev.synod.data;

import java.io.Serializable;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The rows of a long table that a sample must be given, if it is to show the same kinds of column:
 * one for each label and for a missing cell, and those with the extreme numbers. Those of its
 * batches merge, in any order.
 */
public final class Witnesses implements Serializable {
  private static final long serialVersionUID = 1L;

  /** More values than any rule about a column counts, and more than a handful of outliers. */
  public static final int FEW = 12;

  private static final Comparator<Extreme> ORDER =
      Comparator.comparingDouble(Extreme::value).thenComparingInt(Extreme::row);

  private record Extreme(double value, int row) implements Serializable {}

  /**
   * Rows are known by their numbers.
   *
   * @param firsts the first row with each of the first {@code most} values
   * @param lowest with {@code highest}, whose values are negated
   */
  private record OfColumn(
      int most,
      int extremes,
      Map<Object, Integer> firsts,
      List<Extreme> lowest,
      List<Extreme> highest,
      int missing)
      implements Serializable {
    OfColumn merge(OfColumn other) {
      Map<Object, Integer> both = new HashMap<>(firsts);
      other.firsts.forEach((value, row) -> both.merge(value, row, Math::min));
      Map<Object, Integer> kept =
          both.entrySet().stream()
              .sorted(Map.Entry.comparingByValue())
              .limit(most)
              .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
      return new OfColumn(
          most,
          extremes,
          kept,
          least(Stream.concat(lowest.stream(), other.lowest.stream()), extremes),
          least(Stream.concat(highest.stream(), other.highest.stream()), extremes),
          Math.min(missing, other.missing));
    }

    Stream<Integer> rows() {
      return Stream.of(
              firsts.values().stream(),
              lowest.stream().map(Extreme::row),
              highest.stream().map(Extreme::row),
              Stream.of(missing))
          .flatMap(rows -> rows);
    }
  }

  private final List<OfColumn> columns;

  private Witnesses(List<OfColumn> columns) {
    this.columns = columns;
  }

  /** The {@code labelled} columns may hold labels even if they are numbers. */
  public static Witnesses of(Table batch, Collection<String> labelled, int extremes) {
    Set<String> names = labelled.stream().map(batch::resolve).collect(Collectors.toSet());
    return new Witnesses(
        batch.columns().stream()
            .map(name -> of(batch, name, names.contains(name), extremes))
            .toList());
  }

  public Witnesses merge(Witnesses other) {
    return new Witnesses(
        IntStream.range(0, columns.size())
            .mapToObj(i -> columns.get(i).merge(other.columns.get(i)))
            .toList());
  }

  /** Their numbers, in order. */
  public int[] rows() {
    return columns.stream()
        .flatMap(OfColumn::rows)
        .mapToInt(row -> row)
        .distinct()
        .sorted()
        .toArray();
  }

  private static OfColumn of(Table batch, String name, boolean labelled, int extremes) {
    boolean text = batch.isText(name);
    int most = text || labelled ? Levels.MOST + FEW : FEW;
    double[] values = batch.numbersOrNaN(name);
    Map<Object, Integer> firsts = new HashMap<>();
    for (int row = 0; row < values.length && firsts.size() < most; row++) {
      firsts.putIfAbsent(
          text ? batch.cell(name, row) : Double.valueOf(values[row]), batch.numberOf(row));
    }
    int missing =
        IntStream.range(0, values.length)
            .filter(row -> Double.isNaN(values[row]) && batch.isMissing(name, row))
            .map(batch::numberOf)
            .findFirst()
            .orElse(Integer.MAX_VALUE);
    return new OfColumn(
        most,
        extremes,
        firsts,
        lowest(batch, values, 1, extremes),
        lowest(batch, values, -1, extremes),
        missing);
  }

  private static List<Extreme> lowest(Table batch, double[] values, int sign, int count) {
    PriorityQueue<Extreme> kept = new PriorityQueue<>(ORDER.reversed());
    double bar = Double.POSITIVE_INFINITY;
    for (int row = 0; row < values.length; row++) {
      if (sign * values[row] < bar) {
        kept.add(new Extreme(sign * values[row] + 0.0, batch.numberOf(row)));
        if (kept.size() > count) {
          kept.remove();
          bar = kept.element().value;
        }
      }
    }
    return List.copyOf(kept);
  }

  private static List<Extreme> least(Stream<Extreme> all, int count) {
    return all.sorted(ORDER).limit(count).toList();
  }
}
