package dev.synod.paper;

import dev.synod.report.Chart;
import dev.synod.report.Figure;
import dev.synod.report.Pen;
import dev.synod.report.Ruler;
import dev.synod.report.TextTable;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The paper's figures 3 and 4. */
record ClassificationExhibit(List<Result> results) implements Exhibit {
  private static final int EXAMPLE_DEGREE = 3;
  private static final String DIMENSION = "Correlated VC dimension (degrees 1 to 8)";

  @Override
  public String explanation() {
    return "Points above and below random polynomials of degrees 1 to 8. sghmc and vi average 16"
        + " draws from a logistic regression's posterior, and moe2 to moe4 are top-2 mixtures of that"
        + " many logistic regressions."
        + Exhibit.extras(results);
  }

  @Override
  public Map<String, Figure> figures() {
    Map<String, Figure> figures = new LinkedHashMap<>();
    figures.put(
        "classification-accuracy",
        new Figure(
            byDimension(Result::accuracy)
                .chart(
                    "Accuracy", Ruler.linear(DIMENSION), Ruler.linear("Share of test rows right")),
            "The paper's figure 4a. Higher is better."));
    figures.put(
        "classification-loss",
        new Figure(
            byDimension(Result::loss)
                .chart("Loss", Ruler.linear(DIMENSION), Ruler.linear("Cross-entropy on test rows")),
            "The paper's figure 4b. Lower is better."));
    figures.put("classification-data", example());
    return figures;
  }

  @Override
  public List<TextTable> tables() {
    return List.of(table("Accuracy", Result::accuracy), table("Cross-entropy", Result::loss));
  }

  private TextTable table(String caption, Function<Result, @Nullable Double> measure) {
    Curves curves = new Curves(results, Result::model, Result::degree, measure);
    return curves.table(caption, "degree").row(curves.meansFrom(2, "mean of 2 to 8"));
  }

  private Curves byDimension(Function<Result, @Nullable Double> measure) {
    return new Curves(results, Result::model, Result::vcDimension, measure);
  }

  private Figure example() {
    Problem problem = new Problem(false, EXAMPLE_DEGREE, results.get(0).seed());
    Dataset rows = problem.generate().test();
    double[] x = rows.inputs().get(0);
    Chart chart =
        new Chart("A data set of degree " + EXAMPLE_DEGREE, Ruler.linear("x1"), Ruler.linear("x2"));
    for (int label = 0; label < 2; label++) {
      chart.points(
          Pen.of(label, "class " + label),
          x,
          Chart.only(rows.inputs().get(1), rows.targets(), label));
    }
    List<Integer> order =
        IntStream.range(0, x.length).boxed().sorted(Comparator.comparingDouble(i -> x[i])).toList();
    chart.line(
        Pen.black("true boundary"),
        Chart.values(order, i -> x[i]),
        Chart.values(order, i -> rows.curve()[i]));
    return new Figure(
        chart,
        "As in the paper's figure 3: the test rows at seed %d, whose correlated VC dimension is %d."
            .formatted(problem.seed(), problem.vcDimension()));
  }
}
