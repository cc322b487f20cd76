package dev.synod.nn;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.DataType;
import ai.djl.nn.Parameter;
import ai.djl.training.ParameterStore;
import dev.synod.data.Clock;
import dev.synod.tensor.Host;
import dev.synod.tensor.Matrices;
import dev.synod.tensor.Ops;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The expert is the state of a hidden Markov chain, whose transitions are softmaxes of the inputs:
 * the input-output HMM of Bengio and Frasconi (1996). Over a tree, each gate remembers only its own
 * last decision, as in the hidden Markov decision tree of Jordan, Ghahramani and Saul (1996).
 */
public final class MarkovGate extends SerialGate {
  /** The name of the {@link #weight}. */
  public static final String TRANSITIONS = "gate.transitions";

  /** A step costs the cube of the number of experts. */
  public static final int MOST_EXPERTS = 64;

  private static final float FIRST_STAYING = 2; // a logit
  private static final double RESTART =
      1e-10; // a chance, that gives any chain one stationary distribution

  /** How a sequence's first expert is chosen. */
  public enum Start {
    /** From the chain's stationary distribution, at the mean of the inputs. */
    STATIONARY,
    /** By a softmax of its own. */
    LEARNED,
    /** The same, and the root's decision then holds for the whole sequence. */
    FOR_GOOD
  }

  private final List<Tree> trees;
  private final Start start;
  private final int terms;
  private final int contexts;
  private final int width;
  private final Parameter weight;
  private final Parameter
      closed; // [replicas, contexts, width, 1]: 1 for a cell that is never taken
  private final @Nullable Parameter
      routes; // [replicas, steps, cells]: 1 for each cell that a step takes
  private final @Nullable Parameter unused;

  /** A stack with one replica for each tree. */
  public MarkovGate(List<Tree> trees, int terms, Start start) {
    super(trees.size(), widest(trees.stream().mapToInt(Tree::experts).toArray()));
    this.trees = List.copyOf(trees);
    this.start = start;
    this.terms = terms;
    List<Contexts> all = trees.stream().map(Contexts::of).toList();
    contexts = all.stream().mapToInt(Contexts::count).max().orElseThrow();
    width = all.stream().mapToInt(Contexts::width).max().orElseThrow();
    boolean flat = trees.stream().allMatch(Tree::isFlat); // then the cells are the steps
    int cells = contexts * width;
    int steps = (1 + experts()) * experts();
    float[] staying = new float[all.size() * cells * terms];
    float[] isClosed = new float[all.size() * cells];
    float[] takes = new float[flat ? 0 : all.size() * steps * cells];
    for (int replica = 0; replica < all.size(); replica++) {
      int count = trees.get(replica).experts();
      for (int cell = 0; cell < cells; cell++) {
        isClosed[replica * cells + cell] = cell % width < (flat ? count : 1) ? 0 : 1;
      }
      for (Contexts.Node node : all.get(replica).nodes()) {
        describe(node, replica * cells, staying, isClosed);
        for (int step = 0; !flat && step < steps; step++) {
          int to = node.toward(step % experts());
          if (to >= 0) {
            int context = node.entry() + 1 + node.toward(step / experts() - 1);
            takes[(replica * steps + step) * cells + context * width + to] = 1;
          }
        }
      }
    }
    long[] shape = {all.size(), contexts, width, terms};
    weight =
        learn(
            TRANSITIONS,
            (manager, s, type) -> Host.upload(manager, staying, shape).toType(type, false),
            shape);
    closed = fix("gate.closed", isClosed, all.size(), contexts, width, 1);
    routes = flat ? null : fix("gate.routes", takes, all.size(), steps, cells);
    unused = flat ? null : absences("gate", trees.stream().mapToInt(Tree::experts).toArray());
  }

  private void describe(Contexts.Node node, int offset, float[] staying, float[] isClosed) {
    for (int from = -1; from < node.width(); from++) {
      for (int to = 0; to < node.width(); to++) {
        int cell = offset + (node.entry() + 1 + from) * width + to;
        boolean held = start == Start.FOR_GOOD && node.entry() == 0 && from >= 0;
        isClosed[cell] = held && to != from ? 1 : 0;
        staying[cell * terms] = to == from ? FIRST_STAYING : 0;
      }
    }
  }

  /** A softmax for each of the {@link Contexts}, {@code [replicas, contexts, branches, terms]}. */
  public Parameter weight() {
    return weight;
  }

  /** Whether the root's first context has any use. */
  public boolean learnsStart() {
    return start != Start.STATIONARY;
  }

  /** The rows of {@code x} that transitions differ by: only one, if they are fixed. */
  public NDArray distinct(NDArray x) {
    return terms == 1 ? Ops.narrow(x, 2, 0, 1) : x;
  }

  /** Each context's log-probabilities, {@code [replicas, contexts, branches, rows or 1]}. */
  public NDArray logBranches(ParameterStore store, NDArray x) {
    return normalized(store, project(store.getValue(weight, x.getDevice(), false), distinct(x)));
  }

  /**
   * Sums counts of the log steps over those that use each context: {@code [replicas, contexts, rows
   * or 1]}.
   */
  public NDArray arrivals(ParameterStore store, NDArray counts) {
    NDArray cells =
        routes == null ? counts : fixed(store, routes, counts).swapAxes(1, 2).batchMatMul(counts);
    return Ops.sum(cells.reshape(counts.size(0), contexts, width, -1), 2);
  }

  /** 1 for each cell that can be taken, {@code [replicas, contexts, branches, 1]}. */
  public NDArray open(ParameterStore store, NDArray like) {
    return Ops.affine(fixed(store, closed, like), -1, 1);
  }

  /** The log steps of a {@link Trellis}. */
  @Override
  public NDArray logJoint(ParameterStore store, NDArray x) {
    return logSteps(store, x, false);
  }

  @Override
  public NDArray logConditional(ParameterStore store, NDArray x) {
    return logJoint(store, x);
  }

  /** The transition matrix at the mean of the inputs, {@code [replicas, from, to]}, as logs. */
  public NDArray typical(ParameterStore store, NDArray like, boolean training) {
    NDArray intercepts = Ops.narrow(store.getValue(weight, like.getDevice(), training), 3, 0, 1);
    return Ops.narrow(steps(store, intercepts), 1, 1, experts()).squeeze(3);
  }

  /** The chain over some rows. */
  public Trellis trellis(
      ParameterStore store, NDArray x, NDArray logExperts, Clock clock, boolean training) {
    return new Trellis(logSteps(store, x, training), logExperts.mul(clock.known()), clock.first());
  }

  @Override
  public Recall recall(
      ParameterStore store, NDArray x, NDArray logExperts, Clock clock, boolean training) {
    Trellis.Filter filter = trellis(store, x, logExperts, clock, training).filter();
    return new Recall(
        Ops.cast(filter.logWeights(), x.getDataType()),
        Ops.cast(filter.filtered(), x.getDataType()));
  }

  @Override
  public NDArray next(ParameterStore store, NDArray x, NDArray memory) {
    NDArray after =
        Ops.narrow(logSteps(store, x, false), 1, experts(), (long) experts() * experts());
    return Ops.logSumExp(
        after.reshape(after.size(0), experts(), experts(), -1).add(memory.log().expandDims(2)), 1);
  }

  @Override
  public NDArray remember(ParameterStore store, NDArray x, NDArray memory, NDArray logExperts) {
    return next(store, x, memory).add(logExperts).softmax(1);
  }

  /** Of the first of the stack's trees that has so many experts. */
  @Override
  public long freeParameters(int count) {
    Tree tree =
        trees.stream().filter(each -> each.experts() == count).findFirst().orElse(Tree.flat(count));
    long free = 0;
    for (Contexts.Node node : Contexts.of(tree).nodes()) {
      int softmaxes =
          node.entry() > 0 || start == Start.LEARNED
              ? 1 + node.width()
              : start == Start.STATIONARY ? node.width() : 1;
      free += (long) softmaxes * (node.width() - 1) * terms;
    }
    return free;
  }

  @Override
  public long valuesPerRow() {
    return (terms == 1 ? 1L : 2L) * experts() * (1 + experts());
  }

  private NDArray logSteps(ParameterStore store, NDArray x, boolean training) {
    NDArray steps =
        steps(store, project(store.getValue(weight, x.getDevice(), training), distinct(x)));
    if (learnsStart()) {
      return steps.flatten(1, 2);
    }
    NDArray after = Ops.narrow(steps, 1, 1, experts()).flatten(1, 2);
    NDArray first =
        stationary(
            terms == 1 ? after.reshape(-1, experts(), experts()) : typical(store, x, training));
    return Ops.concat(List.of(first.broadcast(first.size(0), experts(), after.size(2)), after), 1);
  }

  /** {@code [replicas, 1 + from, to, rows]}. */
  private NDArray steps(ParameterStore store, NDArray logits) {
    NDArray cells = normalized(store, logits);
    if (routes == null) {
      return cells;
    }
    NDArray sums =
        fixed(store, routes, cells)
            .batchMatMul(cells.flatten(1, 2))
            .reshape(cells.size(0), 1 + experts(), experts(), -1);
    return unused == null
        ? sums
        : Ops.addScaled(sums, fixed(store, unused, sums).expandDims(1), never(sums));
  }

  private NDArray normalized(ParameterStore store, NDArray logits) {
    return Ops.addScaled(logits, fixed(store, closed, logits), never(logits)).logSoftmax(2);
  }

  /**
   * {@code [replicas, experts, 1]}. One more step makes rare states precise, and masked ones
   * impossible.
   */
  private NDArray stationary(NDArray logMatrix) {
    NDArray logs = Ops.cast(logMatrix, DataType.FLOAT64);
    NDArray system =
        Ops.shift(
            Ops.addScaled(
                Matrices.identity(logs, experts()), logs.exp().swapAxes(1, 2), RESTART - 1),
            1);
    NDArray shares =
        Matrices.solve(
            system,
            Ops.shift(
                Ops.narrow(logs.stopGradient(), 2, 0, 1).zerosLike(), 1 + RESTART / experts()));
    NDArray stepped = Ops.logSumExp(Ops.atLeast(shares, 1e-100).log().add(logs), 1).logSoftmax(1);
    return Ops.cast(stepped.expandDims(2), logMatrix.getDataType());
  }
}
