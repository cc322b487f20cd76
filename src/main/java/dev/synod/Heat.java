package dev.synod;

import ai.djl.ndarray.types.DataType;
import dev.synod.data.Encoding;
import dev.synod.data.Rows;
import dev.synod.data.Split;
import dev.synod.data.Table;
import dev.synod.model.Predictor;
import dev.synod.select.Interactions;
import dev.synod.select.Relevance;
import dev.synod.tensor.Scope;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A race's short first round, on a sample, which also finds the features that matter. */
final class Heat {
  private static final int HEAT_ROWS = 6_000;
  private static final int HEAT_HELD = 2_000;
  private static final long MOST_SHUFFLED = 100_000_000; // values, over all the features

  private Heat() {}

  static Round of(Job job, Split fold, long seed) {
    Split some = fold.thinned(HEAT_ROWS, HEAT_HELD, seed);
    int kept = some.kept().length;
    TrainingSet sample =
        job.data()
            .select(
                IntStream.concat(Arrays.stream(some.kept()), Arrays.stream(some.held())).toArray());
    Split split =
        new Split(
            IntStream.range(0, kept).toArray(),
            IntStream.range(kept, sample.matrix().rows()).toArray());
    return new Round(job, sample, List.of(split), true);
  }

  /**
   * The features that the best entrant or the linear model uses, or that matter in pairs; none,
   * unless those can do without many.
   */
  static List<String> features(Round heat, Round.Result best, Round.Result plain, long seed) {
    Job job = heat.job();
    Encoding all = job.data().encoding();
    int[] held = heat.folds().get(0).held();
    // A rare feature may be in none of the held-out rows. The linear model can be asked about many
    // more.
    long affordable = MOST_SHUFFLED / Math.max(1, all.features().size()) / all.terms().size();
    int[] many =
        Split.spread(
            (int) Math.max(1_000, Math.min(30_000, affordable)), job.data().matrix().rows());
    Table some = heat.data().table().select(Arrays.copyOf(held, Math.min(held.length, 1_000)));
    List<String> found =
        Scope.call(
            () -> Relevance.of(best.predictor(), best.encoding(), rows(job, best, some), 2, seed));
    if (found.isEmpty()) {
      return found;
    }
    List<String> used =
        Scope.call(() -> {
          Rows rows = rows(job, plain, job.data().table().select(many));
          Predictor linear = plain.predictor();
          return Stream.of(
                  found,
                  Relevance.of(linear, plain.encoding(), rows, 3, seed),
                  Interactions.of(linear, plain.encoding(), rows))
              .flatMap(List::stream)
              .distinct()
              .toList();
        });
    return 3 * used.size() > 2 * all.features().size() ? List.of() : used;
  }

  private static Rows rows(Job job, Round.Result result, Table table) {
    return result
        .encoding()
        .encode(table, notice -> {})
        .upload(job.rows().manager(), DataType.FLOAT64);
  }
}
