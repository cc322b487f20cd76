package dev.synod.select;

import dev.synod.gp.Evidence;
import dev.synod.gp.Kernel;
import dev.synod.gp.KernelPrior;
import dev.synod.gp.Members;
import dev.synod.gp.Points;
import dev.synod.infer.Checkpoint;
import dev.synod.infer.Climb;
import dev.synod.infer.DivergedException;
import dev.synod.infer.KernelClimb;
import dev.synod.infer.Meter;
import dev.synod.tensor.Host;
import dev.synod.tensor.Scope;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Finds what suits one process on all the rows. A mixture's experts start there, and their prior is
 * about it.
 */
public final class SoleProcess {
  private static final int BLOCK = 256;
  private static final int BLOCKS = 8;
  private static final int SWEEPS = 60;
  // To add to the vague prior's centre: a rough function with little noise, and two smoother ones.
  private static final double[][] STARTS = {{-1.5, -1.5}, {0, 0}, {0.5, 0.8}};

  private SoleProcess() {}

  /** The hyperparameters, from blocks of the first rows, which should be in a random order. */
  public static double[] fit(
      Kernel kernel, Points points, KernelPrior prior, Meter meter, Checkpoint checkpoint) {
    int rows = Math.min(points.count(), BLOCK * BLOCKS);
    List<Members> blocks =
        IntStream.iterate(0, first -> first < rows, first -> first + BLOCK)
            .mapToObj(first -> Members.range(first, Math.min(BLOCK, rows - first)))
            .toList();
    double[] starts =
        Arrays.stream(STARTS)
            .flatMapToDouble(
                start -> Arrays.stream(KernelPrior.vector(prior.inputs(), 0, start[0], start[1])))
            .toArray();
    int each = prior.center().length;
    Arrays.setAll(starts, i -> starts[i] + prior.center()[i % each]);
    return Scope.call(() -> {
      Climb.Result result =
          new KernelClimb(
                  new Evidence(kernel, points, Collections.nCopies(STARTS.length, blocks)), prior)
              .run(
                  Host.upload(points.manager(), starts, STARTS.length, each),
                  SWEEPS,
                  1e-8 * rows * rows,
                  meter,
                  checkpoint);
      int best =
          Candidates.best(
                  IntStream.range(0, STARTS.length),
                  start -> result.outcomes().get(start).objective())
              .orElseThrow(() ->
                  new DivergedException("no kernel has a finite likelihood, so there is no model"));
      return Host.doubles(result.weights().learned().get(0).get(best));
    });
  }
}
