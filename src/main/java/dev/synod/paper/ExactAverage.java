package dev.synod.paper;

import ai.djl.ndarray.NDArray;
import dev.synod.data.Rows;
import dev.synod.infer.ConjugateRegression;
import dev.synod.infer.Meter;
import dev.synod.model.LinearPosterior;
import dev.synod.tensor.Ops;
import java.util.List;
import java.util.function.UnaryOperator;

/** Bayesian linear regression in closed form, with the noise known. */
record ExactAverage() implements Learner {
  @Override
  public List<Result> run(Stack stack) {
    LinearPosterior all = fit(stack.rows(), stack.meter()).posterior();
    return stack.score(replica -> {
      UnaryOperator<NDArray> own = array -> Ops.narrow(array, 0, replica, 1);
      LinearPosterior posterior =
          new LinearPosterior(
              own.apply(all.mean()),
              own.apply(all.factor()),
              own.apply(all.noiseScale()),
              all.degrees());
      return new Stack.Fitted(posterior);
    });
  }

  @Override
  public double cost(List<Trial> stack) {
    return 10.0 * stack.size();
  }

  static ConjugateRegression.Fit fit(Rows rows, Meter meter) {
    return new ConjugateRegression(rows, Protocol.PRIOR_SD, meter).withKnownNoise(Problem.NOISE_SD);
  }
}
