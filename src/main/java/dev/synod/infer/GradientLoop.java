package dev.synod.infer;

import dev.synod.data.Rows;
import dev.synod.nn.Weights;
import dev.synod.tensor.Autodiff;
import dev.synod.tensor.Randomness;
import dev.synod.tensor.Scope;
import java.util.concurrent.CancellationException;

/**
 * The one loop under Adam, SGHMC and Bayes by Backprop. A step reads back only what dispatch needs,
 * frees all that it makes, and takes its randomness from the seed and its own number.
 */
final class GradientLoop {
  private final LogPosterior target;
  private final Randomness randomness;
  private final Meter meter;
  private long step;

  GradientLoop(LogPosterior target, Randomness randomness, Meter meter) {
    this.target = target;
    this.randomness = randomness;
    this.meter = meter;
  }

  /** The number of steps taken so far. */
  long steps() {
    return step;
  }

  void sync(State state) {
    step = state.number(step);
  }

  void run(UpdateRule rule, Minibatches batches, long steps) {
    Scope.run(() -> {
      Weights position = rule.position().withLearned(Autodiff.track(rule.position().learned()));
      for (long end = step + steps; step < end; step++) {
        if (Thread.currentThread().isInterrupted()) {
          throw new CancellationException("the fit was interrupted");
        }
        Scope.run(() -> step(rule, position, batches));
      }
    });
  }

  private void step(UpdateRule rule, Weights position, Minibatches batches) {
    Randomness noise = randomness.fork(step);
    Rows batch = batches.get(step, position.replicas());
    rule.step(target.gradient(position, batch, noise, rule.takesParts()), noise);
    meter.record(position.replicas(), batch.count());
  }
}
