package dev.synod.paper;

import dev.synod.report.Figure;
import dev.synod.report.Ruler;
import dev.synod.report.TextTable;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The paper's figure 1. */
record RegressionExhibit(List<Result> results) implements Exhibit {
  private static final String MEAN = "Error of the predictive mean";
  private static final String DRAW = "Error of one draw";
  private static final String RISK = "Frequentist risk";

  @Override
  public String explanation() {
    return "Polynomials of degrees 1 to 5, with noise of sd 0.1. blr is exact Bayesian linear"
        + " regression, and moe2 to moe4 are top-2 mixtures of that many lines. Lower is better."
        + Exhibit.extras(results);
  }

  @Override
  public Map<String, Figure> figures() {
    Map<String, Figure> figures = new LinkedHashMap<>();
    figures.put(
        "regression-draw",
        figure(
            DRAW,
            Result::sampledMse,
            "The paper's figure 1a. A perfect model scores 0.02, twice the noise's variance."));
    figures.put(
        "regression-risk",
        figure(
            RISK,
            Result::risk,
            "The paper's figure 1b: the error of the mean, with each test row weighted by the true"
                + " density of its target. A perfect model scores 0.005."));
    figures.put("regression-mean", figure(MEAN, Result::mse, "A perfect model scores 0.01."));
    return figures;
  }

  @Override
  public List<TextTable> tables() {
    return List.of(
        curves(Result::sampledMse).table(DRAW, "degree"),
        curves(Result::risk).table(RISK, "degree"),
        curves(Result::mse).table(MEAN, "degree"));
  }

  private Figure figure(String title, Function<Result, @Nullable Double> measure, String caption) {
    return new Figure(
        curves(measure)
            .chart(
                title,
                Ruler.linear("Degree of the polynomial"),
                Ruler.log(
                    title.equals(RISK) ? "Weighted squared error" : "Squared error on test rows")),
        caption);
  }

  private Curves curves(Function<Result, @Nullable Double> measure) {
    return new Curves(results, Result::model, Result::degree, measure);
  }
}
