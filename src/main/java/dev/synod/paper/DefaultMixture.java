package dev.synod.paper;

import dev.synod.FittedModel;
import dev.synod.Predictions;
import dev.synod.Spec;
import dev.synod.Synod;
import dev.synod.tensor.Torch;
import java.util.List;
import java.util.stream.IntStream;

/** What {@code synod fit} does with no model options. It holds out validation rows of its own. */
record DefaultMixture(Synod synod) implements Learner {
  @Override
  public List<Result> run(Stack stack) {
    Trial trial = stack.first();
    Dataset data = stack.data(trial);
    Synod here = synod.withThreads(Torch.threads()).withListener(stack::notice);
    Spec spec = Spec.mixture().seed(trial.problem().seed());
    try (FittedModel model = here.fit(data.first(trial.rows()).table(), Dataset.TARGET, spec)) {
      return List.of(
          trial
              .withMembers(model.summary().experts())
              .score(data, null, rows -> score(model, rows)));
    }
  }

  @Override
  public double cost(List<Trial> stack) {
    return 5_000;
  }

  @Override
  public boolean stacks() {
    return false;
  }

  private static Scores score(FittedModel model, Dataset rows) {
    Predictions predictions = model.predict(rows.table());
    if (model.classes().isEmpty()) {
      return Scores.ofNumbers(rows, predictions.mean(), predictions.sd());
    }
    double[][] probabilities = predictions.probabilities();
    return Scores.ofClasses(
        IntStream.range(0, rows.rows())
            .mapToDouble(row -> Math.log(probabilities[row][(int) rows.targets()[row]]))
            .toArray());
  }
}
