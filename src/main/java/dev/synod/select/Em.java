package dev.synod.select;

import ai.djl.ndarray.NDArray;
import dev.synod.data.Chunk;
import dev.synod.data.Observations;
import dev.synod.infer.Checkpoint;
import dev.synod.infer.Climb;
import dev.synod.infer.Meter;
import dev.synod.infer.Sweep;
import dev.synod.infer.SweepLoop;
import dev.synod.nn.Tree;
import dev.synod.nn.Weights;
import dev.synod.tensor.Scope;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Starts and climbs stacks of mixtures by EM.
 *
 * @param stacks builds one with a replica for each tree
 * @param targets puts encoded targets on the scale of a standardised term, for clustering
 * @param sweeps the most in one climb
 * @param checkpoints gives each climb its own
 */
public record Em(
    Function<List<Tree>, Sweep> stacks,
    UnaryOperator<NDArray> targets,
    Start start,
    int sweeps,
    boolean accelerated,
    Meter meter,
    Supplier<Checkpoint> checkpoints) {
  private static final int FIRST_M_STEPS = 4;
  private static final int PLAIN_SWEEPS = 6;
  private static final int GRACE = 16;
  private static final int CLUSTERED_ROWS = 2_000;

  /** Climbs from so many starts for each tree. One expert needs only one. */
  List<List<Solution>> search(
      Observations data,
      List<Tree> layouts,
      int restarts,
      double tolerance,
      SplittableRandom random) {
    // A stack of both kinds would have the most gates of one and the most branches of the other.
    Map<Tree, List<Solution>> found = new HashMap<>();
    for (List<Tree> alike :
        layouts.stream().collect(Collectors.partitioningBy(Tree::isFlat)).values()) {
      List<List<Solution>> starts =
          alike.isEmpty() ? List.of() : searchStack(data, alike, restarts, tolerance, random);
      IntStream.range(0, alike.size()).forEach(i -> found.put(alike.get(i), starts.get(i)));
    }
    return layouts.stream().map(tree -> Objects.requireNonNull(found.get(tree))).toList();
  }

  private List<List<Solution>> searchStack(
      Observations data,
      List<Tree> layouts,
      int restarts,
      double tolerance,
      SplittableRandom random) {
    List<Tree> trees = new ArrayList<>();
    List<Integer> turns = new ArrayList<>();
    List<Integer> rivals = new ArrayList<>();
    for (int layout = 0; layout < layouts.size(); layout++) {
      for (int turn = 0; turn < (layouts.get(layout).experts() == 1 ? 1 : restarts); turn++) {
        trees.add(layouts.get(layout));
        turns.add(turn);
        rivals.add(layout);
      }
    }
    Sweep sweep = stacks.apply(trees);
    Weights zero = Replica.stack(sweep.mixture(), List.of(), data.manager());
    Chunk sample = data.sample(CLUSTERED_ROWS, 1, random.nextLong()).whole();
    Starts starts =
        new Starts(
            Starts.kinds(start), trees, turns, sweep.mixture().inputs(), targets, sample, random);
    Weights first =
        run(
                sweep.with(sweep.assignment().fixed(starts::logits)),
                data,
                zero,
                trees,
                Climb.exactly(FIRST_M_STEPS))
            .weights();
    List<Solution> all =
        solve(
            sweep,
            data,
            first,
            trees,
            new Climb(
                sweeps, plain(PLAIN_SWEEPS), GRACE, tolerance, rivals, Double.NEGATIVE_INFINITY));
    return IntStream.range(0, layouts.size())
        .mapToObj(layout -> all.subList(rivals.indexOf(layout), rivals.lastIndexOf(layout) + 1))
        .toList();
  }

  /** Climbs on from some mixtures, which race one another and the {@code bar}. */
  List<Solution> climb(Observations data, List<Replica> replicas, double tolerance, double bar) {
    List<Tree> trees = replicas.stream().map(Replica::tree).toList();
    Sweep sweep = stacks.apply(trees);
    Climb climb =
        new Climb(sweeps, plain(0), 0, tolerance, Collections.nCopies(trees.size(), 0), bar);
    return solve(
        sweep, data, Replica.stack(sweep.mixture(), replicas, data.manager()), trees, climb);
  }

  Solution climb(Observations data, Replica replica, double tolerance) {
    return climb(data, List.of(replica), tolerance, Double.NEGATIVE_INFINITY).get(0);
  }

  /** One mixture's scores on any rows. */
  public Sweep.Scores score(Observations data, Replica replica) {
    Sweep sweep = stacks.apply(List.of(replica.tree()));
    return Scope.call(() ->
        sweep.score(data, Replica.stack(sweep.mixture(), List.of(replica), data.manager())).get(0));
  }

  /** The free parameters of a mixture with this tree. */
  long parameters(Tree tree) {
    return stacks.apply(List.of(tree)).mixture().freeParameters(tree.experts());
  }

  private List<Solution> solve(
      Sweep sweep, Observations data, Weights from, List<Tree> trees, Climb climb) {
    Climb.Result result = run(sweep, data, from, trees, climb);
    List<Sweep.Scores> scores = sweep.score(data, result.weights());
    Map<Tree, Long> parameters = new HashMap<>();
    return IntStream.range(0, trees.size())
        .mapToObj(r ->
            new Solution(
                Replica.of(result.weights(), r, trees.get(r)),
                result.outcomes().get(r),
                scores.get(r),
                parameters.computeIfAbsent(trees.get(r), this::parameters),
                List.of()))
        .toList();
  }

  private Climb.Result run(
      Sweep sweep, Observations data, Weights from, List<Tree> trees, Climb climb) {
    List<Integer> counts = trees.stream().map(Tree::experts).toList();
    return sweep.onSuitableCores(
        data,
        trees.size(),
        () -> SweepLoop.run(sweep.on(data), from, counts, climb, meter, checkpoints.get()));
  }

  private int plain(int usual) {
    return accelerated ? usual : sweeps;
  }
}
