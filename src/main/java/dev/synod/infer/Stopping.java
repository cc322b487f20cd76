package dev.synod.infer;

import dev.synod.nn.Weights;
import dev.synod.tensor.Host;
import dev.synod.tensor.Scope;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Says when each replica leaves its stack, and remembers the weights that it ends with. */
final class Stopping {
  private final Weights best;
  private double[] bestScores;
  private long[] bestSteps;
  private final long[] deadlines;
  private final long patience;
  private int[] running;

  /**
   * A replica stops at its deadline, or once {@code patience} steps have brought no better score.
   */
  Stopping(Weights start, long[] deadlines, long patience) {
    this.deadlines = deadlines.clone();
    this.patience = patience;
    best = start.copy();
    running = IntStream.range(0, start.replicas()).toArray();
    bestSteps = new long[running.length];
    bestScores = new double[running.length];
    Arrays.fill(bestScores, Double.NEGATIVE_INFINITY);
  }

  /** The replica at each position of the stack. */
  int[] running() {
    return running.clone();
  }

  long nextDeadline() {
    return Arrays.stream(running).mapToLong(replica -> deadlines[replica]).min().orElseThrow();
  }

  /**
   * Takes the running replicas' weights, and returns the positions of those to keep.
   *
   * @param scores on validation rows; with null, a replica ends with its weights at its deadline
   */
  int[] check(Weights current, double @Nullable [] scores, long step) {
    int[] improved =
        positions(i ->
            scores == null ? step == deadlines[running[i]] : scores[i] > bestScores[running[i]]);
    if (improved.length > 0) {
      Scope.run(() -> remember(current, improved));
    }
    if (scores != null) {
      for (int i : improved) {
        bestScores[running[i]] = scores[i];
        bestSteps[running[i]] = step;
      }
    }
    int[] kept =
        positions(i ->
            step < deadlines[running[i]]
                && (scores == null
                    || (!Double.isNaN(scores[i]) && step - bestSteps[running[i]] < patience)));
    running = replicasAt(kept);
    return kept;
  }

  /** The steps that the running replicas have left after {@code step}, in all. */
  long stepsLeft(long step) {
    return Arrays.stream(running).mapToLong(replica -> deadlines[replica] - step).sum();
  }

  void sync(State state) {
    running =
        Arrays.stream(state.numbers(Arrays.stream(running).asLongStream().toArray()))
            .mapToInt(r -> (int) r)
            .toArray();
    bestScores = state.doubles(bestScores);
    bestSteps = state.numbers(bestSteps);
    best.arrays().forEach(state::array);
  }

  Weights best() {
    return best;
  }

  /** Minus infinity for a replica that never had a finite score. */
  List<Optimizer.Check> bestChecks() {
    return IntStream.range(0, bestScores.length)
        .mapToObj(replica -> new Optimizer.Check(bestScores[replica], bestSteps[replica]))
        .toList();
  }

  private int[] positions(IntPredicate test) {
    return IntStream.range(0, running.length).filter(test).toArray();
  }

  private void remember(Weights current, int[] positions) {
    Weights improved = current.select(Host.indices(best.manager(), positions));
    best.put(Host.indices(best.manager(), replicasAt(positions)), improved);
  }

  private int[] replicasAt(int[] positions) {
    return Arrays.stream(positions).map(i -> running[i]).toArray();
  }
}
