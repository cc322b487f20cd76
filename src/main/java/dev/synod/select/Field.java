package dev.synod.select;

import dev.synod.infer.Climb;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * The starts of one tree, after they have climbed on the same rows.
 *
 * @param same objectives that differ by less are the same optimum
 * @param unit the mean weight of a row
 */
record Field(List<Solution> starts, double same, double unit) {
  private static final int FINALISTS = 2;
  private static final double MARGIN = 5;

  /** By objective, with spikes last. One that has lost an expert must be clearly better to lead. */
  static List<Solution> ranked(List<Solution> solutions) {
    return solutions.stream()
        .sorted(
            Comparator.comparing(Solution::hasSpike)
                .thenComparingDouble(s -> (s.isSound() ? 0 : MARGIN) - s.outcome().objective()))
        .toList();
  }

  Solution best() {
    return ranked(starts).get(0);
  }

  /** How they fared against {@code best}, which may have been made from one of them. */
  Tally tally(Solution best) {
    return new Tally(
        starts.size(),
        count(start -> start.isSound() && agree(start, best)),
        count(start -> start.outcome().end() == Climb.End.HOPELESS && !agree(start, best)),
        count(start -> !start.isSound()));
  }

  /** {@code best}, and a start that differs and is close enough to overtake it on more rows. */
  List<Replica> finalists(Solution best) {
    Stream<Solution> close =
        ranked(starts).stream()
            .filter(
                start -> start.isSound() && start.tree().equals(best.tree()) && !agree(start, best))
            .filter(start ->
                best.outcome().objective() - start.outcome().objective()
                    < unit * start.parameters() / 4);
    return Stream.concat(Stream.of(best), close).limit(FINALISTS).map(Solution::replica).toList();
  }

  private boolean agree(Solution a, Solution b) {
    return Math.abs(a.outcome().objective() - b.outcome().objective()) <= same;
  }

  private int count(Predicate<Solution> test) {
    return (int) starts.stream().filter(test).count();
  }
}
