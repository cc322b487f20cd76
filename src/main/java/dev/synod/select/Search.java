package dev.synod.select;

import dev.synod.data.InputException;
import dev.synod.data.Observations;
import dev.synod.data.Split;
import dev.synod.infer.Climb;
import dev.synod.infer.DivergedException;
import dev.synod.nn.Tree;
import dev.synod.tensor.Scope;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the best mixture by EM. Each tree goes through {@link Qualifying}, and a criterion chooses
 * among them. Experts that collapse or are little used are dropped, and a tree may grow.
 *
 * @param tolerance of the last climb, for each row
 * @param leastShare of the rows, that an expert must have
 * @param mostExperts to grow to by splitting; 0 not to grow
 * @param softmax whether the gate is made of them. Then the objective is close to the
 *     log-likelihood, so that a count that cannot win may be left unfinished.
 * @param mostReseeded experts, up to which a poor optimum is worth mending by moving one of them
 */
public record Search(
    Em em,
    Loss criterion,
    int restarts,
    int folds,
    double tolerance,
    double leastShare,
    int mostExperts,
    boolean softmax,
    int mostReseeded,
    long seed) {
  /** The least rows that starts race on. */
  public static final int SAMPLE_ROWS = 4_000;

  private static final int SAMPLE_ROWS_PER_PARAMETER = 30;
  static final int SAMPLE_GROUPS = 500;
  private static final double LOOSE = 1_000; // times the tolerance, for all but the last climb
  private static final double LOOSEST = 1e-5;

  private static final double SAME = 0.01;
  static final double NO_BAR = Double.NEGATIVE_INFINITY;

  /**
   * The best that came of one tree.
   *
   * @param validationNll of cross-validation, standardised
   */
  public record Entry(Solution best, Tally tally, @Nullable Double validationNll) {
    Entry with(Solution other) {
      return new Entry(other, tally, validationNll);
    }
  }

  /** The {@code winner} is one of the {@code tried}, finished. */
  public record Result(Entry winner, List<Entry> tried) {}

  public Result run(Observations data, List<Tree> layouts) {
    SplittableRandom random = new SplittableRandom(seed);
    List<Entry> tried = new ArrayList<>(new Qualifying(this).fitEach(data, layouts, random));
    if (criterion == Criterion.CV) {
      double[] nll = crossValidate(data, layouts, random);
      IntStream.range(0, nll.length)
          .forEach(i -> tried.set(i, new Entry(tried.get(i).best, tried.get(i).tally, nll[i])));
    }
    Entry winner = Collections.min(tried, Comparator.comparingDouble(entry -> loss(entry, data)));
    while (winner.best.tree().experts() < mostExperts) {
      Entry grown = grow(data, winner.best, random);
      tried.add(grown);
      if (!(loss(grown, data) < loss(winner, data))) {
        break;
      }
      winner = grown;
    }
    int place = tried.indexOf(winner);
    boolean polished =
        winner.best.outcome().tolerance() <= tolerance * data.total()
            && winner.best.outcome().end() != Climb.End.HOPELESS;
    tried.set(
        place,
        winner.with(
            finish(data, polished ? winner.best : polish(data, winner.best).after(winner.best))));
    return new Result(tried.get(place), tried);
  }

  /** Goes on from a result to other rows. */
  public Result extend(Result result, Observations data) {
    return new Result(
        result.winner.with(finish(data, polish(data, result.winner.best))), result.tried);
  }

  double loss(Entry entry, Observations data) {
    if (!entry.best.isSound()) {
      return Double.POSITIVE_INFINITY;
    }
    return entry.validationNll != null
        ? entry.validationNll
        : criterion.of(entry.best.scores(), entry.best.parameters(), data.total());
  }

  /** Each tree's mean held-out NLL. A group stays in one fold. */
  private double[] crossValidate(Observations data, List<Tree> layouts, SplittableRandom random) {
    double[] nll = new double[layouts.size()];
    double total = 0;
    for (Split fold : data.folds(folds, random.nextLong())) {
      total +=
          Scope.call(() -> {
            List<Entry> fits =
                new Qualifying(this).fitEach(data.select(fold.kept()), layouts, random);
            Observations held = data.select(fold.held());
            Arrays.setAll(
                nll, j -> nll[j] - em.score(held, fits.get(j).best.replica()).logLikelihood());
            return held.total();
          });
    }
    if (total == 0) {
      throw new InputException("there are too few steps for --criterion cv");
    }
    double scored = total;
    return Arrays.stream(nll).map(sum -> sum / scored).toArray();
  }

  /** The best of several ways to split each expert in two. */
  private Entry grow(Observations data, Solution from, SplittableRandom random) {
    Observations sample = sample(data, from.parameters(), random);
    List<Replica> splits =
        Splits.of(
            em,
            sample,
            from.replica(),
            Math.max(restarts, 2 * from.tree().experts()),
            false,
            random);
    Field field = field(em.climb(sample, splits, loose(sample), NO_BAR), sample);
    Solution best =
        sample.rows() == data.rows()
            ? field.best()
            : em.climb(data, field.best().replica(), loose(data));
    return new Entry(best, field.tally(field.best()), null);
  }

  private Solution polish(Observations data, Solution from) {
    return polish(data, from.replica(), from.losses());
  }

  /** Climbs to the full tolerance, from a mixture that has had these {@link Solution#losses}. */
  public Solution polish(Observations data, Replica from, List<String> losses) {
    return em.climb(data, from, tolerance * data.total()).having(losses);
  }

  private Solution finish(Observations data, Solution polished) {
    Solution pruned = new Pruning(em, data, tolerance * data.total(), leastShare).apply(polished);
    if (!Double.isFinite(pruned.outcome().objective())) {
      throw new DivergedException("no start has a finite likelihood, so there is no model");
    }
    return pruned;
  }

  static Observations sample(Observations data, long parameters, SplittableRandom random) {
    return data.sample(
        Math.max(SAMPLE_ROWS, SAMPLE_ROWS_PER_PARAMETER * parameters),
        SAMPLE_GROUPS,
        random.nextLong());
  }

  Field field(List<Solution> starts, Observations data) {
    double unit = data.total() / data.rows();
    return new Field(starts, Math.max(SAME * unit, 20 * loose(data)), unit);
  }

  double loose(Observations data) {
    return Math.min(LOOSE * tolerance, Math.max(tolerance, LOOSEST)) * data.total();
  }
}
