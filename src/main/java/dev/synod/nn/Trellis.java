package dev.synod.nn;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.DataType;
import dev.synod.tensor.Host;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Scans;
import dev.synod.tensor.Scope;
import java.util.List;
import java.util.Objects;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * The forward-backward and Viterbi recursions of a hidden Markov chain, by a parallel scan: see
 * {@link Scans}. Sequences lie end to end, and a first row forgets the one before it.
 *
 * <p>A step is the matrix of transition times emission. Its size is kept as a log, and only its
 * shape is multiplied, so nothing overflows however long the chain. Answers are float64.
 */
public final class Trellis {
  // Logs, relative to the likeliest way into a state and to the likeliest state. The first bounds
  // what any state can later make up, so what the second and underflow lose is under rounding.
  private static final double LEAST_TRANSITION = -150;
  private static final double LEAST_EMISSION = -340;
  private static final long FEW_VALUES = 1 << 15;
  // Of a block's steps. Much larger arrays leave a CPU's cache, and are paged in again each time.
  private static final long BLOCK_VALUES = 1 << 20;
  private static final long LEAST_BLOCK = 1 << 12;

  private final long states;
  private final boolean fixed; // whether every row has the same transitions
  private final NDArray first; // [1, 1, rows]
  private final NDArray peaks; // [replicas, to, rows or 1]
  private final NDArray
      grid; // [replicas, 1 + from, to, rows or 1]: at the start, and after each state
  private final NDArray sizes; // [replicas, 1, rows]
  private final NDArray emissions; // [replicas, to, rows]

  /**
   * What the whole of each sequence says.
   *
   * @param logLikelihood {@code [replicas]}
   * @param smoothed each state's probability, {@code [replicas, states, rows]}
   * @param counts the expected use of each of the log steps, in their shape
   */
  public record Posterior(NDArray logLikelihood, NDArray smoothed, NDArray counts) {}

  /**
   * What the rows so far say.
   *
   * @param logWeights of each state, given the rows before: {@code [replicas, states, rows]}
   * @param filtered its probability, given this row too
   * @param logDensities of each row, given those before: {@code [replicas, 1, rows]}
   */
  public record Filter(NDArray logWeights, NDArray filtered, NDArray logDensities) {}

  /**
   * What enters each step, {@code [replicas, 1, from, n]}, and what follows it, {@code [replicas,
   * to, 1, n]}.
   */
  private record Messages(NDArray before, @Nullable NDArray after) {
    Messages at(int step) {
      return new Messages(
          Ops.narrow(before, 3, step, 1), after == null ? null : Ops.narrow(after, 3, step, 1));
    }
  }

  /**
   * A chain over some rows.
   *
   * @param logSteps {@code [replicas, (1 + states) states, rows or 1]}: the log-probability of each
   *     state at the start, and then after each state in turn
   * @param logEmissions {@code [replicas, states, rows]}; 0 where nothing is seen
   * @param first {@code [1, 1, rows]}: 1 where a sequence starts
   */
  public Trellis(NDArray logSteps, NDArray logEmissions, NDArray first) {
    states = logEmissions.size(1);
    fixed = logSteps.getShape().tail() == 1;
    this.first = exact(first);
    NDArray logs = exact(logSteps).reshape(logSteps.size(0), 1 + states, states, -1);
    peaks = Ops.max(logs.stopGradient(), 1);
    grid = Ops.atLeast(logs.sub(peaks.expandDims(1)), LEAST_TRANSITION).exp();
    NDArray lifted = exact(logEmissions).add(peaks);
    sizes = Ops.max(lifted.stopGradient(), 1).expandDims(1);
    emissions = Ops.atLeast(lifted.sub(sizes), LEAST_EMISSION).exp();
  }

  /** Some rows of a longer chain. */
  private Trellis(Trellis whole, long start, long most) {
    long length = Math.min(most, whole.first.size() - start);
    UnaryOperator<NDArray> some =
        array ->
            array.getShape().tail() == 1
                ? array
                : Ops.narrow(array, array.getShape().dimension() - 1, start, length);
    states = whole.states;
    fixed = whole.fixed;
    first = some.apply(whole.first);
    peaks = some.apply(whole.peaks);
    grid = some.apply(whole.grid);
    sizes = some.apply(whole.sizes);
    emissions = some.apply(whole.emissions);
  }

  /** The forward recursion. It carries gradients. */
  public Filter filter() {
    NDArray moves = moves();
    NDArray steps = moves.mul(emissions.expandDims(1));
    NDArray ahead = product(scan(steps, false, ends(false)).before, moves, false).squeeze(1);
    NDArray joint = ahead.mul(emissions);
    NDArray density = total(joint);
    return new Filter(
        ahead.log().add(peaks).logSoftmax(1), joint.div(density), density.log().add(sizes));
  }

  /**
   * Both recursions. On a CPU a long chain is cut into blocks, each of which is one step of a short
   * chain.
   */
  public Posterior smooth() {
    long rows = first.size();
    // A power of two, so that only the last block is padded.
    long length =
        Long.highestOneBit(
            Math.max(LEAST_BLOCK, BLOCK_VALUES / (emissions.size(0) * states * states)));
    if (rows <= 2 * length || first.getDevice().isGpu()) {
      return smooth(ends(true));
    }
    List<Trellis> blocks =
        LongStream.iterate(0, start -> start < rows, start -> start + length)
            .mapToObj(start -> new Trellis(this, start, length))
            .toList();
    Messages outer =
        scan(
            Ops.concat(blocks.stream().map(block -> Scope.array(block::span)).toList(), 3),
            false,
            ends(true));
    List<List<NDArray>> parts =
        IntStream.range(0, blocks.size())
            .mapToObj(i ->
                Scope.arrays(() -> {
                  Posterior own = blocks.get(i).smooth(outer.at(i));
                  return List.of(own.logLikelihood.expandDims(1), own.smoothed, own.counts);
                }))
            .toList();
    IntFunction<NDArray> joined =
        i -> Ops.concat(parts.stream().map(part -> part.get(i)).toList(), i == 0 ? 1 : 2);
    NDArray counts = joined.apply(2);
    return new Posterior(
        Ops.sum(joined.apply(0), 1),
        joined.apply(1),
        fixed ? Ops.sum(counts, 2).expandDims(2) : counts);
  }

  /** The product of all the steps. */
  private NDArray span() {
    NDArray steps = steps();
    while (steps.size(3) > 1) {
      Scans.Halves pair = Scans.halves(steps, 1);
      steps = scaled(product(pair.first(), pair.second(), false));
    }
    return steps;
  }

  private Posterior smooth(Messages ends) {
    NDArray steps = steps();
    Messages messages = scan(steps, false, ends);
    NDArray after = Objects.requireNonNull(messages.after).squeeze(2);
    NDArray joint = product(messages.before, steps, false).squeeze(1);
    NDArray whole = joint.mul(after);
    NDArray norm = total(whole);
    NDArray smoothed = whole.divi(norm);
    NDArray from = messages.before.squeeze(1).mul(Ops.affine(first, -1, 1));
    NDArray to = emissions.mul(after).divi(norm);

    NDArray pairs =
        fixed
            ? from.batchMatMul(to.swapAxes(1, 2)).expandDims(3)
            : from.expandDims(2).mul(to.expandDims(1));
    NDArray starts = fixed ? smoothed.matMul(first.reshape(-1, 1)) : smoothed.mul(first);
    return new Posterior(
        Ops.sum(total(joint).log().addi(sizes), 1, 2),
        smoothed,
        Ops.concat(List.of(starts, pairs.muli(odds()).flatten(1, 2)), 1));
  }

  /** The likeliest path of a stack of one. Only the walk back along it is on the host. */
  public int[] viterbi() {
    NDArray steps = steps();
    NDArray ways = scan(steps, true, ends(false)).before.swapAxes(1, 2).mul(steps);
    long[] previous = Host.longs(ways.argMax(1));
    int[] path = new int[(int) first.size()];
    int rows = path.length;
    path[rows - 1] = (int) Host.longs(Ops.max(Ops.narrow(ways, 3, rows - 1, 1), 1).argMax(1))[0];
    for (int row = rows - 1; row > 0; row--) {
      path[row - 1] = (int) previous[path[row] * rows + row];
    }
    return path;
  }

  /** {@code [replicas, from, to, rows or 1]}. */
  private NDArray odds() {
    return Ops.narrow(grid, 1, 1, states);
  }

  /** The same for each row, with a first row's own. */
  private NDArray moves() {
    return Ops.where(first.gt(0).expandDims(1), Ops.narrow(grid, 1, 0, 1), odds());
  }

  private NDArray steps() {
    return moves().mul(emissions.expandDims(1));
  }

  /**
   * What enters the whole chain and, for a {@code backward} scan too, what follows it: nothing is
   * known.
   */
  private Messages ends(boolean backward) {
    NDArray even =
        Ops.shift(Ops.narrow(emissions.stopGradient(), 2, 0, 1).zerosLike(), 1.0 / states);
    return new Messages(even.expandDims(1), backward ? even.expandDims(2) : null);
  }

  private Messages scan(NDArray steps, boolean best, Messages ends) {
    long length = steps.size(3);
    if (length == 1) {
      return ends;
    }
    List<NDArray> both =
        Scope.arrays(() -> {
          Scans.Halves pair = Scans.halves(steps, 1);
          Messages outer = scan(scaled(product(pair.first(), pair.second(), best)), best, ends);
          NDArray before =
              Scans.interleave(
                  outer.before, scaled(product(outer.before, pair.first(), best)), length);
          return outer.after == null
              ? List.of(before)
              : List.of(
                  before,
                  Scans.interleave(
                      scaled(product(pair.second(), outer.after, best)), outer.after, length));
        });
    return new Messages(both.get(0), ends.after == null ? null : both.get(1));
  }

  /**
   * Of matrices {@code [replicas, i, j, n]}: the sum over the ways through, or the {@code best} of
   * them.
   */
  private NDArray product(NDArray left, NDArray right, boolean best) {
    if (left.size() * right.size(2) < FEW_VALUES) {
      NDArray ways = left.expandDims(3).mul(right.expandDims(1));
      return best ? Ops.max(ways, 2) : Ops.sum(ways, 2);
    }
    NDArray total = Ops.narrow(left, 2, 0, 1).mul(Ops.narrow(right, 1, 0, 1));
    for (int via = 1; via < states; via++) {
      NDArray in = Ops.narrow(left, 2, via, 1);
      NDArray out = Ops.narrow(right, 1, via, 1);
      try (NDArray earlier = total) {
        total =
            best
                ? Scope.array(() -> earlier.maximum(in.mul(out)))
                : Ops.addProduct(earlier, in, out, 1);
      }
    }
    return total;
  }

  private static NDArray scaled(NDArray matrices) {
    return matrices.div(matrices.sum(new int[] {1, 2}, true));
  }

  private static NDArray total(NDArray ofStates) {
    return ofStates.sum(new int[] {1}, true);
  }

  private static NDArray exact(NDArray array) {
    return Ops.cast(array, DataType.FLOAT64);
  }
}
