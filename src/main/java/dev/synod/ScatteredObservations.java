package dev.synod;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import dev.synod.data.Encoding;
import dev.synod.data.InputException;
import dev.synod.data.Observations;
import dev.synod.data.RowWeights;
import dev.synod.data.Rows;
import dev.synod.infer.Reduction;
import dev.synod.infer.Sweep;
import dev.synod.nn.Tree;
import dev.synod.nn.Weights;
import dev.synod.tensor.Scope;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import org.jspecify.annotations.Nullable;

/**
 * The rows of an EM fit, when they are on other machines. A pass sends the weights there, and gets
 * sums back.
 */
final class ScatteredObservations implements Observations {
  private final Job job;
  private final Spec spec;
  private final Scattered whole;
  private final Blocks blocks;
  private final NavigableMap<Integer, Integer> sizes;

  /** Does a {@link Reduction} on a machine that has only been told of it. */
  private static final class Errand implements Blocks.Reducer {
    private static final long serialVersionUID = 1L;
    private final String spec;
    private final Encoding encoding;
    private final double total;
    private final List<String> trees;
    private final Reduction.Kind kind;
    private transient @Nullable Sweep sweep; // built once for all the blocks of a task

    Errand(Spec spec, Encoding encoding, double total, Reduction reduction) {
      this.spec = spec.toJson();
      this.encoding = encoding;
      this.total = total;
      trees = reduction.trees().stream().map(Tree::toString).toList();
      kind = reduction.kind();
    }

    @Override
    public List<NDArray> apply(Rows rows, RowWeights weights, NDList operands) {
      if (sweep == null) {
        sweep =
            EmFit.stack(
                new Architecture(Spec.parse(spec), encoding),
                total,
                trees.stream().map(tree -> Tree.parse(tree, Values.MOST_EXPERTS)).toList());
      }
      Weights at = new Weights(sweep.mixture().getParameters().values(), operands);
      return Observations.of(rows, weights, null).sum(new Reduction(sweep, kind, at));
    }
  }

  /** Encodes and caches the rows. */
  ScatteredObservations(Job job, Spec spec, Scattered whole) {
    this.job = job;
    this.spec = spec;
    this.whole = whole;
    blocks = Blocks.of(whole, job.data().encoding(), DataType.FLOAT64).cached();
    sizes = blocks.sizes(job.notices());
    if (sizes.values().stream().mapToLong(size -> size).sum() != whole.rows()) {
      throw new InputException(job.data().table().source() + " changed while it was being read");
    }
  }

  @Override
  public NDManager manager() {
    return job.rows().manager();
  }

  @Override
  public int rows() {
    return whole.rows();
  }

  @Override
  public double total() {
    return whole.total();
  }

  @Override
  public List<NDArray> sum(Work work) {
    Reduction reduction = (Reduction) work;
    return Scope.arrays(() -> {
      // One row here shows what the answers look like.
      List<NDArray> like =
          Observations.of(job.rows().slice(0, 1), RowWeights.EQUAL, null).sum(work);
      return blocks.sum(
          like,
          new NDList(reduction.at().arrays()),
          new Errand(spec, job.data().encoding(), total(), reduction));
    });
  }

  @Override
  public Observations select(int[] units) {
    Map<Integer, int[]> picks = new HashMap<>();
    int start = 0;
    int next = 0;
    for (Map.Entry<Integer, Integer> block : sizes.entrySet()) {
      int from = next;
      int offset = start;
      start += block.getValue();
      while (next < units.length && units[next] < start) {
        next++;
      }
      if (next > from) {
        picks.put(
            block.getKey(), Arrays.stream(units, from, next).map(row -> row - offset).toArray());
      }
    }
    Blocks.Block rows = blocks.fetch(picks);
    return Observations.of(rows.matrix().upload(manager(), DataType.FLOAT64), rows.weights(), null);
  }
}
