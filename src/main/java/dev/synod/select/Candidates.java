package dev.synod.select;

import dev.synod.nn.Tree;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.IntFunction;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;

/**
 * The replicas of one stack: each candidate number of experts, from several starts.
 *
 * @param layouts from the fewest experts to the most
 */
public record Candidates(List<Tree> layouts, int restarts) {
  /** The most counts tried from a range. */
  public static final int MOST_COUNTS = 8;

  // Two fits that all but coincide have a standard error near zero. A gain in log-likelihood that
  // is under both of these is what picking the best of many checks gives by luck.
  private static final double SLIGHT_IN_ALL = 2;
  private static final double SLIGHT_FOR_A_ROW = 0.02;

  /** Every count in a short range; from a long one, counts that grow by a steady factor. */
  public static List<Integer> spread(int least, int most) {
    if (most - least < MOST_COUNTS) {
      return IntStream.rangeClosed(least, most).boxed().toList();
    }
    double factor = Math.pow((double) most / least, 1.0 / (MOST_COUNTS - 1));
    return IntStream.range(0, MOST_COUNTS)
        .map(i -> Math.max(least + i, (int) Math.round(least * Math.pow(factor, i))))
        .boxed()
        .toList();
  }

  public int replicas() {
    return layouts.size() * restarts;
  }

  public Tree layoutOf(int replica) {
    return layouts.get(replica / restarts);
  }

  /** Each replica's. */
  public List<Tree> trees() {
    return IntStream.range(0, replicas()).mapToObj(this::layoutOf).toList();
  }

  /** The replica with the highest finite score; the smaller one in a tie. */
  public OptionalInt best(IntToDoubleFunction score) {
    return best(IntStream.range(0, replicas()), score);
  }

  /** The best restart of each layout that has one. */
  public IntStream finalists(IntToDoubleFunction score) {
    return IntStream.range(0, layouts.size())
        .flatMap(i -> best(IntStream.range(i * restarts, (i + 1) * restarts), score).stream());
  }

  /**
   * The fewest experts that do as well as the best on validation rows, within one standard error of
   * the difference. Few rows would otherwise favour a large model that was lucky.
   *
   * @param rowScores a replica's log-likelihood of each validation row
   */
  public OptionalInt simplestAsGood(IntToDoubleFunction score, IntFunction<double[]> rowScores) {
    OptionalInt best = best(score);
    if (best.isEmpty()) {
      return best;
    }
    double[] top = rowScores.apply(best.getAsInt());
    return finalists(score)
        .filter(r -> r == best.getAsInt() || withinOneError(top, rowScores.apply(r)))
        .findFirst();
  }

  /** The Bayesian information criterion; lower is better. */
  public static double bic(double logLikelihood, long parameters, double rows) {
    return -2 * logLikelihood + parameters * Math.log(rows);
  }

  private static boolean withinOneError(double[] top, double[] other) {
    int rows = top.length;
    double[] gaps = IntStream.range(0, rows).mapToDouble(i -> top[i] - other[i]).toArray();
    double mean = Arrays.stream(gaps).sum() / rows;
    double squares = Arrays.stream(gaps).map(gap -> (gap - mean) * (gap - mean)).sum();
    double slight = Math.min(SLIGHT_FOR_A_ROW, SLIGHT_IN_ALL / rows);
    return rows < 2 || mean <= Math.max(slight, Math.sqrt(squares / (rows - 1) / rows));
  }

  static OptionalInt best(IntStream replicas, IntToDoubleFunction score) {
    return replicas
        .filter(replica -> Double.isFinite(score.applyAsDouble(replica)))
        .boxed()
        .max(Comparator.comparingDouble(score::applyAsDouble))
        .map(OptionalInt::of)
        .orElseGet(OptionalInt::empty);
  }
}
