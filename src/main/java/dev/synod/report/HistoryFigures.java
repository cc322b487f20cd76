package dev.synod.report;

import dev.synod.inspect.History;
import dev.synod.inspect.Inspection;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** Learning curves and sampler traces. */
final class HistoryFigures {
  private HistoryFigures() {}

  static List<Figure> of(Inspection inspection) {
    List<History.Curve> curves =
        inspection.history().learning().stream().filter(curve -> !curve.steps().isEmpty()).toList();
    List<Figure> figures = new ArrayList<>();
    curves.stream().filter(History.Curve::chosen).forEach(curve -> figures.add(learning(curve)));
    if (curves.size() > 1) {
      figures.add(candidates(curves));
    }
    inspection.history().traces().forEach(trace -> figures.add(trace(trace)));
    return figures;
  }

  private static Figure learning(History.Curve curve) {
    Chart chart =
        new Chart(
            "Learning curve", Ruler.linear("Steps").wholeTicks(), Ruler.linear("Loss of a row"));
    draw(chart, Pen.of(0, "training rows"), curve, curve.training());
    String caption =
        "The training loss is a mixture's NLL with any gate noise and balancing loss, or under EM with its prior, a variational fit's negative bound, and for Gaussian processes the score after each round.";
    if (curve.validation().isEmpty()) {
      return new Figure(
          chart, caption + " One that is still falling at the end wants more epochs.");
    }
    draw(chart, Pen.of(1, "validation rows"), curve, curve.validation());
    return new Figure(
        chart, caption + " The model goes on from the weights at the lowest validation loss.");
  }

  private static Figure candidates(List<History.Curve> curves) {
    boolean validated = curves.stream().noneMatch(curve -> curve.validation().isEmpty());
    Function<History.Curve, List<Double>> losses =
        validated ? History.Curve::validation : History.Curve::training;
    Chart chart =
        new Chart(
            "Candidate expert counts",
            Ruler.linear("Steps").wholeTicks(),
            Ruler.linear(validated ? "NLL of a validation row" : "Training loss of a row"));
    for (int i = 0; i < curves.size(); i++) {
      History.Curve curve = curves.get(i);
      Pen pen =
          curve.chosen()
              ? Pen.black(curve.experts() + " (chosen)")
              : Pen.of(i, Integer.toString(curve.experts()));
      draw(chart, pen, curve, losses.apply(curve));
    }
    return new Figure(
        chart, "The best start for each count. A curve ends where its start stopped improving.");
  }

  private static void draw(Chart chart, Pen pen, History.Curve curve, List<Double> losses) {
    chart.line(
        losses.size() < 10 ? pen.withMarkers() : pen,
        Chart.values(curve.steps()),
        Chart.values(losses));
  }

  private static Figure trace(History.Trace trace) {
    Chart chart =
        new Chart(
            "Trace: " + trace.quantity(),
            Ruler.linear("Evenly spaced draws after burn-in").wholeTicks(),
            Ruler.linear("Value"));
    for (int i = 0; i < trace.chains().size(); i++) {
      List<Double> chain = trace.chains().get(i);
      chart.line(
          Pen.of(i, "chain " + (i + 1)).withWidth(0.8f),
          Chart.counting(1, chain.size()),
          Chart.values(chain));
    }
    return new Figure(
        chart, "The " + trace.quantity() + ". Chains that have mixed overlap, and do not drift.");
  }
}
