package dev.synod.select;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.DataType;
import dev.synod.data.Chunk;
import dev.synod.data.RowWeights;
import dev.synod.data.Rows;
import dev.synod.gp.Bank;
import dev.synod.gp.Kernel;
import dev.synod.gp.Members;
import dev.synod.gp.Points;
import dev.synod.gp.Supports;
import dev.synod.model.Inputs;
import dev.synod.nn.Tree;
import dev.synod.tensor.Host;
import dev.synod.tensor.Ops;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.BiFunction;
import java.util.stream.IntStream;

/**
 * How Gaussian-process experts first share out the first rows. Most starts cluster the gate's
 * inputs, in the length scales that suit one process. The second, and every fourth after it, also
 * clusters that process's residuals, for rows that lie on several curves.
 */
@SuppressWarnings("ArrayRecordComponent")
record ProcessStarts(ProcessSearch search, double[] shared, int sample) {
  private static final int CLUSTERED_ROWS = 4_000;
  private static final int SMOOTHED_ROWS = 380;
  private static final double RESIDUAL_SD = 2; // beside the inputs'
  private static final List<Starts.Kind> OF_INPUTS =
      List.of(
          Starts.Kind.KMEANS,
          Starts.Kind.AROUND_ROWS,
          Starts.Kind.AROUND_ROWS,
          Starts.Kind.AROUND_ROWS);

  /** {@code [experts, rows]}, for each replica's experts in turn. */
  NDArray logMemberships(Candidates candidates, SplittableRandom random) {
    List<Tree> trees = candidates.trees();
    List<Integer> turns =
        IntStream.range(0, trees.size()).map(r -> r % candidates.restarts()).boxed().toList();
    BiFunction<List<Starts.Kind>, NDArray, NDArray> cluster =
        (kinds, terms) -> {
          Rows rows = new Rows(terms, Ops.narrow(terms, 1, 0, 1));
          Chunk clustered =
              Chunk.of(rows.slice(0, Math.min(sample, CLUSTERED_ROWS)), RowWeights.EQUAL, null);
          return new Starts(
                  kinds,
                  trees,
                  turns,
                  Inputs.shared((int) terms.size(1)),
                  NDArray::zerosLike,
                  clustered,
                  random)
              .logits(rows);
        };
    NDArray terms = gateTerms(search.gates().apply(trees).mixture().inputs());
    NDArray heeds =
        Host.upload(
            terms.getManager(),
            turns.stream()
                .mapToDouble(turn -> heedsTarget(turn) || terms.size(1) == 1 ? 1 : 0)
                .toArray(),
            trees.size(),
            1,
            1);
    return Ops.where(
            heeds.gt(0),
            cluster.apply(List.of(Starts.Kind.KMEANS), Ops.concat(List.of(terms, residuals()), 1)),
            cluster.apply(OF_INPUTS, terms))
        .logSoftmax(1)
        .flatten(0, 1);
  }

  static boolean heedsTarget(int turn) {
    return turn % 4 == 1;
  }

  private NDArray gateTerms(Inputs inputs) {
    NDArray terms =
        inputs.ofGate(search.rows().slice(0, sample).terms()).toType(DataType.FLOAT64, false);
    if (inputs.gateOffset() > 0) {
      return terms;
    }
    double shortest = Arrays.stream(shared, Kernel.LENGTHS, shared.length).min().orElseThrow();
    double[] scales =
        IntStream.range(0, inputs.width())
            .mapToDouble(
                term -> term == 0 ? 1 : Math.exp(shortest - shared[Kernel.LENGTHS + term - 1]))
            .toArray();
    return terms.mul(Host.upload(terms.getManager(), scales, 1, scales.length, 1));
  }

  /** {@code [1, 1, rows]}. */
  private NDArray residuals() {
    Points points = search.points();
    Bank bank =
        new Bank(
            search.kernel(),
            Supports.exact(
                points,
                List.of(Members.range(0, Math.min(sample, SMOOTHED_ROWS))),
                Host.upload(points.manager(), shared, 1, shared.length)));
    NDArray values = Ops.narrow(points.values(), 0, 0, sample).expandDims(0);
    NDArray errors =
        values.sub(
            bank.at(Ops.narrow(points.inputs(), 0, 0, sample), values.onesLike().gt(0)).mean());
    return Ops.scale(errors.div(Ops.atLeast(errors.square().mean().sqrt(), 1e-12)), RESIDUAL_SD)
        .expandDims(0);
  }
}
