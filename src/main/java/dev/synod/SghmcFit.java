package dev.synod;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.DataType;
import dev.synod.infer.Diagnostics;
import dev.synod.infer.LogPosterior;
import dev.synod.infer.Sampler;
import dev.synod.model.Average;
import dev.synod.model.Mixture;
import dev.synod.nn.Weights;
import dev.synod.tensor.Cores;
import dev.synod.tensor.Host;
import dev.synod.tensor.Noise;
import dev.synod.tensor.Ops;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/** Samples a linear model, an MLP or a whole mixture by SGHMC, and averages evenly spaced draws. */
final class SghmcFit {
  /** The most coordinates under a full preconditioning matrix, whose cost grows as their square. */
  private static final int MOST_DENSE = 600;

  private static final long MOST_HESSIAN_VALUES = 1 << 23;
  private static final int LEAST_RECORDS = 4;
  private static final int LINEAR_RECORDS = 1_000;
  private static final int OTHER_RECORDS = 100;
  private static final int MONITORED_ROWS = 64;
  private static final int RANKED_ROWS = 2_000;
  private static final double MOST_DIVERGED = 0.25;

  private final Job job;
  private final Spec spec;
  private final Mixture stack;
  private final boolean dense;
  private final boolean identified; // whether no two of its parts can swap places
  private final long parameters;

  SghmcFit(Job job, Spec spec) {
    this.job = job;
    this.spec = spec;
    stack = job.architecture(spec).mixture(spec.get(Option.CHAINS));
    parameters = stack.freeParameters(spec.mostExperts());
    dense = stack.experts().isLinear() && parameters <= MOST_DENSE;
    identified = dense && spec.mostExperts() == 1;
  }

  Findings run() {
    int chains = spec.get(Option.CHAINS);
    Sampler sampler = sampler();
    job.requireRoom(stack, (long) chains * sampler.length().records(), 1);
    Job.requireSavable((double) spec.get(Option.DRAWS) * parameters);
    Weights start = job.start(stack, chains, spec.get(Option.BATCH));
    new Modes(job, spec).improve(stack, start);
    LogPosterior target = job.posterior(spec, stack, job.rows());
    Sampler.Draws draws =
        Cores.suitedTo(
            chains * job.valuesPerStep(stack, sampler.batch()),
            () ->
                sampler.run(
                    target,
                    start,
                    job.rows(),
                    job.randomness().fork(1),
                    job.meter(),
                    job.checkpoint()));
    int[] sound = soundChains(draws.diverged());
    NDArray positions = Ops.take(draws.positions(), 0, Host.indices(start.manager(), sound));
    Weights layout = start.replica(0);
    Weights all = layout.unflatten(positions.flatten(0, 1));

    Findings.Evidence evidence = new Findings.Evidence();
    evidence.diagnostics = diagnose(positions, all);
    evidence.history =
        new Traces(job, stack, identified).of(positions, layout, job.rows().spread(MONITORED_ROWS));
    evidence.stepSize =
        Arrays.stream(sound).mapToDouble(draws.stepSizes()::get).average().orElseThrow();
    Weights saved =
        all.select(
            Host.indices(start.manager(), Job.spaced(spec.get(Option.DRAWS), all.replicas())));
    return new Findings(
        spec.set(Option.DRAWS, saved.replicas()),
        new Average(stack, spec.mostExperts() == 1 ? saved : likeliestFirst(saved)),
        stack.experts().isLinear() && spec.mostExperts() == 1
            ? estimates(all.get(stack.experts().firstWeight()))
            : null,
        evidence);
  }

  /** The first draw is the one whose experts are described. */
  private Weights likeliestFirst(Weights draws) {
    double[] scores = Job.score(stack, draws, job.rows().spread(RANKED_ROWS));
    return draws.select(
        Host.indices(
            draws.manager(),
            IntStream.range(0, scores.length)
                .boxed()
                .sorted(Comparator.comparingDouble(draw -> -scores[draw]))
                .mapToInt(draw -> draw)
                .toArray()));
  }

  private int[] soundChains(List<Double> diverged) {
    int chains = diverged.size();
    int[] sound =
        IntStream.range(0, chains).filter(c -> diverged.get(c) <= MOST_DIVERGED).toArray();
    if (sound.length == 0) {
      throw Job.divergence();
    }
    if (sound.length < chains) {
      job.notices()
          .accept((chains - sound.length) + " of " + chains + " chains diverged and were left out");
    }
    double undone = Arrays.stream(sound).mapToDouble(diverged::get).average().orElseThrow();
    if (undone > 1e-3) {
      job.notices()
          .accept(
              String.format(
                  Locale.ROOT, "%.1f%% of the sampling diverged and was undone", 100 * undone));
    }
    return sound;
  }

  private Sampler sampler() {
    long steps = Job.steps(spec, job.rows().count());
    long burnIn = (long) (steps * spec.get(Option.BURN_IN));
    long sampling = Math.max(LEAST_RECORDS, steps - burnIn); // R-hat needs that many
    int needed = (spec.get(Option.DRAWS) - 1) / spec.get(Option.CHAINS) + 1;
    int wanted = Math.max(needed, identified ? LINEAR_RECORDS : OTHER_RECORDS);
    return new Sampler(
        spec.get(Option.BATCH),
        new Sampler.Length(burnIn, sampling, (int) Math.min(wanted, sampling)),
        metric(),
        spec.get(Option.FRICTION),
        spec.get(Option.TEMPERATURE),
        spec.find(Option.LEARNING_RATE),
        spec.find(Option.NOISE_ESTIMATE));
  }

  private Sampler.Metric metric() {
    if (!dense) {
      return Sampler.Metric.DIAGONAL;
    }
    long pass = spec.get(Option.CHAINS) * job.valuesPerStep(stack, Sampler.MOST_PROBED_ROWS);
    return pass * parameters <= MOST_HESSIAN_VALUES
        ? Sampler.Metric.HESSIAN
        : Sampler.Metric.FISHER;
  }

  /**
   * A small linear model is judged by its parameters. Hidden units and experts can swap places, so
   * other models are judged by the log-likelihoods of some training rows.
   */
  private Diagnostics diagnose(NDArray positions, Weights all) {
    NDArray monitored = positions;
    if (!identified) {
      monitored = stack.logLikelihood(all.store(Noise.ENGINE), job.rows().spread(MONITORED_ROWS));
    }
    return job.noted(
        Diagnostics.worst(
            Host.doubles(monitored), (int) positions.size(0), (int) positions.size(1)));
  }

  /** From every recorded draw, and not only the saved ones. */
  private static Findings.Estimates estimates(NDArray coefficients) {
    NDArray draws = coefficients.toType(DataType.FLOAT64, false);
    NDArray mean = Ops.mean(draws, 0);
    return new Findings.Estimates(
        mean, map -> Ops.mean(draws.sub(mean).matMul(map).square(), 0).sqrt());
  }
}
