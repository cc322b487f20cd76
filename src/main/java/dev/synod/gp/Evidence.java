package dev.synod.gp;

import ai.djl.ndarray.NDArray;
import dev.synod.tensor.Host;
import dev.synod.tensor.Indexing;
import dev.synod.tensor.Matrices;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Scope;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The log marginal likelihood of many experts as a function of their hyperparameters. An expert's
 * rows come in blocks that count as independent, so with one block it is exact.
 */
public final class Evidence {
  private final Kernel kernel;
  private final Points points;
  private final List<List<Members>> blocks;

  /**
   * The evidence at one point, and its shape there.
   *
   * @param gradient {@code [experts, hyperparameters]}
   * @param information {@code [experts, hyperparameters, hyperparameters]}
   */
  public record Local(NDArray value, NDArray gradient, NDArray information) {}

  public Evidence(Kernel kernel, Points points, List<List<Members>> blocks) {
    this.kernel = kernel;
    this.points = points;
    this.blocks = blocks;
  }

  /** Of some of the experts, which have a row of {@code hyperparameters} each. */
  public Local at(int[] experts, NDArray hyperparameters) {
    List<Members> all = Arrays.stream(experts).mapToObj(blocks::get).flatMap(List::stream).toList();
    int[] owners =
        IntStream.range(0, experts.length)
            .flatMap(i -> blocks.get(experts[i]).stream().mapToInt(block -> i))
            .toArray();
    NDArray gradient = hyperparameters.zerosLike();
    Local total = new Local(Ops.sum(gradient, 1), gradient, Matrices.fromDiagonal(gradient));
    for (int[] batch : points.plan(all)) {
      Scope.run(() -> {
        NDArray owner =
            Host.indices(points.manager(), Arrays.stream(batch).map(i -> owners[i]).toArray());
        ExactSystem system =
            new ExactSystem(
                kernel,
                points.gather(Arrays.stream(batch).mapToObj(all::get).toList()),
                Ops.take(hyperparameters, 0, owner));
        List<NDArray> derivatives = system.slopeAndInformation();
        Indexing.addRows(system.evidence(), owner, total.value);
        Indexing.addRows(derivatives.get(0), owner, total.gradient);
        Indexing.addRows(derivatives.get(1), owner, total.information);
      });
    }
    return total;
  }

  /** The mean rows of an expert. */
  public int rows() {
    return Math.max(
        1, blocks.stream().flatMap(List::stream).mapToInt(Members::size).sum() / blocks.size());
  }
}
