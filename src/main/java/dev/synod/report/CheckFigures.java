package dev.synod.report;

import dev.synod.inspect.Checks;
import dev.synod.inspect.Inspection;
import dev.synod.inspect.Sample;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.commons.statistics.distribution.BinomialDistribution;

/** Calibration, residuals and expert load. */
record CheckFigures(Inspection inspection, Checks checks) {

  static List<Figure> of(Inspection inspection) {
    CheckFigures figures = new CheckFigures(inspection, inspection.checks());
    List<Figure> all = new ArrayList<>();
    all.add(figures.calibration());
    all.add(inspection.classes().isEmpty() ? figures.residuals() : figures.residualsByClass());
    if (inspection.checks().load().size() > 1) {
      all.add(figures.load());
    }
    return all;
  }

  private Figure calibration() {
    List<String> classes = inspection.classes();
    List<Checks.Point> points = checks.calibration();
    String predicted = "Level of the predictive quantile";
    String observed = "Share of targets at or under it";
    String reading =
        "A curve steeper than it in the middle means intervals that are too wide, and a flatter one too narrow.";
    if (!classes.isEmpty()) {
      boolean two = classes.size() == 2;
      predicted = "Predicted probability of " + (two ? classes.get(1) : "the likeliest class");
      observed = "Share of rows in that class";
      reading = "Each point is a group of rows with similar predictions.";
    }
    double[] x = Chart.values(points, Checks.Point::predicted);
    Chart chart =
        new Chart(
                "Calibration",
                Ruler.linear(predicted).between(-0.02, 1.02),
                Ruler.linear(observed).between(-0.02, 1.02))
            .band(
                Pen.grey("95% range by chance, at each point"),
                x,
                Chart.values(points, p -> byChance(p, 0.025)),
                Chart.values(points, p -> byChance(p, 0.975)))
            .line(Pen.grey("perfect").withDashes(), new double[] {0, 1}, new double[] {0, 1})
            .line(
                Pen.of(0, "this model").withMarkers(),
                x,
                Chart.values(points, Checks.Point::observed));
    return new Figure(chart, "A calibrated model follows the diagonal. " + reading);
  }

  /** A quantile of the share that a calibrated model would show. */
  private static double byChance(Checks.Point point, double probability) {
    BinomialDistribution count =
        BinomialDistribution.of(point.rows(), Math.min(1, point.predicted()));
    return (double) count.inverseCumulativeProbability(probability) / point.rows();
  }

  private Figure residuals() {
    List<Checks.Residuals> groups = checks.residuals();
    double[] x = Chart.values(groups, Checks.Residuals::at);
    Chart chart =
        new Chart(
            "Residuals",
            Ruler.linear("Predicted " + inspection.target()),
            Ruler.linear("Observed minus predicted"));
    Sample sample = inspection.sample();
    if (sample != null) {
      double[] means = Chart.values(sample.means());
      double[] residuals = Chart.values(sample.targets());
      Arrays.setAll(residuals, row -> residuals[row] - means[row]);
      chart.points(Pen.grey("a row"), means, residuals);
    }
    chart.level(Pen.grey(null), 0);
    for (int side : new int[] {-1, 1}) {
      chart.line(
          Pen.of(1, "expected spread").withDashes().withMarkers(),
          x,
          Chart.values(groups, g -> side * g.expectedRms()));
      chart.line(
          Pen.of(2, "observed spread").withMarkers(), x, Chart.values(groups, g -> side * g.rms()));
    }
    chart.line(Pen.of(0, "mean").withMarkers(), x, Chart.values(groups, Checks.Residuals::mean));
    return new Figure(
        chart,
        "For groups of rows with similar predictions. The mean should stay near zero, and the observed"
            + " spread (the root mean square) near the one that the model expects.");
  }

  private Figure residualsByClass() {
    List<Checks.Residuals> groups = checks.residuals();
    Chart chart =
        new Chart(
            "Residuals by class",
            Ruler.levels("True " + inspection.target(), inspection.classes()),
            Ruler.linear("Mean probability given to other classes"));
    chart.bars(
        Pen.of(0, null),
        1,
        Chart.values(groups, Checks.Residuals::at),
        new double[groups.size()],
        Chart.values(groups, Checks.Residuals::mean));
    return new Figure(chart, "Lower is better. A tall bar is a class that the model misses.");
  }

  private Figure load() {
    int experts = checks.load().size();
    List<String> names = IntStream.rangeClosed(1, experts).mapToObj(Integer::toString).toList();
    Chart chart =
        new Chart("Expert load", Ruler.levels("Expert", names), Ruler.linear("Mean gate weight"))
            .bars(
                Pen.of(0, null),
                1,
                Chart.counting(0, experts),
                new double[experts],
                Chart.values(checks.load()))
            .level(Pen.black("an even share").withDashes(), 1.0 / experts);
    return new Figure(
        chart, "Each expert's gate weight, averaged over the rows. One near zero is idle.");
  }
}
