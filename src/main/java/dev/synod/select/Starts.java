package dev.synod.select;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import dev.synod.data.Chunk;
import dev.synod.data.Rows;
import dev.synod.model.Inputs;
import dev.synod.nn.Tree;
import dev.synod.tensor.Host;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Scope;
import java.util.Arrays;
import java.util.Comparator;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.UnaryOperator;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/**
 * First responsibilities for every replica of a stack. They are a function of a row's values, so
 * they do not depend on its position, and copies of a row get the same ones.
 */
final class Starts {
  private static final int ITERATIONS = 12;
  // A membership is the squared distance to minus this power: 2 is fuzzy c-means with m = 1.5.
  private static final double FUZZY = 2;
  private static final double SHARP = 30;
  private static final double FARTHEST = 4; // in sds, so that an outlier gets no cluster of its own

  enum Kind {
    KMEANS,
    SHUFFLED,
    AROUND_ROWS,
    FUZZY
  }

  private final Inputs inputs;
  private final UnaryOperator<NDArray> targets;
  private final NDManager manager;
  private final int width;
  private final List<Tree> trees;
  private final List<Kind> kinds;
  private final NDArray absent; // [replicas, experts, 1]
  private final NDArray metric; // [replicas, 1, dimensions]: each one's weight in a distance
  private final NDArray sharpness; // [replicas, 1, 1]
  private final NDArray hash; // [replicas, experts, dimensions]
  private final NDArray centers; // [replicas, experts, dimensions]

  /**
   * Clusters {@code sample}.
   *
   * @param turns each replica's number among the starts of its tree
   * @param targets puts targets on the scale of a standardised term
   */
  Starts(
      List<Kind> cycle,
      List<Tree> trees,
      List<Integer> turns,
      Inputs inputs,
      UnaryOperator<NDArray> targets,
      Chunk sample,
      SplittableRandom random) {
    this.inputs = inputs;
    this.targets = targets;
    this.trees = trees;

    kinds = turns.stream().map(turn -> cycle.get(turn % cycle.size())).toList();
    manager = sample.rows().manager();
    width = trees.stream().mapToInt(Tree::experts).max().orElseThrow();
    NDArray points = points(sample.rows());
    int dimensions = (int) points.size(1);
    int firstTarget = dimensions - (int) sample.rows().targets().size(1);
    // Some starts cluster on the inputs, where a gate can cut, and others more on the targets.
    double[] pull =
        random
            .doubles(trees.size())
            .map(u -> 0.01 + 2 * u * u * Math.max(1, firstTarget - 1))
            .toArray();
    absent = table(width, 1, (r, i) -> i < trees.get(r).experts() ? 0 : 1);
    metric = table(1, dimensions, (r, i) -> i < firstTarget ? 1 : pull[r]);
    sharpness =
        table(
            1,
            1,
            (r, i) ->
                kinds.get(r) == Kind.SHUFFLED ? 0 : kinds.get(r) == Kind.FUZZY ? FUZZY : SHARP);
    hash =
        table(
            width,
            dimensions,
            (r, i) -> kinds.get(r) == Kind.SHUFFLED ? 1_000 * random.nextGaussian() : 0);
    int[] seeds =
        trees.stream().flatMapToInt(tree -> rowsFor(random, sample.rows().count())).toArray();
    centers =
        Ops.take(points.squeeze(0).transpose(), 0, Host.indices(manager, seeds))
            .reshape(trees.size(), width, dimensions);
    NDArray moving = table(1, 1, (r, i) -> kinds.get(r) == Kind.AROUND_ROWS ? 0 : 1);
    for (int i = 0;
        i < ITERATIONS
            && kinds.stream().anyMatch(kind -> kind == Kind.KMEANS || kind == Kind.FUZZY);
        i++) {
      Scope.run(() -> recenter(sample, points, moving));
    }
    if (!trees.stream().allMatch(Tree::isFlat)) {
      nest();
    }
  }

  /** What its starts take in turn. */
  static List<Kind> kinds(Start start) {
    return switch (start) {
      case MIXED ->
          List.of(Kind.KMEANS, Kind.SHUFFLED, Kind.AROUND_ROWS, Kind.FUZZY, Kind.AROUND_ROWS);
      case RANDOM -> List.of(Kind.SHUFFLED, Kind.AROUND_ROWS);
      case KMEANS -> List.of(Kind.KMEANS);
      case FUZZY -> List.of(Kind.FUZZY);
    };
  }

  /** Of the responsibilities, {@code [replicas, experts, rows]}. */
  NDArray logits(Rows rows) {
    NDArray points = points(rows);
    return Ops.addScaled(closeness(points), hash.matMul(points.squeeze(0)).sin(), 3);
  }

  private NDArray closeness(NDArray points) {
    NDArray flat = points.squeeze(0);
    NDArray weighted = centers.mul(metric);
    NDArray squares =
        weighted.mul(centers).sum(new int[] {2}, true).add(metric.matMul(flat.square()));
    NDArray distances = Ops.atLeast(Ops.addScaled(squares, weighted.matMul(flat), -2), 1e-6);
    return Ops.addScaled(distances.log().mul(sharpness).neg(), absent, -1e9);
  }

  private void recenter(Chunk sample, NDArray points, NDArray moving) {
    NDArray pulls = sample.weigh(closeness(points).softmax(1).pow(1 + 1 / FUZZY));
    NDArray means =
        pulls
            .matMul(points.squeeze(0).transpose())
            .div(Ops.atLeast(pulls.sum(new int[] {2}, true), 1e-100));
    Ops.assign(centers, Ops.addProduct(centers, moving, means.sub(centers), 1));
  }

  /** Reorders each tree's centres so that those under one gate are near each other. */
  private void nest() {
    double[] values = Host.doubles(centers);
    int dimensions = (int) centers.size(2);
    Integer[] order = IntStream.range(0, trees.size() * width).boxed().toArray(Integer[]::new);
    for (int r = 0; r < trees.size(); r++) {
      int offset = r * width;
      trees
          .get(r)
          .visit((gate, branches, firstExperts) -> {
            int from = offset + firstExperts[0];
            int to = from + gate.experts();
            int axis =
                IntStream.range(0, dimensions)
                    .boxed()
                    .max(
                        Comparator.comparingDouble(d ->
                            range(
                                IntStream.range(from, to)
                                    .mapToDouble(i -> values[order[i] * dimensions + d]))))
                    .orElseThrow();
            Arrays.sort(
                order,
                from,
                to,
                Comparator.comparingDouble(center -> values[center * dimensions + axis]));
          });
    }
    NDArray indices =
        Host.indices(manager, Arrays.stream(order).mapToInt(Integer::intValue).toArray());
    Ops.assign(centers, Ops.take(centers.flatten(0, 1), 0, indices).reshape(centers.getShape()));
  }

  private static double range(DoubleStream values) {
    DoubleSummaryStatistics statistics = values.summaryStatistics();
    return statistics.getMax() - statistics.getMin();
  }

  /**
   * The gate's terms, or the experts' if it has none, and the targets: {@code [1, dimensions,
   * rows]}.
   */
  private NDArray points(Rows rows) {
    NDArray terms =
        inputs.gateTerms() > 1 ? inputs.ofGate(rows.terms()) : inputs.ofExperts(rows.terms());
    return Ops.within(Ops.concat(List.of(terms, targets.apply(rows.targets())), 1), FARTHEST);
  }

  private IntStream rowsFor(SplittableRandom random, int rows) {
    return rows < width
        ? random.ints(width, 0, rows)
        : Arrays.stream(random.ints(0, rows).distinct().limit(width).toArray());
  }

  private interface Cell {
    double of(int replica, int position);
  }

  private NDArray table(int height, int length, Cell cell) {
    int each = height * length;
    double[] values = new double[trees.size() * each];
    Arrays.setAll(values, i -> cell.of(i / each, i % each));
    return Host.upload(manager, values, trees.size(), height, length);
  }
}
