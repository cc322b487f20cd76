package dev.synod.select;

import ai.djl.ndarray.NDArray;
import dev.synod.data.Rows;
import dev.synod.gp.Conditioned;
import dev.synod.gp.Kernel;
import dev.synod.gp.KernelPrior;
import dev.synod.gp.Neighbours;
import dev.synod.gp.Points;
import dev.synod.infer.Checkpoint;
import dev.synod.infer.DivergedException;
import dev.synod.infer.Meter;
import dev.synod.infer.Sweep;
import dev.synod.nn.Tree;
import dev.synod.nn.Weights;
import dev.synod.tensor.Host;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Scope;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.function.IntToDoubleFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * Fits a mixture of Gaussian processes. Every tree and start takes rounds as one stack, on the
 * first rows of a large table, and the best then take one on every row.
 *
 * @param rows in a random order; {@code points} are the same
 * @param gates builds a {@code LoneGate} with a replica for each tree
 * @param variational whether rows are shared by expected log density, or else by left-out
 *     predictions
 * @param averaged whether inducing points are means of rows
 */
public record ProcessSearch(
    Kernel kernel,
    Rows rows,
    Points points,
    Neighbours neighbours,
    Function<List<Tree>, Sweep> gates,
    boolean variational,
    int inducing,
    boolean averaged,
    int rounds,
    Meter meter,
    Supplier<Checkpoint> checkpoints) {
  private static final int SAMPLE_ROWS = 8_192;
  private static final int SAMPLE_ROWS_PER_EXPERT = 512;
  private static final int HEAT_ROWS =
      1_000; // above which only the best start of a tree goes on from its first round
  // Where a gate cuts is uncertain on a small table, so the starts that come close are averaged.
  private static final double CLOSE = 1; // times the root of the rows
  private static final int MOST_AVERAGED = 8;
  private static final int AVERAGED_ROWS = 4_000; // over all of those
  private static final int QUICK_BLOCK = 256;
  private static final double SETTLED = 1e-3; // a round's change in score, for each row

  // For each row, of a start that was clustered on the target: it flatters its own score.
  private static final double HANDICAP = 0.15;
  private static final String KERNEL = "experts.kernel";
  private static final String DENSITIES = "densities";

  /**
   * The best start of one tree.
   *
   * @param score for each row: the bound, or the log-likelihood of left-out rows
   * @param penalty what is taken from the total, to rank trees
   */
  public record Entry(Tree tree, double score, double penalty) {}

  /**
   * The mixture that won, and any that came close. What is not a stack is the winner's.
   *
   * @param trees of each replica of the gate and the processes
   * @param bound on the log marginal likelihood of every row, given the gate and the
   *     hyperparameters
   * @param trace for each row after each round: the objective, or the log-likelihood of left-out
   *     rows
   */
  public record Result(
      List<Tree> trees,
      Weights gate,
      Conditioned last,
      double bound,
      List<Double> masses,
      List<Entry> tried,
      List<Double> trace) {}

  /** How many of the rows take part in all but the last round. */
  public static int sample(int rows, int experts) {
    return Math.min(rows, Math.max(SAMPLE_ROWS, SAMPLE_ROWS_PER_EXPERT * experts));
  }

  public Result run(Candidates candidates, KernelPrior vague, SplittableRandom random) {
    double[] shared = SoleProcess.fit(kernel, points, vague, meter, checkpoints.get());
    List<Tree> trees = candidates.trees();
    int width = trees.stream().mapToInt(Tree::experts).max().orElseThrow();
    NDArray each = Host.upload(points.manager(), shared, 1, shared.length);
    if (width == 1) {
      NDArray densities = points.values().zerosLike().expandDims(0);
      return finish(
          vague,
          List.of(
              new Replica(
                  Tree.EXPERT,
                  Map.of(KERNEL, each.expandDims(0), DENSITIES, densities.expandDims(0)))),
          List.of(),
          List.of());
    }
    int sample = sample(points.count(), width);
    KernelPrior prior = vague.about(shared);
    boolean heats = sample > HEAT_ROWS && candidates.restarts() > 1 && rounds > 1;
    Race race =
        race(
            new ProcessRounds(
                this, prior, trees, List.of(), Ops.repeatEach(each, trees.size() * width)),
            new ProcessStarts(this, shared, sample).logMemberships(candidates, random),
            heats ? 1 : rounds);
    IntToDoubleFunction handicap =
        r -> ProcessStarts.heedsTarget(r % candidates.restarts()) ? HANDICAP * sample : 0;
    if (!heats) {
      return decide(race, candidates, handicap, vague, prior);
    }
    int[] chosen = candidates.finalists(r -> race.scores[r] - handicap.applyAsDouble(r)).toArray();
    List<Replica> finalists = Arrays.stream(chosen).mapToObj(race::replica).toList();
    List<Tree> left = finalists.stream().map(Replica::tree).toList();
    return decide(
        race(
            new ProcessRounds(this, prior, left, finalists, joined(finalists, KERNEL)),
            joined(finalists, DENSITIES),
            rounds - 1),
        new Candidates(left, 1),
        r -> handicap.applyAsDouble(chosen[r]),
        vague,
        prior);
  }

  /** Chooses the winner, and those that are averaged with it. */
  private Result decide(
      Race race,
      Candidates candidates,
      IntToDoubleFunction handicap,
      KernelPrior vague,
      KernelPrior prior) {
    List<Tree> trees = candidates.trees();
    int sample = (int) race.densities.size(1);
    IntToDoubleFunction penalty =
        r -> penalty(race.stack, trees.get(r)) + handicap.applyAsDouble(r);
    IntToDoubleFunction gain = r -> race.scores[r] - penalty.applyAsDouble(r);
    int winner =
        candidates
            .best(gain)
            .orElseThrow(() ->
                new DivergedException("no start has a finite likelihood, so there is no model"));
    boolean plain = trees.get(winner).experts() == 1;
    List<Replica> best =
        IntStream.range(0, trees.size())
            .filter(r ->
                gain.applyAsDouble(r) >= gain.applyAsDouble(winner) - CLOSE * Math.sqrt(sample)
                    && (r == winner || trees.get(r).experts() > 1))
            .boxed()
            .sorted(Comparator.comparingDouble(r -> -gain.applyAsDouble(r)))
            .limit(plain ? 1 : Math.max(1, Math.min(MOST_AVERAGED, AVERAGED_ROWS / points.count())))
            .map(race::replica)
            .toList();
    return finish(
        plain ? vague : prior,
        best,
        candidates
            .finalists(gain)
            .mapToObj(
                r -> new Entry(trees.get(r), race.scores[r] / sample, penalty.applyAsDouble(r)))
            .toList(),
        race.traces.stream().map(trace -> trace[winner] / sample).toList());
  }

  /** A stack after its rounds. */
  @SuppressWarnings("ArrayRecordComponent")
  private record Race(
      ProcessRounds stack,
      NDArray densities,
      double[] scores,
      double[] masses,
      List<double[]> traces) {
    /** With its experts in order of their rows. */
    Replica replica(int index) {
      Tree tree = stack.trees().get(index);
      int first = index * masses.length / scores.length;
      Map<String, NDArray> arrays = new HashMap<>(Replica.of(stack.gate(), index, tree).arrays());
      arrays.put(
          KERNEL, Ops.narrow(stack.hyperparameters(), 0, first, tree.experts()).expandDims(0));
      arrays.put(DENSITIES, Ops.narrow(densities, 0, first, tree.experts()).expandDims(0));
      return new Replica(tree, arrays)
          .rearranged(
              Arrangement.of(tree)
                  .sorted(Arrays.stream(masses, first, first + tree.experts()).boxed().toList()));
    }

    boolean hasSettled() {
      int done = traces.size();
      return done > 1
          && IntStream.range(0, scores.length)
              .noneMatch(r ->
                  Math.abs(traces.get(done - 1)[r] - traces.get(done - 2)[r])
                      > SETTLED * densities.size(1));
    }
  }

  /** Takes at most so many rounds, each of which frees what it makes. */
  private Race race(ProcessRounds stack, NDArray densities, int most) {
    List<double[]> traces = new ArrayList<>();
    Race race;
    do {
      race =
          Scope.call(() -> {
            ProcessRounds.Round round =
                stack.advance(densities, new ProcessRounds.Effort(QUICK_BLOCK, 3, 0.01, false));
            Ops.assign(densities, stack.logExperts(round, (int) densities.size(1)));
            double[] scores = variational ? round.bounds() : stack.logLikelihoods(densities);
            traces.add(variational ? round.objectives() : scores);
            return new Race(stack, densities, scores, round.masses(), traces);
          });
    } while (traces.size() < most && !race.hasSettled());
    return race;
  }

  /** The last round, on every row and with larger blocks. */
  private Result finish(
      KernelPrior prior, List<Replica> best, List<Entry> tried, List<Double> trace) {
    List<Tree> trees = best.stream().map(Replica::tree).toList();
    Tree tree = trees.get(0);
    ProcessRounds stack = new ProcessRounds(this, prior, trees, best, joined(best, KERNEL));
    NDArray known = joined(best, DENSITIES);
    NDArray densities =
        known.size(1) == points.count()
            ? known
            : Scope.array(() ->
                stack.logExperts(
                    stack.advance(known, new ProcessRounds.Effort(QUICK_BLOCK, 1, 0.01, false)),
                    points.count()));
    boolean small = points.count() <= (tree.experts() == 1 ? 2 * inducing : 2 * QUICK_BLOCK);
    ProcessRounds.Round last =
        stack.advance(
            densities,
            small
                ? new ProcessRounds.Effort(
                    2 * inducing, 50, 1e-8 * points.count() * points.count(), true)
                : new ProcessRounds.Effort(Math.min(2 * inducing, 2 * QUICK_BLOCK), 3, 0.01, true));
    return new Result(
        trees,
        stack.gate(),
        last.experts(),
        last.bounds()[0],
        Arrays.stream(last.masses(), 0, tree.experts()).boxed().toList(),
        tried,
        trace);
  }

  /**
   * One array of every replica's experts in turn. Copies of a replica's last expert pad it to the
   * widest.
   */
  private NDArray joined(List<Replica> replicas, String name) {
    int width = replicas.stream().mapToInt(replica -> replica.tree().experts()).max().orElseThrow();
    return Ops.concat(
        replicas.stream()
            .map(replica ->
                Ops.take(
                    Objects.requireNonNull(replica.arrays().get(name)).squeeze(0),
                    0,
                    Host.indices(
                        points.manager(),
                        IntStream.range(0, width)
                            .map(i -> Math.min(i, replica.tree().experts() - 1))
                            .toArray())))
            .toList(),
        0);
  }

  /**
   * One for each number that is fitted to the rows and not integrated out, as in Akaike's
   * criterion.
   */
  private double penalty(ProcessRounds stack, Tree tree) {
    return stack.gateParameters(tree) + (double) tree.experts() * (Kernel.LENGTHS + points.width());
  }
}
