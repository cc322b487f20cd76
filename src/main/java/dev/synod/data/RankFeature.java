package dev.synod.data;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.commons.statistics.distribution.NormalDistribution;

/**
 * A numeric column as the normal score of its rank, which no skew or heavy tail can distort. It may
 * also be cut into bins of about equal counts, each with a term that rises across it.
 *
 * @param plain the column as it would otherwise be, with no powers
 * @param knots rising quantiles of the training values, each a mean of several
 * @param scores one for each knot
 * @param edges of the bins, as scores; empty for none
 */
record RankFeature(NumberFeature plain, List<Double> knots, List<Double> scores, List<Double> edges)
    implements Feature {
  private static final int MOST_KNOTS = 128;
  private static final int ROWS_PER_KNOT = 5;
  private static final double TAIL = 0.3; // of a score, for each e-fold step past the last knot

  RankFeature {
    Objects.requireNonNull(plain, "a feature has no column");
    edges = List.copyOf(edges);
    if (knots.size() != scores.size() || knots.size() < 2) {
      throw new IllegalArgumentException("every knot needs a score");
    }
  }

  /** A column with too few values to rank stays plain. */
  static Feature of(NumberFeature plain, Table table, int bins) {
    double[] sorted =
        Arrays.stream(table.numbers(plain.column()))
            .filter(value -> !Double.isNaN(value))
            .map(value -> value + 0.0)
            .sorted()
            .toArray();
    int count = Math.min(MOST_KNOTS, sorted.length / ROWS_PER_KNOT);
    Map<Double, Double> ranks =
        IntStream.range(0, count)
            .mapToObj(i -> (i + 0.5) / count)
            .collect(
                Collectors.groupingBy(
                    level -> averageAround(sorted, (int) (level * sorted.length)),
                    TreeMap::new,
                    Collectors.averagingDouble(level -> level)));
    if (ranks.size() < 3) {
      return plain;
    }
    List<Double> scores =
        ranks.values().stream()
            .map(NormalDistribution.of(0, 1)::inverseCumulativeProbability)
            .toList();
    int cuts = Math.min(bins, scores.size() - 1);
    List<Double> edges =
        bins == 1
            ? List.of()
            : IntStream.rangeClosed(0, cuts)
                .mapToObj(i -> scores.get(i * (scores.size() - 1) / cuts))
                .toList();
    return new RankFeature(plain, List.copyOf(ranks.keySet()), scores, edges);
  }

  /** The value itself if several rows share it, and otherwise the mean of several about it. */
  private static double averageAround(double[] sorted, int index) {
    if (Arrays.stream(
                sorted,
                Math.max(0, index - ROWS_PER_KNOT),
                Math.min(sorted.length, index + ROWS_PER_KNOT))
            .filter(value -> value == sorted[index])
            .count()
        >= ROWS_PER_KNOT) {
      return sorted[index];
    }
    int start = Math.clamp(index - ROWS_PER_KNOT / 2, 0, sorted.length - ROWS_PER_KNOT);
    return sorted[start]
        + Arrays.stream(sorted, start, start + ROWS_PER_KNOT)
            .map(value -> value - sorted[start])
            .average()
            .orElseThrow();
  }

  @Override
  public String column() {
    return plain.column();
  }

  @Override
  public Kind kind() {
    return plain.kind();
  }

  @Override
  public Axis axis() {
    return plain.axis();
  }

  @Override
  public List<Term> terms() {
    List<Term> terms = new ArrayList<>(List.of(Term.of(column() + " (rank)", Scale.NONE)));
    terms.addAll(plain.terms().subList(1, plain.terms().size()));
    IntStream.range(1, edges.size())
        .forEach(bin -> terms.add(Term.of(column() + " (bin " + bin + ")", Scale.NONE)));
    return terms;
  }

  @Override
  public void encode(Table table, Cursor out, Consumer<String> notices) {
    double[] values = plain.filled(table, notices);
    double[] at = doubles(knots);
    double[] heights = doubles(scores);
    double[] cuts = doubles(edges);
    int first = plain.terms().size();
    for (int row = 0; row < values.length; row++) {
      double score = score(values[row] + 0.0, at, heights);
      out.set(row, 0, score);
      for (int bin = 0; bin + 1 < cuts.length; bin++) {
        double risen = Math.max(0, Math.min(1, (score - cuts[bin]) / (cuts[bin + 1] - cuts[bin])));
        out.set(row, first + bin, risen - 1 + (bin + 0.5) / (cuts.length - 1));
      }
    }
    plain.flag(table, out);
  }

  private static double score(double value, double[] at, double[] heights) {
    int last = at.length - 1;
    if (value <= at[0]) {
      return heights[0] - TAIL * Math.log1p(Math.min(1e9, (at[0] - value) / (at[1] - at[0])));
    }
    if (value >= at[last]) {
      return heights[last]
          + TAIL * Math.log1p(Math.min(1e9, (value - at[last]) / (at[last] - at[last - 1])));
    }
    int found = Arrays.binarySearch(at, value);
    int below = found < 0 ? -found - 2 : found;
    return heights[below]
        + (heights[below + 1] - heights[below]) * (value - at[below]) / (at[below + 1] - at[below]);
  }

  private static double[] doubles(List<Double> list) {
    return list.stream().mapToDouble(value -> value).toArray();
  }
}
