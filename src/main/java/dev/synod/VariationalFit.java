package dev.synod;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.DataType;
import ai.djl.nn.Parameter;
import dev.synod.data.Rows;
import dev.synod.infer.BayesByBackprop;
import dev.synod.infer.Likelihood;
import dev.synod.infer.Optimizer;
import dev.synod.inspect.History;
import dev.synod.model.Average;
import dev.synod.model.Mixture;
import dev.synod.nn.Variational;
import dev.synod.nn.Weights;
import dev.synod.tensor.Cores;
import dev.synod.tensor.Host;
import dev.synod.tensor.Ops;
import java.util.Arrays;
import java.util.List;

/**
 * Fits a mean-field posterior to a linear model, an MLP or a whole mixture, and averages draws from
 * it.
 */
final class VariationalFit {
  private static final int LINEAR_PAIRS = 4;
  private static final int MLP_PAIRS = 1;
  private static final double MLP_INITIAL_SD = 0.01;
  private static final int FEW_STEPS = 500;

  private VariationalFit() {}

  /** The antithetic pairs of draws in a step. */
  static int countPairs(Spec spec) {
    return Applies.MLP.holds(spec) ? MLP_PAIRS : LINEAR_PAIRS;
  }

  static Findings run(Job job, Spec spec) {
    Rows rows = job.rows();
    Mixture mixture = job.architecture(spec).mixture(1);
    boolean linear = mixture.experts().isLinear();
    int pairs = countPairs(spec);
    int count = spec.get(Option.DRAWS);
    job.requireRoom(mixture, count, 1);
    Job.requireSavable((double) count * mixture.freeParameters(spec.mostExperts()));
    new Modes(job, spec)
        .improve(
            mixture,
            job.start(
                mixture, 2L * pairs, spec.get(Option.BATCH))); // the wrapper finds it initialised
    // A linear posterior's usual size. An MLP starts narrow, or noise would drown its first steps.
    double initialSd =
        linear ? Math.min(spec.get(Option.PRIOR_SD), 1 / Math.sqrt(rows.count())) : MLP_INITIAL_SD;
    Variational variational =
        new Variational(mixture, job.architecture(spec).prior(mixture), initialSd);
    variational.initialize(rows.manager(), DataType.FLOAT32, mixture.inputShape());
    BayesByBackprop method =
        new BayesByBackprop(
            variational, Likelihood.of(mixture), rows.count(), spec.get(Option.TEMPERATURE), pairs);
    Optimizer optimizer = Job.optimizer(spec, rows.count()).savingTo(job.checkpoint());
    if (optimizer.steps() < FEW_STEPS) {
      job.notices()
          .accept(
              "VI takes only "
                  + optimizer.steps()
                  + " steps, so it may not converge; raise --epochs");
    }
    job.meter().plan(1, optimizer.steps());
    Weights start = Weights.of(variational);
    Optimizer.Result result =
        Cores.suitedTo(
            2L * pairs * job.valuesPerStep(mixture, optimizer.batch()),
            () ->
                optimizer.run(
                    method.bound(), start, rows, null, job.randomness().fork(1), job.meter()));
    Weights posterior = result.weights();

    if (Job.diverged(
        job.height(method.bound(), start, rows, 2L * pairs * mixture.valuesPerRow())[0],
        job.height(method.bound(), posterior, rows, 2L * pairs * mixture.valuesPerRow())[0])) {
      throw Job.divergence();
    }

    Weights draws =
        method
            .draw(posterior, (count + 1) / 2, job.randomness().fork(2))
            .map(array -> Ops.narrow(array, 0, 0, count));
    double expected = Arrays.stream(Job.score(mixture, draws, rows)).average().orElseThrow();
    Findings.Evidence evidence = new Findings.Evidence();
    evidence.history =
        new History(
            List.of(job.curve(spec.mostExperts(), true, result.curves().get(0))), List.of());
    if (spec.mostExperts() > 1) { // the first draw is the one whose experts are described
      Weights means =
          new Weights(draws.parameters(), draws.parameters().stream().map(posterior::get).toList());
      draws.put(Host.indices(rows.manager(), 0), means);
      evidence.center = new Average(mixture, means);
    }
    evidence.elbo =
        rows.count() * (expected + job.logJacobian())
            - Host.doubles(method.divergence(posterior, 1))[0];
    return new Findings(
        spec,
        new Average(mixture, draws),
        linear ? estimates(variational, posterior, mixture.experts().firstWeight()) : null,
        evidence);
  }

  private static Findings.Estimates estimates(
      Variational variational, Weights posterior, Parameter coefficients) {
    NDArray sd = variational.sd(coefficients, posterior::get).toType(DataType.FLOAT64, false);
    return new Findings.Estimates(
        posterior.get(coefficients).squeeze(0),
        map -> sd.squeeze(0).square().matMul(map.square()).sqrt());
  }
}
