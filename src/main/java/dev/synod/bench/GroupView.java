package dev.synod.bench;

import static dev.synod.report.TextTable.fixed;
import static dev.synod.report.TextTable.grouped;

import dev.synod.report.Chart;
import dev.synod.report.Figure;
import dev.synod.report.Pen;
import dev.synod.report.Ruler;
import dev.synod.report.TextTable;
import dev.synod.tensor.Memory;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One group's measurements, on each device, as a table and as charts. */
record GroupView(List<Measurement> measurements) {
  private static final List<String> COLUMNS =
      List.of("ms", "spread", "rows/s", "ratio", "loss", "unused");

  String title() {
    return measurements.get(0).suite() + ": " + measurements.get(0).group();
  }

  TextTable table() {
    List<String> devices = distinct(Measurement::device);
    String peaks =
        devices.stream()
            .map(device -> on(device).get(0))
            .filter(first -> first.peakBytes() != null)
            .map(first ->
                "; peak "
                    + Memory.describe((double) Objects.requireNonNull(first.peakBytes()))
                    + " on "
                    + first.device())
            .collect(Collectors.joining());
    TextTable table =
        TextTable.headed(title() + peaks, "l" + "r".repeat(COLUMNS.size() * devices.size()));
    table.row(
        row(
            "case",
            devices.stream()
                .flatMap(device ->
                    COLUMNS.stream()
                        .map(column -> devices.size() == 1 ? column : device + " " + column))));
    for (String name : distinct(Measurement::name)) {
      table.row(
          row(
              name,
              measurements.stream()
                  .filter(each -> each.name().equals(name))
                  .flatMap(GroupView::cells)));
    }
    return table;
  }

  List<Figure> figures() {
    List<Measurement> sized = measurements.stream().filter(each -> each.size() != null).toList();
    if (sized.isEmpty()) {
      return List.of(
          new Figure(
              times(), "The median time of a run. A line is as long as the interquartile range."));
    }
    Figure time =
        new Figure(
            bySize("Time", Ruler.log("Milliseconds"), Measurement::millis),
            "The median time of a run.");
    return sized.get(0).loss() == null
        ? List.of(time)
        : List.of(
            new Figure(
                bySize(
                    "Held-out loss",
                    Ruler.log("Squared error"),
                    each -> Objects.requireNonNull(each.loss())),
                "Lower is better."),
            time);
  }

  private Chart times() {
    List<String> upward = new ArrayList<>(distinct(Measurement::name));
    Collections.reverse(upward);
    List<String> devices = distinct(Measurement::device);
    Chart chart = new Chart(title(), Ruler.log("Milliseconds"), Ruler.levels("Case", upward, 40));
    for (Measurement each : measurements) {
      double reach = each.spreadMillis() / 2;
      Pen pen = Pen.of(devices.indexOf(each.device()), each.device());
      chart.whisker(
          pen,
          upward.indexOf(each.name()),
          each.millis() - reach,
          each.millis(),
          each.millis() + reach);
    }
    return chart;
  }

  private Chart bySize(String title, Ruler y, ToDoubleFunction<Measurement> value) {
    ToDoubleFunction<Measurement> size = each -> Objects.requireNonNull(each.size());
    String what = measurements.get(0).group().startsWith("rows") ? "Rows" : "Experts";
    Ruler x = Ruler.log(what);
    Chart chart = new Chart(title, x, y);
    List<String> devices = distinct(Measurement::device);
    for (String device : devices) {
      Pen pen = Pen.of(devices.indexOf(device), device);
      List<Measurement> sized = on(device).stream().filter(each -> each.size() != null).toList();
      x.ticksAt(Chart.values(sized, size));
      chart.line(pen.withMarkers(), Chart.values(sized, size), Chart.values(sized, value));
      chart.level(
          pen.named(device + ", " + on(device).get(0).name()).withDashes(),
          value.applyAsDouble(on(device).get(0)));
    }
    return chart;
  }

  private static Stream<@Nullable String> cells(Measurement each) {
    return Stream.of(
        fixed(each.millis(), 2),
        each.spreadMillis() > 0 ? fixed(each.spreadMillis(), 2) : null,
        each.rowsPerSecond() > 0 ? grouped(each.rowsPerSecond()) : null,
        fixed(each.ratio(), 2),
        fixed(each.loss(), 3),
        each.unused() == null ? null : fixed(100 * each.unused(), 1) + "%");
  }

  private static @Nullable Object[] row(String first, Stream<@Nullable String> rest) {
    return Stream.concat(Stream.of(first), rest).toArray();
  }

  private List<Measurement> on(String device) {
    return measurements.stream().filter(each -> each.device().equals(device)).toList();
  }

  private List<String> distinct(Function<Measurement, String> field) {
    return measurements.stream().map(field).distinct().toList();
  }
}
