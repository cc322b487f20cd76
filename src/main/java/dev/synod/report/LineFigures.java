package dev.synod.report;

import dev.synod.data.Axis;
import dev.synod.inspect.Inspection;
import dev.synod.inspect.Sample;
import dev.synod.inspect.Surface;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The fit of a model of one input, over each expert's region. */
record LineFigures(Inspection inspection, Surface surface) {
  private static final double REGION_STRENGTH = 0.16;
  private static final int NARROWEST_LABELLED = 30; // one in so many cells

  Figure figure() {
    String regions =
        isMixture() ? " The background shows which expert has the most gate weight." : "";
    return inspection.classes().isEmpty()
        ? new Figure(
            mean(),
            "The predictive mean, and the central 90% of the predictive distribution."
                + (surface.expertMeans().isEmpty()
                    ? ""
                    : " An expert's own mean is drawn where its weight is over a tenth.")
                + regions)
        : new Figure(probabilities(), probabilitiesCaption() + regions);
  }

  private Chart mean() {
    double[] x = grid();
    double[] lower = Chart.values(surface.curves().get(0));
    double[] upper = Chart.values(surface.curves().get(1));
    Sample sample = inspection.sample();
    List<Double> targets =
        sample == null
            ? List.of()
            : IntStream.range(0, sample.targets().size())
                .filter(row -> !sample.inputs().get(0).get(row).isNaN())
                .mapToObj(sample.targets()::get)
                .toList();
    DoubleSummaryStatistics heights =
        Stream.of(surface.curves().get(0), surface.curves().get(1), surface.prediction(), targets)
            .flatMap(List::stream)
            .collect(Collectors.summarizingDouble(height -> height));
    Chart chart = over(inspection.target(), heights.getMin(), heights.getMax());
    if (input().isNumber()) {
      chart.band(Pen.black("90% band"), x, lower, upper);
    } else {
      chart.bars(Pen.black("90% band"), 0.2, x, lower, upper);
    }
    if (sample != null) {
      chart.points(
          surface.expertMeans().isEmpty() ? Pen.of(5, "a row") : Pen.grey("a row"),
          Ruler.scatter(input(), sample.inputs().get(0)),
          Chart.values(sample.targets()));
    }
    for (int i = 0; i < surface.expertMeans().size(); i++) {
      draw(chart, Pen.of(i, "expert " + (i + 1)), surface.expertMeans().get(i));
    }
    return draw(chart, Pen.black("mean"), surface.prediction());
  }

  private Chart probabilities() {
    Chart chart = over("Probability", 0, 1);
    List<Integer> shown =
        IntStream.range(0, inspection.classes().size())
            .boxed()
            .sorted(Comparator.comparingDouble(c -> -Collections.max(surface.curves().get(c))))
            .limit(Pen.DISTINCT)
            .sorted()
            .toList();
    Sample sample = inspection.sample();
    for (int i = 0; i < shown.size(); i++) {
      Pen pen = Pen.of(i, inspection.classes().get(shown.get(i)));
      draw(chart, pen, surface.curves().get(shown.get(i)));
      if (sample != null) {
        observedShares(chart, pen.named(null), sample, shown.get(i));
      }
    }
    return chart;
  }

  private String probabilitiesCaption() {
    return (inspection.classes().size() > Pen.DISTINCT
            ? "The probabilities of the " + Pen.DISTINCT + " classes that rise highest."
            : "The probability of each class.")
        + (inspection.sample() == null ? "" : " Markers are their shares among groups of rows.");
  }

  /** For each level, or for each tenth of the rows in order. */
  private void observedShares(Chart chart, Pen pen, Sample sample, int label) {
    List<Double> at = sample.inputs().get(0);
    List<Double> sorted = at.stream().filter(position -> !position.isNaN()).sorted().toList();
    List<List<Integer>> groups =
        List.copyOf(
            IntStream.range(0, at.size())
                .filter(row -> !at.get(row).isNaN())
                .boxed()
                .collect(
                    Collectors.groupingBy(row ->
                        sorted.indexOf(at.get(row))
                            * (input().isNumber() ? 10 : sorted.size())
                            / sorted.size()))
                .values());
    chart.points(
        pen,
        Chart.values(groups, rows -> rows.stream().collect(Collectors.averagingDouble(at::get))),
        Chart.values(
            groups,
            rows ->
                rows.stream()
                    .collect(
                        Collectors.averagingInt(
                            row -> sample.targets().get(row) == label ? 1 : 0))));
  }

  /** A curve, or a level line across each level. */
  private Chart draw(Chart chart, Pen pen, List<Double> values) {
    if (input().isNumber()) {
      return chart.line(pen, grid(), Chart.values(values));
    }
    return chart.line(
        pen,
        Arrays.stream(grid())
            .flatMap(at -> DoubleStream.of(at - 0.35, at + 0.35, Double.NaN))
            .toArray(),
        values.stream()
            .flatMapToDouble(value -> DoubleStream.of(value, value, Double.NaN))
            .toArray());
  }

  /** A chart with the experts' regions behind it, and room for their names at the top. */
  private Chart over(String label, double least, double most) {
    double span = most - least;
    Chart chart =
        new Chart(
            inspection.target() + " by " + input().column(),
            Ruler.of(input()),
            Ruler.linear(label)
                .between(least - 0.04 * span, most + (isMixture() ? 0.12 : 0.04) * span));
    double[] x = grid();
    double half = (x[1] - x[0]) / 2;
    List<Double> experts = surface.expert();
    for (int start = 0, end = 1; isMixture() && end <= x.length; end++) {
      if (end == x.length || !experts.get(end).equals(experts.get(start))) {
        int expert = experts.get(start).intValue();
        chart.stripe(
            Pen.of(expert, null).tint(REGION_STRENGTH), x[start] - half, x[end - 1] + half);
        if ((end - start) * NARROWEST_LABELLED >= x.length) {
          String name = ((end - start) * 7 >= x.length ? "expert " : "") + (expert + 1);
          chart.text(name, (x[start] + x[end - 1]) / 2, most + 0.07 * span);
        }
        start = end;
      }
    }
    return chart;
  }

  private boolean isMixture() {
    return inspection.checks().load().size() > 1;
  }

  private Axis input() {
    return surface.inputs().get(0);
  }

  private double[] grid() {
    return Chart.values(surface.grid().get(0));
  }
}
