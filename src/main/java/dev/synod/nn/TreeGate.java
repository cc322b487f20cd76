package dev.synod.nn;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Parameter;
import ai.djl.training.ParameterStore;
import dev.synod.tensor.Ops;
import java.util.List;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * The hierarchy of Jordan and Jacobs (1994): a softmax gate at each node of a {@link Tree}, and
 * log-weights that add along the path to each expert. Replicas may have different trees.
 */
public final class TreeGate extends Gate implements Branching {
  private final int terms;
  private final int gates;
  private final int width;
  private final Parameter weight;
  private final Parameter
      cells; // [replicas, cells, branches]: 1 where a cell of the grid is a branch
  private final Parameter paths; // [replicas, experts, cells]: 1 for each cell on an expert's path
  private final @Nullable Parameter unused;

  /** A stack with one replica for each tree. */
  public TreeGate(List<Tree> trees, int terms) {
    super(trees.size(), most(trees, Tree::experts), most(trees, Tree::experts));
    this.terms = terms;
    gates = most(trees, tree -> tree.branches() - tree.experts() + 1);
    width = most(trees, TreeGate::widest);
    int branches = most(trees, Tree::branches);
    int size = gates * width;
    float[] isBranch = new float[trees.size() * size * branches];
    float[] isOnPath = new float[trees.size() * experts() * size];
    for (int i = 0; i < trees.size(); i++) {
      int replica = i;
      int[] gate = {0};
      trees
          .get(i)
          .visit((tree, numbers, firstExperts) -> {
            for (int child = 0; child < numbers.length; child++) {
              int cell = gate[0] * width + child;
              isBranch[(replica * size + cell) * branches + numbers[child]] = 1;
              for (int under = 0; under < tree.children().get(child).experts(); under++) {
                isOnPath[(replica * experts() + firstExperts[child] + under) * size + cell] = 1;
              }
            }
            gate[0]++;
          });
    }
    weight = learn("gate.weight", normal(1, terms), trees.size(), branches, terms);
    cells = fix("gate.cells", isBranch, trees.size(), size, branches);
    paths = fix("gate.paths", isOnPath, trees.size(), experts(), size);
    unused = absences("gate", trees.stream().mapToInt(Tree::experts).toArray());
  }

  @Override
  public Routing route(ParameterStore store, NDArray x, boolean training) {
    return Routing.dense(alongPaths(store, logBranches(store, x, training)));
  }

  @Override
  public NDArray normalize(ParameterStore store, NDArray logits) {
    return normalized(store, toGrid(store, logits));
  }

  @Override
  public long freeParameters(int count) {
    return (long) (count - 1) * terms; // each gate's branches, less one
  }

  @Override
  public long valuesPerRow() {
    return experts() + (long) gates * width;
  }

  @Override
  public Parameter weight() {
    return weight;
  }

  @Override
  public Shape grid() {
    return new Shape(gates, width);
  }

  @Override
  public NDArray logBranches(ParameterStore store, NDArray x) {
    return logBranches(store, x, false);
  }

  @Override
  public NDArray arrivals(ParameterStore store, NDArray ofExperts) {
    NDArray onPath = fixed(store, paths, ofExperts);
    NDArray under = Ops.sum(onPath.reshape(onPath.size(0), -1, gates, width), 3);
    return under.swapAxes(1, 2).batchMatMul(ofExperts);
  }

  @Override
  public NDArray toGrid(ParameterStore store, NDArray ofBranches) {
    return fixed(store, cells, ofBranches)
        .batchMatMul(ofBranches)
        .reshape(ofBranches.size(0), gates, width, -1);
  }

  @Override
  public NDArray fromGrid(ParameterStore store, NDArray grid) {
    return fixed(store, cells, grid).swapAxes(1, 2).batchMatMul(grid.flatten(1, 2));
  }

  private NDArray logBranches(ParameterStore store, NDArray x, boolean training) {
    return normalized(
        store, project(toGrid(store, store.getValue(weight, x.getDevice(), training)), x));
  }

  private NDArray normalized(ParameterStore store, NDArray logits) {
    NDArray isEmpty =
        Ops.affine(Ops.sum(fixed(store, cells, logits), 2), -1, 1).reshape(-1, gates, width, 1);
    return Ops.addScaled(logits, isEmpty, never(logits)).logSoftmax(2);
  }

  @Override
  public NDArray alongPaths(ParameterStore store, NDArray logBranches) {
    NDArray sums = fixed(store, paths, logBranches).batchMatMul(logBranches.flatten(1, 2));
    return unused == null ? sums : Ops.addScaled(sums, fixed(store, unused, sums), never(sums));
  }

  private static int widest(Tree tree) {
    return Math.max(tree.children().size(), most(tree.children(), TreeGate::widest));
  }

  private static int most(List<Tree> trees, ToIntFunction<Tree> size) {
    return trees.stream().mapToInt(size).max().orElse(0);
  }
}
