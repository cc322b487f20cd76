package dev.synod.data;

import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Picks columns of a wide table by the correlation of each term, and of its square, with the
 * target. It costs one pass, and misses a column that matters only together with another.
 */
public final class MarginalScreening {
  private static final int MAX_ROWS = 5_000;
  private static final int MAX_CLASSES = 8; // that are tested

  private MarginalScreening() {}

  /**
   * At least one column, and at most {@code maxTerms} terms' worth. The others that it keeps pass a
   * Bonferroni bound, since columns that were picked by chance would flatter every later
   * validation.
   */
  public static List<String> selectColumns(Encoding encoding, Matrix matrix, int maxTerms) {
    Matrix sample = matrix.select(Split.spread(MAX_ROWS, matrix.rows()));
    double[] targets = sample.targets();
    int outputCount = Math.clamp(encoding.target().classes().size() - 1, 1, MAX_CLASSES);
    double[] scores = new double[encoding.allTerms().size()];
    for (int output = 0; output < outputCount; output++) {
      int level = output;
      double[] outcomes =
          encoding.target().isNumber()
              ? targets
              : Arrays.stream(targets).map(y -> y == level ? 1 : 0).toArray();
      double mean = Arrays.stream(outcomes).average().orElseThrow();
      double[] ofTerms = scoreTerms(sample, Arrays.stream(outcomes).map(y -> y - mean).toArray());
      IntStream.range(1, encoding.expertInputs().size())
          .forEach(i ->
              scores[encoding.expertInputs().get(i)] =
                  Math.max(scores[encoding.expertInputs().get(i)], ofTerms[i]));
    }
    double threshold = Math.sqrt(2 * Math.log(2.0 * outputCount * scores.length));
    record Scored(String column, int termCount, double score) {}
    List<Scored> ranked =
        encoding.positions().entrySet().stream()
            .map((Map.Entry<Feature, List<Integer>> entry) ->
                new Scored(
                    entry.getKey().column(),
                    entry.getValue().size(),
                    entry.getValue().stream().mapToDouble(term -> scores[term]).max().orElse(0)))
            .sorted(Comparator.comparingDouble(Scored::score).reversed())
            .toList();
    int count = 1;
    for (int termCount = ranked.getFirst().termCount;
        count < ranked.size() && ranked.get(count).score > threshold;
        count++) {
      termCount += ranked.get(count).termCount;
      if (termCount > maxTerms) {
        break;
      }
    }
    return ranked.subList(0, count).stream().map(Scored::column).toList();
  }

  /**
   * Each sum of products over the root of its own squares, which a few far rows cannot make large.
   */
  private static double[] scoreTerms(Matrix rows, double[] residuals) {
    int width = rows.width();
    double[] sums = new double[2 * width];
    double[] squares = new double[2 * width];
    for (int row = 0; row < residuals.length; row++) {
      for (int term = 0; term < width; term++) {
        double value = rows.getTerm(row, term);
        double linear = value * residuals[row];
        double quadratic = (value * value - 1) * residuals[row];
        sums[term] += linear;
        squares[term] += linear * linear;
        sums[width + term] += quadratic;
        squares[width + term] += quadratic * quadratic;
      }
    }
    Arrays.setAll(sums, i -> squares[i] > 0 ? Math.abs(sums[i]) / Math.sqrt(squares[i]) : 0);
    return IntStream.range(0, width)
        .mapToDouble(term -> Math.max(sums[term], sums[width + term]))
        .toArray();
  }
}
