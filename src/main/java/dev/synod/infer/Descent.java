package dev.synod.infer;

import ai.djl.ndarray.NDArray;
import dev.synod.data.Rows;
import dev.synod.nn.Weights;
import dev.synod.tensor.Host;
import dev.synod.tensor.Randomness;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One run of an {@link Optimizer}: its stack as it shrinks, and all that a checkpoint must hold.
 */
final class Descent {
  private final Adam adam;
  private final Progress progress;
  private final GradientLoop loop;
  private final ShuffledBatches batches;
  private final Stopping stopping;
  private final Meter meter;
  private Optimizer.@Nullable Validation validation;

  Descent(
      Optimizer settings,
      LogPosterior target,
      Weights start,
      Rows rows,
      long[] deadlines,
      Optimizer.@Nullable Validation validation,
      Randomness randomness,
      Meter meter) {
    this.validation = validation;
    this.meter = meter;
    adam = new Adam(start.copy(), settings.schedule());
    progress = new Progress(target.likelihood(), start);
    loop =
        new GradientLoop(
            new LogPosterior(progress, target.prior(), target.rows()), randomness.fork(0), meter);
    batches = new ShuffledBatches(rows, settings.batch(), settings.stretch(), randomness.fork(1));
    stopping =
        new Stopping(
            start, deadlines, validation == null ? settings.steps() : validation.patience());
  }

  /** Trains to the end, stopping to look at the replicas after each {@code stretch} steps. */
  Optimizer.Result run(long stretch, Checkpoint checkpoint) {
    long planned = stopping.stepsLeft(0);
    checkpoint.restore(this::sync);
    meter.skip(planned - stopping.stepsLeft(loop.steps()));
    while (stopping.running().length > 0) {
      loop.run(adam, batches, Math.min(stretch, stopping.nextDeadline() - loop.steps()));
      check();
      checkpoint.offer(stopping.running().length == 0, this::sync);
    }
    return new Optimizer.Result(
        stopping.best(), validation == null ? List.of() : stopping.bestChecks(), progress.curves());
  }

  private void check() {
    double[] scores = validation == null ? null : validation.score(adam.position());
    progress.mark(stopping.running(), loop.steps(), scores);
    long planned = stopping.stepsLeft(loop.steps());
    keep(stopping.check(adam.position(), scores, loop.steps()));
    meter.skip(planned - stopping.stepsLeft(loop.steps()));
  }

  /** Goes on with the replicas at these positions of the stack. */
  private void keep(int[] positions) {
    if (positions.length > 0 && positions.length < adam.position().replicas()) {
      NDArray replicas = Host.indices(adam.position().manager(), positions);
      adam.keep(replicas);
      batches.keep(replicas);
      progress.keep(positions.length);
      validation = validation == null ? null : validation.ofReplicas(replicas);
    }
  }

  private void sync(State state) {
    loop.sync(state);
    stopping.sync(state);
    progress.sync(state);
    if (stopping.running().length > 0) {
      keep(stopping.running()); // a stack that is being restored still has every replica
      adam.sync(state);
    }
  }
}
