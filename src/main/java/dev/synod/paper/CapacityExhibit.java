package dev.synod.paper;

import dev.synod.report.Chart;
import dev.synod.report.Figure;
import dev.synod.report.Pen;
import dev.synod.report.Ruler;
import dev.synod.report.TextTable;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** The paper's figure 2, and the counts behind proposition 4.3. */
record CapacityExhibit(List<Shattering> shatterings) implements Exhibit {
  @Override
  public String explanation() {
    return "A kind of classifier shatters some points if it realises every way of labelling them."
        + " Proposition 4.3 says that a top-expert mixture of n experts, each of VC dimension m,"
        + " shatters n times m points on the line. The proof's mixture is built for every labelling,"
        + " and its answers are counted. Nothing here is random.";
  }

  @Override
  public Map<String, Figure> figures() {
    Map<String, Figure> figures = new LinkedHashMap<>();
    Chart three =
        plane(0, 0, 0, 1)
            .line(
                Pen.black("a separating line"), new double[] {-0.3, 1.3}, new double[] {0.3, 0.7});
    figures.put(
        "capacity-three", new Figure(three, "As in the paper's figure 2a. This is one of them."));
    figures.put(
        "capacity-four",
        new Figure(
            plane(1, 0, 1, 0, 1),
            "As in the paper's figure 2b. No line separates this labelling."));
    figures.put(
        "capacity-mixtures",
        new Figure(
            mixtures(), "Each marker is a set of points whose every labelling was realised."));
    return figures;
  }

  @Override
  public List<TextTable> tables() {
    TextTable table =
        TextTable.headed("Labellings realised", "llrrrrrl")
            .row("model", "points on a", "n", "m", "points", "labellings", "realised", "shattered");
    for (Shattering s : shatterings) {
      table.row(
          s.model(),
          s.layout(),
          s.experts(),
          s.expertDimension(),
          s.points(),
          s.labellings(),
          s.realised(),
          s.shatters() ? "yes" : "no");
    }
    return List.of(table);
  }

  private Chart plane(int index, double... labels) {
    Capacity.Layout layout = Capacity.LAYOUTS.get(index);
    Shattering found =
        shatterings.stream().filter(s -> s.layout().equals(layout.name())).findAny().orElseThrow();
    Chart chart =
        new Chart(
            "Lines realise %d of the %d labellings of %d points"
                .formatted(found.realised(), found.labellings(), found.points()),
            Ruler.linear("x1").between(-0.3, 1.3),
            Ruler.linear("x2").between(-0.3, 1.3));
    double[] x = Chart.values(layout.x());
    double[] y = Chart.values(layout.y());
    for (int label = 0; label < 2; label++) {
      chart.points(Pen.of(label, "class " + label), x, Chart.only(y, labels, label));
    }
    return chart;
  }

  private Chart mixtures() {
    Chart chart =
        new Chart(
            "Points shattered by a top-expert mixture",
            Ruler.linear("Experts, n").wholeTicks(),
            Ruler.linear("Points on the line").wholeTicks());
    shatterings.stream()
        .filter(s -> s.layout().equals("line") && s.shatters())
        .collect(
            Collectors.groupingBy(Shattering::expertDimension, TreeMap::new, Collectors.toList()))
        .forEach((dimension, found) ->
            chart.line(
                Pen.of(dimension - 2, "m = " + dimension).withMarkers(),
                Chart.values(found, Shattering::experts),
                Chart.values(found, Shattering::points)));
    return chart;
  }
}
