package dev.synod.nn;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.training.ParameterStore;
import ai.djl.training.initializer.Initializer;
import dev.synod.tensor.Host;
import dev.synod.tensor.Indexing;
import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * A gate for very many experts, by product keys (Lample et al. 2019). The experts form a grid, and
 * one's logit is its row's plus its column's. The best k lie in the best k rows and columns, so a
 * row of input costs about twice the square root of the expert count.
 *
 * <p>Each side is a {@link NoisyTopKGate}, with its own noise and load loss. The importance loss is
 * over the experts themselves.
 */
public final class TwoLevelGate extends Gate {
  private static final int LEAST_SPLIT_TERMS = 8;

  private final int k;
  private final int terms;
  private final int columns;
  private final Balance balance;
  private final NoisyTopKGate ofRows;
  private final NoisyTopKGate ofColumns;

  /** The grid is the squarest that holds {@code experts} exactly, so a prime saves nothing. */
  public TwoLevelGate(int replicas, int experts, int terms, int k, Balance balance) {
    this(replicas, experts, terms, k, balance, true);
  }

  TwoLevelGate(int replicas, int experts, int terms, int k, Balance balance, boolean noisy) {
    super(replicas, experts, Math.min(k, experts));
    this.k = Math.min(k, experts);
    this.terms = terms;
    this.balance = balance;
    int rows = rowsOf(experts);
    columns = experts / rows;
    ofRows = side("rows", replicas, rows, noisy, 0);
    ofColumns = side("columns", replicas, columns, noisy, 1);
  }

  private NoisyTopKGate side(String name, int replicas, int keys, boolean noisy, int parity) {
    int[] counts = new int[replicas];
    Arrays.fill(counts, keys);
    NoisyTopKGate.Style style =
        new NoisyTopKGate.Style("gate." + name, noisy, false, start(parity));
    return addChildBlock(
        name,
        new NoisyTopKGate(counts, terms, Math.max(k, 2), new Balance(0, balance.load()), style));
  }

  /**
   * Each side starts by reading every other term. If both read them all, a row and a column that
   * point opposite ways would never be chosen together, and their expert would never learn.
   */
  private Initializer start(int parity) {
    if (terms < LEAST_SPLIT_TERMS) {
      return normal(1, terms);
    }
    double[] gains =
        IntStream.range(0, terms)
            .mapToDouble(term -> term % 2 == parity ? Math.sqrt(2) : 0)
            .toArray();
    return (manager, shape, type) ->
        normal(1, terms)
            .initialize(manager, shape, type)
            .muli(Host.upload(manager, gains, terms).toType(type, false));
  }

  @Override
  public Routing route(ParameterStore store, NDArray x, boolean training) {
    Routing row = ofRows.route(store, x, training);
    Routing column = ofColumns.route(store, x, training);
    // Each side's log-weights are its logits less a constant, which the softmax removes.
    NDArray logits = pairs(row.logWeights(), column.logWeights());
    NDArray experts = pairs(Indexing.times(row.indices(), columns), column.indices());
    boolean winnerOnly = training && k == 1 && experts() > 1;
    NDList top = Indexing.top(logits, 1, winnerOnly ? 2 : k);
    Routing routing =
        new Routing(experts.gather(top.get(1), 1), top.get(0).logSoftmax(1), null, winnerOnly);
    return training
        ? routing
            .plusLoss(row.balanceLoss())
            .plusLoss(column.balanceLoss())
            .plusLoss(balance.ofImportance(routing, experts(), null))
        : routing;
  }

  @Override
  public long freeParameters(int count) {
    return (long) (rowsOf(count) + count / rowsOf(count) - 2) * terms;
  }

  @Override
  public long valuesPerRow() {
    return ofRows.valuesPerRow() + ofColumns.valuesPerRow() + (long) k * k;
  }

  /** Every sum of one from each of two {@code [replicas, n, rows]}. */
  private static NDArray pairs(NDArray first, NDArray second) {
    return first.expandDims(2).add(second.expandDims(1)).flatten(1, 2);
  }

  private static int rowsOf(int experts) {
    return IntStream.iterate((int) Math.sqrt(experts), rows -> rows - 1)
        .filter(rows -> experts % rows == 0)
        .findFirst()
        .orElseThrow();
  }

  @Override
  protected void initializeChildBlocks(NDManager manager, DataType type, Shape... inputShapes) {
    ofRows.initialize(manager, type, inputShapes);
    ofColumns.initialize(manager, type, inputShapes);
  }
}
