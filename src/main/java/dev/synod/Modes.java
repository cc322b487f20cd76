package dev.synod;

import ai.djl.ndarray.NDArray;
import dev.synod.data.Rows;
import dev.synod.infer.LogPosterior;
import dev.synod.infer.Meter;
import dev.synod.infer.Optimizer;
import dev.synod.infer.Schedule;
import dev.synod.model.Mixture;
import dev.synod.nn.Weights;
import dev.synod.tensor.Cores;
import dev.synod.tensor.Host;
import dev.synod.tensor.Ops;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Good places for a mixture's chains or variational means to start. Neither can leave a poor mode,
 * and draws from one would be averaged with the rest as if it had the same posterior mass.
 */
record Modes(Job job, Spec spec) {
  private static final int MOST_STARTS = 32;
  private static final int LEAST_STARTS = 8;
  private static final long VALUES_PER_STEP = 1 << 18;
  private static final int STEPS = 600;
  private static final int BATCH = 256;
  private static final double RATE = 0.08;
  private static final int RANKED_ROWS = 10_000;
  // How far under the best a mode may be: in all, and for each row.
  private static final double MARGIN = 10;
  private static final double MARGIN_PER_ROW = 0.02;

  /**
   * Overwrites the learned arrays of {@code start}, if they are those of several linear experts.
   */
  void improve(Mixture mixture, Weights start) {
    if (spec.mostExperts() == 1 || !mixture.experts().isLinear()) {
      return;
    }
    Rows rows = job.rows();
    int starts =
        (int)
            Math.max(
                LEAST_STARTS,
                Math.min(MOST_STARTS, VALUES_PER_STEP / job.valuesPerStep(mixture, BATCH)));
    Mixture stack = job.architecture(spec).mixture(starts);
    LogPosterior target = job.posterior(spec, stack, rows);
    Optimizer optimizer =
        new Optimizer(
            BATCH,
            STEPS,
            Schedule.cosine(RATE * Defaults.fewTerms(job.data().encoding()), STEPS),
            job.checkpoint().stage("modes"));
    Weights random = job.start(stack, starts, BATCH);
    Weights modes =
        Cores.suitedTo(
                starts * job.valuesPerStep(stack, BATCH),
                () ->
                    optimizer.run(
                        target,
                        random,
                        rows,
                        null,
                        job.randomness().fork(4),
                        new Meter(done -> {})))
            .weights();
    double[] heights = job.height(target, modes, rows.spread(RANKED_ROWS), stack.valuesPerRow());
    double bar =
        Arrays.stream(heights).filter(Double::isFinite).max().orElseThrow(Job::divergence)
            - MARGIN_PER_ROW
            - MARGIN / rows.count();
    List<Integer> good =
        IntStream.range(0, starts)
            .filter(i -> heights[i] >= bar)
            .boxed()
            .sorted(Comparator.comparingDouble(i -> -heights[i]))
            .toList();
    int[] chosen =
        IntStream.range(0, start.replicas())
            .map(replica -> good.get(replica % good.size()))
            .toArray();
    List<NDArray> found = modes.select(Host.indices(rows.manager(), chosen)).learned();
    IntStream.range(0, found.size()).forEach(i -> Ops.assign(start.learned().get(i), found.get(i)));
  }
}
