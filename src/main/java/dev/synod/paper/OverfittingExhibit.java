package dev.synod.paper;

import dev.synod.report.Chart;
import dev.synod.report.Figure;
import dev.synod.report.Pen;
import dev.synod.report.Ruler;
import dev.synod.report.TextTable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Training and test loss as capacity grows and rows fall. */
record OverfittingExhibit(List<Result> results) implements Exhibit {
  private static final List<Experiment> TASKS =
      List.of(Experiment.REGRESSION, Experiment.CLASSIFICATION);
  private static final List<Kind> KINDS =
      List.of(
          new Kind("moe", "Top-2 mixtures", "Experts", 256),
          new Kind("dense", "Dense mixtures", "Experts", 256),
          new Kind(
              Protocol.BAYESIAN_MIXTURE,
              "Bayesian mixtures",
              "Experts",
              Collections.max(Protocol.BAYESIAN_EXPERTS)),
          new Kind("vi", "Linear averages", "Posterior draws", 256));

  /** Models that differ only in their number of members, with which a mixture's name ends. */
  private record Kind(String name, String title, String members, int most) {
    boolean has(Result result) {
      return result.model().equals(name) || result.model().equals(name + result.members());
    }
  }

  @Override
  public String explanation() {
    return "Both tasks at degree 5. moe2 to moe256 are the paper's top-2 mixtures, and dense2 to dense256"
        + " have a softmax gate, which trains every expert. Each takes 3,750 steps with no prior and no"
        + " early stop. bayes2 to bayes32 average over a dense mixture's gate and experts."
        + " vi averages draws from a linear model's posterior."
        + Exhibit.extras(results)
        + " Solid lines are test loss, and dashed lines training loss: overfitting is the gap.";
  }

  @Override
  public Map<String, Figure> figures() {
    Map<String, Figure> figures = new LinkedHashMap<>();
    for (Experiment task : TASKS) {
      Chart chart =
          chart(
              "Every kind of model",
              task,
              largest(task),
              Result::model,
              Result::rows,
              "Training rows",
              Curves::penOf);
      figures.put(
          "overfitting-" + task + "-rows",
          new Figure(chart, "The largest of each kind, so vi has 256 draws."));
    }
    for (Kind kind : KINDS) {
      for (Experiment task : TASKS) {
        figures.put(
            "overfitting-" + task + "-" + kind.name,
            new Figure(byMembers(task, kind), "A colour for each number of training rows."));
      }
    }
    return figures;
  }

  @Override
  public List<TextTable> tables() {
    List<TextTable> tables = new ArrayList<>();
    for (Experiment task : TASKS) {
      tables.add(
          new Curves(largest(task), Result::model, Result::rows, Result::loss)
              .table("Test loss: " + task, "rows"));
      tables.add(
          new Curves(largest(task), Result::model, Result::rows, Result::trainLoss)
              .table("Training loss: " + task, "rows"));
      for (Kind kind : KINDS.subList(0, 3)) {
        tables.add(
            new Curves(
                    of(task, kind::has), OverfittingExhibit::rowsOf, Result::members, Result::loss)
                .table(kind.title + ", test loss: " + task, "experts"));
      }
      tables.add(
          new Curves(
                  of(task, r -> r.used() != null && isLargest(r)),
                  Result::model,
                  Result::rows,
                  Result::used)
              .table("Experts that lead on some row: " + task, "rows", 0));
    }
    return tables;
  }

  private Chart byMembers(Experiment task, Kind kind) {
    List<Result> shown = of(task, kind::has);
    List<String> names = shown.stream().map(OverfittingExhibit::rowsOf).distinct().toList();
    return chart(
        kind.title,
        task,
        shown,
        OverfittingExhibit::rowsOf,
        Result::members,
        kind.members,
        name -> Pen.of(names.indexOf(name), name).withMarkers());
  }

  private Chart chart(
      String title,
      Experiment task,
      List<Result> shown,
      Function<Result, String> series,
      Function<Result, @Nullable Integer> x,
      String xName,
      Function<String, Pen> pens) {
    // So that a task's charts have much the same range, and a flat curve looks flat.
    Curves scale = new Curves(largest(task), Result::model, Result::rows, Result::loss);
    Curves test = new Curves(shown, series, x, Result::loss);
    Chart chart =
        new Chart(
            title + ": " + task,
            Ruler.log(xName).ticksAt(test.xs()),
            Ruler.log(task == Experiment.REGRESSION ? "Squared error" : "Cross-entropy")
                .including(scale.medians()));
    test.drawBands(chart, pens);
    new Curves(shown, series, x, Result::trainLoss)
        .drawMedians(chart, name -> pens.apply(name).named(null).withDashes());
    test.drawMedians(chart, pens);
    return chart.line(Pen.grey("dashed: training loss").withDashes(), new double[0], new double[0]);
  }

  private List<Result> largest(Experiment task) {
    return of(task, OverfittingExhibit::isLargest);
  }

  private static boolean isLargest(Result result) {
    return KINDS.stream()
        .noneMatch(kind -> kind.has(result) && !Objects.equals(result.members(), kind.most));
  }

  private List<Result> of(Experiment task, Predicate<Result> wanted) {
    return results.stream().filter(r -> r.task() == task).filter(wanted).toList();
  }

  private static String rowsOf(Result result) {
    return TextTable.grouped(result.rows()) + " rows";
  }
}
