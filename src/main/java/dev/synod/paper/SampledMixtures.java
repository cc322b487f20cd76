package dev.synod.paper;

import dev.synod.data.Rows;
import dev.synod.infer.Sampler;
import dev.synod.model.Average;
import dev.synod.nn.Weights;
import dev.synod.tensor.Ops;
import java.util.List;

/**
 * The paper's closing proposal: a mixture is fitted as before, and SGHMC then averages its gate and
 * experts.
 */
record SampledMixtures(LinearMixtures modes, double temperature) implements Learner {
  private static final int DRAWS = 32;
  private static final Sampler.Length LENGTH = new Sampler.Length(600, 1_280, DRAWS);
  private static final double PRIOR_SD = 10; // wide enough for a sharp gate

  @Override
  public List<Result> run(Stack stack) {
    Rows rows = stack.rows();
    Average start = modes.train(stack, rows);
    Weights draws =
        new SampledAverage(temperature)
            .sample(
                stack,
                rows,
                start.mixture(),
                start.weights(),
                LENGTH,
                Sampler.Metric.DIAGONAL,
                PRIOR_SD);
    return stack.score(replica ->
        new Stack.Fitted(
            new Average(
                start.mixture(),
                draws.map(all -> Ops.narrow(all, 0, (long) replica * DRAWS, DRAWS)))));
  }

  @Override
  public double cost(List<Trial> stack) {
    return 2 * modes.cost(stack);
  }
}
