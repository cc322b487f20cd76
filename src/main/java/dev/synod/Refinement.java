package dev.synod;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.DataType;
import ai.djl.nn.Parameter;
import dev.synod.data.Rows;
import dev.synod.infer.Epochs;
import dev.synod.infer.LogPosterior;
import dev.synod.infer.Optimizer;
import dev.synod.infer.Schedule;
import dev.synod.model.Average;
import dev.synod.model.Mixture;
import dev.synod.nn.Weights;
import dev.synod.tensor.Cores;
import dev.synod.tensor.Host;
import dev.synod.tensor.Ops;
import java.util.Comparator;
import java.util.stream.IntStream;

/** Puts the validation rows to use in the mixture that they chose. */
record Refinement(Job job, Spec spec, Rows validation) {
  // As shares of the steps to the best validation score, and of the first learning rate.
  private static final double STEPS = 0.2;
  private static final double RATE = 0.1;
  private static final int MOST_STEPS = 300; // or one pass, if that is more

  // Logs of the factors to try on the noise: 0 to 6, finest near 0.
  private static final double[] WIDENINGS =
      IntStream.rangeClosed(0, 24).mapToDouble(i -> i * i / 96.0).toArray();

  /**
   * Widens every expert's noise by the one factor that suits the validation rows best. Noise that
   * is learned from training residuals is too small by as much as the model overfits.
   */
  Average calibrate(Average model) {
    Parameter logScale = model.mixture().logScale();
    if (logScale == null) {
      return model;
    }
    Weights tries = model.weights().map(array -> Ops.repeatEach(array, WIDENINGS.length));
    NDArray widenings = Host.upload(tries.manager(), WIDENINGS, WIDENINGS.length, 1);
    tries.get(logScale).addi(widenings.toType(DataType.FLOAT32, false));
    double[] scores = Job.score(model.mixture(), tries, validation);
    int best =
        IntStream.range(0, scores.length)
            .boxed()
            .max(Comparator.comparingDouble(i -> scores[i]))
            .orElseThrow();
    return new Average(model.mixture(), tries.select(Host.indices(tries.manager(), best)));
  }

  /**
   * A short run over every row, at a low rate that falls to zero. It is in proportion to the
   * model's own, so as not to undo an early stop, and it leaves the calibrated noise alone.
   */
  Average finish(Average model, long stepsToBest) {
    Mixture mixture = model.mixture();
    int batch = spec.get(Option.BATCH);
    long most = Math.max(MOST_STEPS, Epochs.steps(job.rows().count(), batch));
    // One line has no use for an early stop, which on a trend comes far too soon.
    boolean sole = model.experts() == 1 && mixture.experts().isLinear() && spec.isSeries();
    long steps = sole ? most : Math.min(most, (long) Math.ceil(STEPS * stepsToBest));
    Optimizer optimizer =
        new Optimizer(
            batch,
            steps,
            Schedule.cosine(RATE * spec.get(Option.LEARNING_RATE), steps),
            job.checkpoint().stage("finish"),
            Job.stretch(spec));
    LogPosterior target = job.posterior(spec, mixture, job.rows());
    Weights finished =
        Cores.suitedTo(
                job.valuesPerStep(mixture, batch),
                () ->
                    optimizer.run(
                        target,
                        model.weights(),
                        job.rows(),
                        null,
                        job.randomness().fork(2),
                        job.meter()))
            .weights();
    Parameter logScale = mixture.logScale();
    if (logScale != null) {
      Ops.assign(finished.get(logScale), model.weights().get(logScale));
    }
    double before = job.height(target, model.weights(), job.rows(), mixture.valuesPerRow())[0];
    double after = job.height(target, finished, job.rows(), mixture.valuesPerRow())[0];
    // No validation rows watch this run, so one that diverges is discarded.
    return Job.diverged(before, after) ? model : new Average(mixture, finished);
  }
}
