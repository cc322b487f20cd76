package dev.synod.report;

import dev.synod.Comparison;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.function.ToDoubleFunction;

/** A comparison's scores side by side. */
final class ScoreFigures {
  private static final String WHISKERS =
      " Lines reach one standard error over the test rows; a gap between two models is often surer than they suggest.";

  private ScoreFigures() {}

  static List<Figure> of(Comparison comparison) {
    List<Comparison.Entry> upward = new ArrayList<>(comparison.models());
    Collections.reverse(upward);
    double root = Math.sqrt(comparison.testRows());
    Figure nll =
        new Figure(
            dots(
                upward,
                "Negative log-likelihood of a row",
                e -> e.test().nll(),
                e -> Report.inspection(e).checks().nllSd() / root),
            "Lower is better." + WHISKERS);
    if (upward.get(0).test().rmse() != null) {
      Chart rmse =
          dots(
              upward,
              "Root mean squared error",
              e -> Objects.requireNonNull(e.test().rmse()),
              e -> 0);
      return List.of(nll, new Figure(rmse, "Lower is better. It scores the mean alone."));
    }
    ToDoubleFunction<Comparison.Entry> right = e -> Objects.requireNonNull(e.test().accuracy());
    Chart accuracy =
        dots(
            upward,
            "Accuracy",
            right,
            e -> Math.sqrt(right.applyAsDouble(e) * (1 - right.applyAsDouble(e))) / root);
    return List.of(nll, new Figure(accuracy, "Higher is better." + WHISKERS));
  }

  private static Chart dots(
      List<Comparison.Entry> models,
      String measure,
      ToDoubleFunction<Comparison.Entry> score,
      ToDoubleFunction<Comparison.Entry> error) {
    Chart chart =
        new Chart(
            measure,
            Ruler.linear(measure + ", on test rows"),
            Ruler.levels("Model", models.stream().map(Comparison.Entry::name).toList()));
    for (int i = 0; i < models.size(); i++) {
      Comparison.Entry entry = models.get(i);
      Pen pen =
          entry.name().startsWith("moe")
              ? Pen.of(0, "mixture of experts")
              : Pen.of(1, "Bayesian average");
      double value = score.applyAsDouble(entry);
      double reach = error.applyAsDouble(entry);
      chart.whisker(pen, i, value - reach, value, value + reach);
    }
    return chart;
  }
}
