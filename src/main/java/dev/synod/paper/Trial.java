package dev.synod.paper;

import dev.synod.infer.DivergedException;
import dev.synod.tensor.Scope;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One model to fit to one problem.
 *
 * @param members its experts, posterior draws or bases; 0 if it has none to count
 * @param rows how many of the problem's rows it learns from
 * @param steps of gradient training
 */
record Trial(
    Experiment experiment, Problem problem, String model, int members, int rows, long steps) {
  Trial withMembers(int count) {
    return new Trial(experiment, problem, model, count, rows, steps);
  }

  /** Scores the fitted model on the rows that this trial's experiment reports. */
  Result score(Dataset data, @Nullable Integer used, Function<Dataset, Scores> fitted) {
    boolean overfitting = experiment == Experiment.OVERFITTING;
    Scores test = Scope.call(() -> fitted.apply(data.test()));
    if (!Double.isFinite(test.loss())) {
      throw new DivergedException(
          "%s diverged at degree %d, seed %d".formatted(model, problem.degree(), problem.seed()));
    }
    Scores.OfNumbers numbers = test instanceof Scores.OfNumbers scores ? scores : null;
    Experiment task = problem.isRegression() ? Experiment.REGRESSION : Experiment.CLASSIFICATION;
    return new Result(
        experiment,
        overfitting ? task : null,
        problem.degree(),
        problem.isRegression() ? null : problem.vcDimension(),
        model,
        members == 0 ? null : members,
        used,
        rows,
        problem.seed(),
        numbers == null ? null : numbers.loss(),
        numbers == null ? null : numbers.sampledMse(),
        numbers == null ? null : numbers.risk(),
        test instanceof Scores.OfClasses classes ? classes.accuracy() : null,
        numbers == null || overfitting ? test.loss() : null,
        overfitting ? Scope.call(() -> fitted.apply(data.first(rows))).loss() : null);
  }
}
