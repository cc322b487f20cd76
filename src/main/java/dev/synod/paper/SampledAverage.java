package dev.synod.paper;

import ai.djl.ndarray.types.DataType;
import dev.synod.data.Rows;
import dev.synod.infer.Checkpoint;
import dev.synod.infer.Epochs;
import dev.synod.infer.Likelihood;
import dev.synod.infer.LogPosterior;
import dev.synod.infer.Sampler;
import dev.synod.model.Mixture;
import dev.synod.nn.Prior;
import dev.synod.nn.Weights;
import java.util.List;

/**
 * A linear model sampled by SGHMC: one chain, with a draw at the end of each of the last epochs.
 */
record SampledAverage(double temperature) implements Learner {
  @Override
  public List<Result> run(Stack stack) {
    return fit(stack).score(stack);
  }

  @Override
  public double cost(List<Trial> stack) {
    return stack.get(0).steps() * (0.6 + stack.size() / 100.0);
  }

  Draws fit(Stack stack) {
    Rows rows = stack.rows();
    Trial trial = stack.first();
    Mixture model = Draws.linear(trial.problem(), rows);
    Weights start = model.initialize(stack.manager(), DataType.FLOAT32, stack.randomness().fork(0));
    long sampling = (long) trial.members() * Epochs.steps(rows.count(), Protocol.BATCH);
    Sampler.Length length = new Sampler.Length(trial.steps() - sampling, sampling, trial.members());
    return new Draws(
        model,
        sample(stack, rows, model, start, length, Sampler.Metric.HESSIAN, Protocol.PRIOR_SD),
        trial.members());
  }

  /** One chain for each replica; their draws, one chain's after another's. */
  Weights sample(
      Stack stack,
      Rows rows,
      Mixture model,
      Weights start,
      Sampler.Length length,
      Sampler.Metric metric,
      double priorSd) {
    Sampler.Draws draws =
        new Sampler(Protocol.BATCH, length, metric, Sampler.USUAL_FRICTION, temperature, null, null)
            .run(
                new LogPosterior(Likelihood.of(model), Prior.normal(priorSd), rows.count()),
                start,
                rows,
                stack.randomness().fork(1),
                stack.meter(),
                Checkpoint.NONE);
    long unsound = draws.diverged().stream().filter(share -> share > 1e-3).count();
    if (unsound > 0) {
      stack.notice(unsound + " chains diverged in part of their sampling, which was undone");
    }
    return start.unflatten(draws.positions().flatten(0, 1));
  }
}
