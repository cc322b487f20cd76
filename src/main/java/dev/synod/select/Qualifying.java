package dev.synod.select;

import dev.synod.data.Observations;
import dev.synod.infer.Climb;
import dev.synod.infer.Sweep;
import dev.synod.nn.Tree;
import dev.synod.select.Search.Entry;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Takes each tree from its starts to its best fit. Starts race on a sample of a large table,
 * finalists on a larger one, and only the winner climbs on every row.
 */
record Qualifying(Search search) {
  private static final int CHOOSING_ROWS =
      100_000; // on which the finalists of a far larger table are compared
  private static final int FEW_STARTS = 8;

  /** Each tree's best start, on every row. */
  List<Entry> fitEach(Observations data, List<Tree> layouts, SplittableRandom random) {
    Observations sample =
        Search.sample(
            data, layouts.stream().mapToLong(search.em()::parameters).max().orElseThrow(), random);
    boolean sampled = sample.rows() < data.rows();
    List<Field> fields =
        search
            .em()
            .search(sample, layouts, search.restarts(), search.loose(sample), random)
            .stream()
            .map(starts -> search.field(reprieve(starts, sample), sample))
            .toList();
    int leading =
        Collections.min(
                fields,
                Comparator.comparingDouble(field ->
                    search.loss(new Entry(field.best(), field.tally(field.best()), null), sample)))
            .best()
            .tree()
            .experts();
    List<Entry> entries = new ArrayList<>();
    for (Field field : fields) {
      Solution best = field.best();
      // Where few starts agree, there may well be a better optimum.
      boolean contends =
          best.tree().experts() >= leading - 1 && best.tree().experts() <= search.mostReseeded();
      if (search.softmax()
          && contends
          && (sampled || search.restarts() < FEW_STARTS)
          && best.tree().isFlat()
          && field.tally(best).agreed() < 2) {
        best = Splits.reseed(search.em(), sample, best, search.loose(sample), random);
      }
      best = sampled ? best : repair(data, best, layouts);
      entries.add(new Entry(best, field.tally(best), null));
    }
    if (!sampled) {
      return List.copyOf(entries);
    }
    Observations judged =
        data.sample(
            Math.max(CHOOSING_ROWS, 10L * sample.rows()), Search.SAMPLE_GROUPS, search.seed());
    List<Entry> finished = onEveryRow(judged, sample, layouts, fields, entries);
    if (judged.rows() == data.rows()) {
      return finished;
    }
    Entry winner =
        Collections.min(finished, Comparator.comparingDouble(entry -> search.loss(entry, judged)));
    return finished.stream()
        .map(entry ->
            entry.with(
                entry.equals(winner)
                    ? search
                        .em()
                        .climb(data, entry.best().replica(), search.tolerance() * data.total())
                        .having(entry.best().losses())
                    : entry.best().leftBehind(search.em().score(data, entry.best().replica()))))
        .toList();
  }

  /** Lets abandoned starts go on if the one that they could not catch has since collapsed. */
  private List<Solution> reprieve(List<Solution> starts, Observations data) {
    Map<Boolean, List<Solution>> abandoned =
        starts.stream()
            .collect(Collectors.partitioningBy(s -> s.outcome().end() == Climb.End.HOPELESS));
    List<Solution> ended = Objects.requireNonNull(abandoned.get(false));
    List<Solution> waiting = Objects.requireNonNull(abandoned.get(true));
    ToDoubleFunction<Boolean> top =
        sound ->
            ended.stream()
                .filter(s -> s.isSound() == sound)
                .mapToDouble(s -> s.outcome().objective())
                .filter(Double::isFinite)
                .max()
                .orElse(Search.NO_BAR);
    double bar = top.applyAsDouble(true);
    if (waiting.isEmpty() || (bar > Search.NO_BAR && bar >= top.applyAsDouble(false))) {
      return starts;
    }
    List<Solution> again =
        search
            .em()
            .climb(data, waiting.stream().map(Solution::replica).toList(), search.loose(data), bar);
    boolean settled = again.stream().allMatch(Solution::isSound);
    return Stream.concat(
            ended.stream(),
            (settled || bar > Search.NO_BAR ? again : reprieve(again, data)).stream())
        .toList();
  }

  /** The most promising go first, and set a bar for the rest. */
  private List<Entry> onEveryRow(
      Observations data,
      Observations sample,
      List<Tree> layouts,
      List<Field> fields,
      List<Entry> entries) {
    List<Entry> finished = new ArrayList<>(entries);
    double bestLoss = Double.POSITIVE_INFINITY;
    for (int i :
        IntStream.range(0, entries.size())
            .boxed()
            .sorted(Comparator.comparingDouble(j -> search.loss(entries.get(j), sample)))
            .toList()) {
      Solution best = entries.get(i).best();
      double penalty =
          search.criterion().of(new Sweep.Scores(0, 0, 0), best.parameters(), data.total());
      double bar =
          search.softmax() && search.criterion() != Criterion.CV
              ? (penalty - bestLoss) / 2
              : Search.NO_BAR;
      double tight = entries.size() == 1 ? search.tolerance() * data.total() : search.loose(data);
      Solution climbed =
          Field.ranked(search.em().climb(data, fields.get(i).finalists(best), tight, bar)).get(0);
      finished.set(i, entries.get(i).with(repair(data, climbed, layouts)));
      bestLoss = Math.min(bestLoss, search.loss(finished.get(i), data));
    }
    return finished;
  }

  /** Drops what has collapsed, unless that leaves a tree which is being tried anyway. */
  private Solution repair(Observations data, Solution solution, List<Tree> layouts) {
    Pruning pruning = new Pruning(search.em(), data, search.loose(data), 0);
    return layouts.contains(pruning.remainder(solution)) ? solution : pruning.apply(solution);
  }
}
