package dev.synod.paper;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.DataType;
import dev.synod.data.Rows;
import dev.synod.infer.ConjugateRegression;
import dev.synod.model.Average;
import dev.synod.model.Predictive;
import dev.synod.tensor.Noise;
import dev.synod.tensor.Ops;
import java.util.List;
import java.util.function.Function;

/**
 * A Bayesian average over {@link PolynomialBases}, which are the replicas of one trial's stack.
 * Each counts in proportion to its evidence: exact for a regression, and the ELBO for classes.
 */
record BasisAverage() implements Learner {
  static final int STEPS = 2_000;

  private static final int BATCH = 256;
  private static final int DRAWS = 16;

  /** The bases' posteriors, pooled with equal weights, and their log evidence. */
  private record Fit(Function<NDArray, Predictive> pooled, int drawsEach, NDArray logEvidence) {}

  @Override
  public List<Result> run(Stack stack) {
    Trial trial = stack.first();
    Dataset training = stack.data(trial).first(trial.rows());
    PolynomialBases bases = new PolynomialBases(training, stack.manager());
    Rows rows = bases.rows(training);
    Fit fit = trial.problem().isRegression() ? exact(stack, rows) : variational(stack, rows);
    NDArray logShares = Ops.shift(fit.logEvidence.logSoftmax(0), -Math.log(fit.drawsEach));
    NDArray logWeights = Ops.repeatEach(logShares, fit.drawsEach).reshape(-1, 1, 1);
    Function<NDArray, Predictive> model =
        x -> new Predictive(logWeights, fit.pooled.apply(x).members());
    long valuesPerRow = logWeights.size() * rows.terms().size(1);
    return List.of(
        trial.score(
            stack.data(trial),
            null,
            data -> {
              Rows each = bases.rows(data);
              Rows scored = new Rows(each.terms(), Ops.narrow(each.targets(), 0, 0, 1));
              return Scores.of(trial.problem(), data, scored, valuesPerRow, model);
            }));
  }

  @Override
  public double cost(List<Trial> stack) {
    return stack.get(0).problem().isRegression() ? 100 : 2 * STEPS;
  }

  @Override
  public boolean stacks() {
    return false;
  }

  private static Fit exact(Stack stack, Rows rows) {
    ConjugateRegression.Fit fit = ExactAverage.fit(rows, stack.meter());
    return new Fit(fit.posterior()::predict, 1, fit.logEvidence());
  }

  private static Fit variational(Stack stack, Rows rows) {
    VariationalAverage.Fit fit =
        new VariationalAverage(Math.min(BATCH, rows.count()), 1).fit(stack, rows, DRAWS);
    Average all = new Average(fit.draws().model(), fit.draws().weights());
    NDArray logLikelihoods =
        rows.sumOfChunks(
            all.valuesPerRow() * rows.terms().size(1),
            chunk ->
                Ops.sum(
                    all.mixture()
                        .logLikelihood(all.weights().store(Noise.ENGINE), chunk.repeatEach(DRAWS)),
                    1));
    NDArray elbo = Ops.mean(logLikelihoods.reshape(-1, DRAWS), 1).sub(fit.divergence());
    return new Fit(
        x -> all.predict(Ops.repeatEach(x, DRAWS)), DRAWS, elbo.toType(DataType.FLOAT64, false));
  }
}
