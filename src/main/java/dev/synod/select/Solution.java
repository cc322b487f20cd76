package dev.synod.select;

import ai.djl.ndarray.NDArray;
import dev.synod.infer.Climb;
import dev.synod.infer.Sweep;
import dev.synod.nn.Tree;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Where one start has got to.
 *
 * @param scores on the rows that it last climbed, standardised
 * @param parameters the free ones
 * @param losses a sentence for each expert that it has dropped
 */
public record Solution(
    Replica replica,
    Climb.Outcome outcome,
    Sweep.Scores scores,
    long parameters,
    List<String> losses) {
  public Tree tree() {
    return replica.tree();
  }

  /** Whether every expert has rows of its own, and more than a handful if it is narrow. */
  public boolean isSound() {
    return !hasSpike() && outcome.end() != Climb.End.EMPTIED;
  }

  boolean hasSpike() {
    return outcome.end() == Climb.End.COLLAPSED;
  }

  /** With each gate's branches in order of their share of the rows, greatest first. */
  public Solution inCanonicalOrder() {
    Arrangement sorted = Arrangement.of(tree()).sorted(outcome.mass());
    List<Double> mass = sorted.experts().mapToObj(outcome.mass()::get).toList();
    return new Solution(
        replica.rearranged(sorted),
        new Climb.Outcome(
            outcome.end(),
            outcome.tolerance(),
            outcome.trace(),
            mass,
            sorted.experts().mapToObj(outcome.rows()::get).toList(),
            List.of()),
        scores,
        parameters,
        losses);
  }

  /**
   * With the trace of an earlier climb, on the same rows and with the same tree, before its own.
   */
  Solution after(Solution earlier) {
    List<Double> trace =
        Stream.concat(earlier.outcome.trace().stream(), outcome.trace().stream().skip(1)).toList();
    return new Solution(
        replica,
        new Climb.Outcome(
            outcome.end(),
            outcome.tolerance(),
            trace,
            outcome.mass(),
            outcome.rows(),
            outcome.collapsed()),
        scores,
        parameters,
        losses);
  }

  /** Puts other arrays of this tree in the order of {@link #inCanonicalOrder}. */
  public Replica inCanonicalOrder(Map<String, NDArray> arrays) {
    return new Replica(tree(), arrays).rearranged(Arrangement.of(tree()).sorted(outcome.mass()));
  }

  /** With its scores on more rows, which it did not climb. */
  Solution leftBehind(Sweep.Scores wider) {
    Climb.End end = isSound() ? Climb.End.HOPELESS : outcome.end();
    return new Solution(
        replica,
        new Climb.Outcome(
            end,
            outcome.tolerance(),
            List.of(),
            outcome.mass(),
            outcome.rows(),
            outcome.collapsed()),
        wider,
        parameters,
        losses);
  }

  /** With more {@link #losses}. */
  Solution having(List<String> more) {
    return new Solution(
        replica,
        outcome,
        scores,
        parameters,
        Stream.concat(losses.stream(), more.stream()).toList());
  }
}
