package dev.synod.report;

import dev.synod.inspect.Inspection;
import dev.synod.inspect.Sample;
import dev.synod.inspect.Surface;
import java.awt.Color;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntFunction;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/** The fit of a model of two inputs: its mean or its decision boundary, and its gate's regions. */
record MapFigures(Inspection inspection, Surface surface) {
  private static final double REGION_STRENGTH = 0.45;
  private static final int SMALLEST_LABELLED = 300; // one in so many cells
  private static final int MOST_IN_LEGEND = 30; // colours repeat sooner, but not with one shape
  // Even steps of lightness, which keep their order under colour blindness.
  private static final int[] SHADES = {
    0xFFF7D6, 0xE3EBB4, 0xB5D8A8, 0x7FC0AC, 0x4FA3B3, 0x3381B0, 0x2B5C9E, 0x233876
  };

  List<Figure> figures() {
    Figure fit = inspection.classes().isEmpty() ? mean() : decisions();
    return inspection.checks().load().size() > 1 ? List.of(fit, regions()) : List.of(fit);
  }

  private Figure mean() {
    List<Double> means = surface.prediction();
    double least = Collections.min(means);
    double step = (Collections.max(means) - least) / SHADES.length;
    ToIntFunction<Double> shade =
        value -> (int) Math.max(0, Math.min(SHADES.length - 1, (value - least) / step));
    Chart chart =
        map(
            "Predicted " + inspection.target(),
            cell -> new Color(SHADES[shade.applyAsInt(means.get(cell))]));
    Sample sample = inspection.sample();
    for (int i = 0; i < SHADES.length; i++) {
      Pen pen = Pen.colored(new Color(SHADES[i]), "from " + Ruler.rounded(least + i * step, step));
      chart.key(pen, 1);
      if (sample != null) {
        double[] shades = Chart.values(sample.targets(), shade::applyAsInt);
        chart.ringedPoints(pen, position(sample, 0), Chart.only(position(sample, 1), shades, i));
      }
    }
    return new Figure(
        chart,
        "The predictive mean. Where there were no training rows, it is an extrapolation."
            + (sample == null ? "" : " Each point is a row, in the colour of its own target."));
  }

  private Figure decisions() {
    List<String> classes = inspection.classes();
    List<Double> likeliest = surface.prediction();
    List<Double> confidence = surface.curves().get(0);
    Chart chart =
        map(
            "Decision boundary for " + inspection.target(),
            cell ->
                Pen.of(likeliest.get(cell).intValue(), null)
                    .tint(REGION_STRENGTH * Math.max(0.3, Math.pow(confidence.get(cell), 2))));
    Sample sample = inspection.sample();
    boolean inLegend = classes.size() <= MOST_IN_LEGEND;
    for (int c = 0; c < classes.size(); c++) {
      Pen pen = Pen.of(c, inLegend ? classes.get(c) : null);
      if (sample == null) {
        chart.key(pen, REGION_STRENGTH);
      } else {
        chart.ringedPoints(
            pen,
            position(sample, 0),
            Chart.only(position(sample, 1), Chart.values(sample.targets()), c));
      }
    }
    outline(chart, likeliest, Pen.black("boundary"));
    if (classes.size() > Pen.DISTINCT) {
      label(chart, likeliest, classes::get);
    }
    return new Figure(
        chart, "The likeliest class. Its colour is paler where the model is less sure.");
  }

  private Figure regions() {
    List<Double> experts = surface.expert();
    Chart chart =
        withRows(
            map(
                "Gate regions",
                cell -> Pen.of(experts.get(cell).intValue(), null).tint(REGION_STRENGTH)));
    outline(chart, experts, Pen.black(null).withWidth(0.8f));
    label(chart, experts, expert -> Integer.toString(expert + 1));
    return new Figure(chart, "The expert with the most gate weight, by its number.");
  }

  private Chart map(String title, IntFunction<Color> colors) {
    return new Chart(title, ruler(0), ruler(1)).cells(grid(0), grid(1), colors);
  }

  private Chart withRows(Chart chart) {
    Sample sample = inspection.sample();
    return sample == null
        ? chart
        : chart.points(Pen.of(6, "a row"), position(sample, 0), position(sample, 1));
  }

  /** Draws the edge between each two neighbouring cells that differ. */
  private void outline(Chart chart, List<Double> cells, Pen pen) {
    double[] x = grid(0);
    double[] y = grid(1);
    double dx = (x[1] - x[0]) / 2;
    double dy = (y[1] - y[0]) / 2;
    DoubleStream.Builder xs = DoubleStream.builder();
    DoubleStream.Builder ys = DoubleStream.builder();
    for (int cell = 0; cell < cells.size(); cell++) {
      double left = x[cell % x.length] - dx;
      double bottom = y[cell / x.length] - dy;
      if (cell % x.length > 0 && !cells.get(cell).equals(cells.get(cell - 1))) {
        xs.add(left).add(left).add(Double.NaN);
        ys.add(bottom).add(bottom + 2 * dy).add(Double.NaN);
      }
      if (cell >= x.length && !cells.get(cell).equals(cells.get(cell - x.length))) {
        xs.add(left).add(left + 2 * dx).add(Double.NaN);
        ys.add(bottom).add(bottom).add(Double.NaN);
      }
    }
    chart.line(pen, xs.build().toArray(), ys.build().toArray());
  }

  /** Names each region that is not tiny, in the cell of it that is nearest its centre. */
  private void label(Chart chart, List<Double> cells, IntFunction<String> names) {
    double[] x = grid(0);
    double[] y = grid(1);
    Map<Double, List<Integer>> regions =
        IntStream.range(0, cells.size())
            .boxed()
            .collect(Collectors.groupingBy(cells::get, TreeMap::new, Collectors.toList()));
    regions.values().removeIf(region -> region.size() * SMALLEST_LABELLED < cells.size());
    regions.forEach((value, region) -> {
      double column = region.stream().collect(Collectors.averagingInt(cell -> cell % x.length));
      double row = region.stream().collect(Collectors.averagingInt(cell -> cell / x.length));
      int centre =
          Collections.min(
              region,
              Comparator.comparingDouble(cell ->
                  Math.hypot(cell % x.length - column, Math.floorDiv(cell, x.length) - row)));
      chart.text(names.apply(value.intValue()), x[centre % x.length], y[centre / x.length]);
    });
  }

  private Ruler ruler(int input) {
    return Ruler.of(surface.inputs().get(input));
  }

  private double[] grid(int input) {
    return Chart.values(surface.grid().get(input));
  }

  private double[] position(Sample sample, int input) {
    return Ruler.scatter(surface.inputs().get(input), sample.inputs().get(input));
  }
}
