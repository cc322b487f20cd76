package dev.synod.paper;

import dev.synod.data.Rows;
import dev.synod.model.Average;
import dev.synod.model.Mixture;
import dev.synod.nn.SoleGate;
import dev.synod.nn.StackedExperts;
import dev.synod.nn.Weights;
import dev.synod.tensor.Ops;
import java.util.List;

/** Posterior draws for a stack of linear models: {@code each} for the first, then for the next. */
record Draws(Mixture model, Weights weights, int each) {
  /** A stack of linear models for the replicas of {@code rows}. */
  static Mixture linear(Problem problem, Rows rows) {
    int replicas = Math.toIntExact(rows.terms().size(0));
    int terms = Math.toIntExact(rows.terms().size(1));
    return new Mixture(
        new SoleGate(),
        new StackedExperts(replicas, 1, terms, List.of(), 1),
        problem.family(),
        false);
  }

  /** Scores each trial by the average of as many of its draws as it has members. */
  List<Result> score(Stack stack) {
    return stack.score(replica -> {
      int count = stack.trials().get(replica).members();
      Average average =
          new Average(model, weights.map(all -> Ops.narrow(all, 0, (long) replica * each, count)));
      return new Stack.Fitted(average);
    });
  }
}
