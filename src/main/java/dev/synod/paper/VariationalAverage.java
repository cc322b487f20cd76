package dev.synod.paper;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.DataType;
import dev.synod.data.Rows;
import dev.synod.infer.BayesByBackprop;
import dev.synod.infer.Likelihood;
import dev.synod.infer.Optimizer;
import dev.synod.infer.Schedule;
import dev.synod.model.Mixture;
import dev.synod.nn.Prior;
import dev.synod.nn.Variational;
import dev.synod.nn.Weights;
import java.util.List;

/** A linear model fitted by Bayes by Backprop, with one mirrored pair of draws in a step. */
record VariationalAverage(int batch, double temperature) implements Learner {
  private static final double RATE = 0.05;

  /** Draws from each replica's posterior, and that posterior's divergence from the prior. */
  record Fit(Draws draws, NDArray divergence) {}

  @Override
  public List<Result> run(Stack stack) {
    return fit(
            stack,
            stack.rows(),
            stack.trials().stream().mapToInt(Trial::members).max().orElseThrow())
        .draws
        .score(stack);
  }

  @Override
  public double cost(List<Trial> stack) {
    return stack.get(0).steps() * (1 + stack.size() / 100.0);
  }

  /** Fits a model to each replica of {@code rows}. The number of draws is even. */
  Fit fit(Stack stack, Rows rows, int draws) {
    long steps = stack.first().steps();
    Mixture model = Draws.linear(stack.first().problem(), rows);
    model.initialize(stack.manager(), DataType.FLOAT32, stack.randomness().fork(0));
    Variational variational =
        new Variational(model, Prior.normal(Protocol.PRIOR_SD), 1 / Math.sqrt(rows.count()));
    variational.initialize(stack.manager(), DataType.FLOAT32, model.inputShape());
    BayesByBackprop method =
        new BayesByBackprop(variational, Likelihood.of(model), rows.count(), temperature, 1);
    Weights start = Weights.of(variational);
    stack.meter().plan(start.replicas(), steps);
    Weights posterior =
        new Optimizer(batch, steps, Schedule.cosine(RATE, steps))
            .run(method.bound(), start, rows, null, stack.randomness().fork(1), stack.meter())
            .weights();
    return new Fit(
        new Draws(model, method.draw(posterior, draws / 2, stack.randomness().fork(2)), draws),
        method.divergence(posterior, 1));
  }
}
