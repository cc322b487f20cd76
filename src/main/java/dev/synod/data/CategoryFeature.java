package dev.synod.data;

import static dev.synod.data.InputException.quote;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * A column of labels: an indicator for each level but the first. Indicators are centred, so all
 * zeros is the training average, which stands for a level never seen. They are not scaled, which
 * would make a rare level an outlier.
 *
 * @param levels if a training cell was missing, one is the empty string
 * @param shares of the training rows, for each level
 * @param symmetric whether the indicators are mixed so that all levels are equally far apart. An
 *     independent prior on the terms then treats the first level like any other.
 */
record CategoryFeature(String column, List<String> levels, List<Double> shares, boolean symmetric)
    implements Feature {
  private static final String MISSING = "";

  CategoryFeature {
    Objects.requireNonNull(column, "a feature has no column");
    levels = List.copyOf(levels);
    shares = List.copyOf(shares);
    if (levels.size() != shares.size()) {
      throw new IllegalArgumentException("every level needs a share");
    }
  }

  static CategoryFeature learn(
      Table table, String column, Map<String, Integer> counts, RowWeights weights) {
    List<String> levels = new ArrayList<>(Levels.sorted(table, column, counts, "--ignore it"));
    int missing = table.rows() - counts.values().stream().mapToInt(Integer::intValue).sum();
    if (missing > 0) {
      levels.add(MISSING);
    }
    Lookup lookup = new Lookup(levels);
    double[] mass = new double[levels.size()];
    for (int row = 0; row < table.rows(); row++) {
      mass[lookup.find(Objects.requireNonNullElse(table.label(column, row), MISSING))] +=
          weights.of(row);
    }
    double total = weights.total(table.rows());
    List<Double> shares = Arrays.stream(mass).mapToObj(each -> each / total).toList();
    return new CategoryFeature(column, levels, shares, false);
  }

  CategoryFeature withSymmetry(boolean isSymmetric) {
    return new CategoryFeature(column, levels, shares, isSymmetric && levels.size() > 2);
  }

  /** With the most frequent level first, where the others are measured from. */
  CategoryFeature withCommonestFirst() {
    int commonest = shares.indexOf(Collections.max(shares));
    List<Integer> order =
        IntStream.range(0, levels.size())
            .boxed()
            .sorted(Comparator.comparing(i -> i != commonest))
            .toList();
    return levels.size() == 2
        ? this
        : new CategoryFeature(
            column,
            order.stream().map(levels::get).toList(),
            order.stream().map(shares::get).toList(),
            false);
  }

  @Override
  public List<Term> terms() {
    int count = levels.size() - 1;
    return IntStream.range(0, count)
        .mapToObj(i ->
            new Term(
                name(levels.get(i + 1)),
                List.of(computeTerm(0, i + 1), getOwnFactor()),
                new Term.Siblings(i, count, getSharedFactor())))
        .toList();
  }

  /** Term {@code index}, counted from 1, of a row that has {@code level}. */
  private double computeTerm(int level, int index) {
    double own = (level == index ? 1 : 0) - shares.get(index);
    return symmetric
        ? getOwnFactor() * own + getSharedFactor() * (shares.get(0) - (level == 0 ? 1 : 0))
        : own;
  }

  /**
   * On a term's own indicator. The difference of any two levels then has one term's prior variance.
   */
  private double getOwnFactor() {
    return symmetric ? Math.sqrt(0.5) : 1;
  }

  /** On the sum of all the indicators. */
  private double getSharedFactor() {
    return symmetric ? Math.sqrt(0.5) / (Math.sqrt(levels.size()) + 1) : 0;
  }

  /** The rows whose label, or lack of one, no training row had. */
  BitSet findUnknownRows(Table table) {
    Lookup lookup = new Lookup(levels);
    BitSet rows = new BitSet();
    for (int row = 0; row < table.rows(); row++) {
      rows.set(row, lookup.find(Objects.requireNonNullElse(table.label(column, row), MISSING)) < 0);
    }
    return rows;
  }

  /**
   * Writes {@code count} levels in proportion to their shares, moved so that their mean is exact.
   */
  void encodeImputations(int count, Cursor out) {
    double[] cumulative = shares.stream().mapToDouble(Double::doubleValue).toArray();
    Arrays.parallelPrefix(cumulative, Double::sum);
    int[] drawn =
        IntStream.range(0, count)
            .map(copy ->
                (int)
                    Arrays.stream(cumulative, 0, cumulative.length - 1)
                        .filter(sum -> sum < (copy + 0.5) / count)
                        .count())
            .toArray();
    IntStream.range(1, levels.size())
        .forEach(index -> {
          double mean =
              Arrays.stream(drawn)
                  .mapToDouble(level -> computeTerm(level, index))
                  .average()
                  .orElseThrow();
          IntStream.range(0, count)
              .forEach(copy -> out.set(copy, index - 1, computeTerm(drawn[copy], index) - mean));
        });
  }

  @Override
  public Kind kind() {
    return Kind.LABELS;
  }

  @Override
  public Axis axis() {
    return new Axis(column, 0, levels.size() - 1, levels);
  }

  @Override
  public void encode(Table table, Cursor out, Consumer<String> notices) {
    Lookup lookup = new Lookup(levels);
    double[][] termsOfLevels = new double[levels.size()][];
    int missing = 0;
    List<String> unseen = new ArrayList<>();
    for (int row = 0; row < table.rows(); row++) {
      String label = table.label(column, row);
      int position = lookup.find(label == null ? MISSING : label);
      missing += label == null ? 1 : 0;
      if (position >= 0 && termsOfLevels[position] == null) {
        termsOfLevels[position] =
            IntStream.range(1, levels.size())
                .mapToDouble(index -> computeTerm(position, index))
                .toArray();
      }
      for (int term = 0; position >= 0 && term < levels.size() - 1; term++) {
        out.set(row, term, termsOfLevels[position][term]);
      }
      if (position < 0 && label != null) {
        unseen.add(label);
      }
    }
    String source = table.source();
    String example = unseen.isEmpty() ? "" : unseen.get(0);
    String handling = lookup.find(MISSING) >= 0 ? "flagged" : "treated as unknown";
    Notices.count(
        notices,
        "missing " + column,
        missing,
        count ->
            Notices.count(source, count, "missing cell") + " in " + quote(column) + " " + handling);
    Notices.count(
        notices,
        "unseen " + column,
        unseen.size(),
        count ->
            "%s in %s with a label not seen in training, such as %s, treated as unknown"
                .formatted(Notices.count(source, count, "cell"), quote(column), quote(example)));
  }

  private String name(String level) {
    return level.equals(MISSING) ? NumberFeature.nameFlag(column) : column + "=" + level;
  }
}
