package dev.synod.select;

import dev.synod.data.Observations;
import dev.synod.nn.Tree;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/**
 * Drops experts that have collapsed or are little used, and climbs again, until none is left to
 * drop.
 *
 * @param tolerance of those climbs
 * @param leastShare of the rows, that an expert must have
 */
record Pruning(Em em, Observations data, double tolerance, double leastShare) {
  Solution apply(Solution from) {
    Solution current = from;
    while (Double.isFinite(current.outcome().objective()) && !weak(current).isEmpty()) {
      Solution before = current;
      List<String> reasons = weak(before).stream().map(expert -> reason(before, expert)).toList();
      Replica rest =
          before.replica().rearranged(Arrangement.of(before.tree()).without(weak(before)));
      current = em.climb(data, rest, tolerance).having(before.losses()).having(reasons);
    }
    return current;
  }

  /** The tree that is left after the first drop. */
  Tree remainder(Solution solution) {
    return Arrangement.of(solution.tree()).without(weak(solution)).tree();
  }

  /** Those that collapsed, though never every one; or else the least used, if it is too little. */
  private List<Integer> weak(Solution solution) {
    List<Double> mass = solution.outcome().mass();
    int least = mass.indexOf(Collections.min(mass));
    Stream<Integer> weak =
        solution.isSound()
            ? Stream.of(least).filter(i -> mass.get(i) < leastShare * data.total())
            : solution.outcome().collapsed().stream();
    return weak.sorted(Comparator.comparingDouble(mass::get)).limit(mass.size() - 1L).toList();
  }

  private String reason(Solution solution, int expert) {
    double share = solution.outcome().mass().get(expert) / data.total();
    long rows = Math.round(solution.outcome().rows().get(expert));
    String why =
        solution.isSound()
            ? String.format(Locale.ROOT, "its share, %.3f, was under --min-share", share)
            : rows == 0
                ? "it had no rows left"
                : "it collapsed onto about " + rows + " of the rows";
    return "expert %d of %d was dropped: %s"
        .formatted(
            solution.outcome().mass().stream()
                    .filter(mass -> mass > solution.outcome().mass().get(expert))
                    .count()
                + 1,
            solution.tree().experts(),
            why);
  }
}
