package dev.synod.paper;

import dev.synod.report.Chart;
import dev.synod.report.Pen;
import dev.synod.report.Ruler;
import dev.synod.report.TextTable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.statistics.descriptive.Quantile;
import org.jspecify.annotations.Nullable;

/** One measure of some results, as a curve for each series, summed up over the seeds. */
final class Curves {
  // Each model keeps its colour from chart to chart; two that never meet can share one.
  private static final List<Set<String>> BY_PEN =
      List.of(
          Set.of("moe4", "moe256"),
          Set.of("blr", "sghmc", "bayes32"),
          Set.of("moe3", "dense256"),
          Set.of("vi"),
          Set.of("moe2"),
          Set.of(Protocol.BASIS_AVERAGE),
          Set.of(Protocol.DEFAULT_MIXTURE));

  private final Map<String, NavigableMap<Integer, List<Double>>> series = new LinkedHashMap<>();

  Curves(
      List<Result> results,
      Function<Result, String> name,
      Function<Result, @Nullable Integer> x,
      Function<Result, ? extends @Nullable Number> measure) {
    for (Result result : results) {
      series
          .computeIfAbsent(name.apply(result), key -> new TreeMap<>())
          .computeIfAbsent(Objects.requireNonNull(x.apply(result)), key -> new ArrayList<>())
          .add(Objects.requireNonNull(measure.apply(result)).doubleValue());
    }
  }

  static Pen penOf(String model) {
    int index =
        IntStream.range(0, BY_PEN.size())
            .filter(i -> BY_PEN.get(i).contains(model))
            .findFirst()
            .orElseThrow();
    Pen pen = Pen.of(index, model).withMarkers();
    return model.equals("sghmc") ? pen.withWidth(5) : pen; // vi is drawn on top of it
  }

  List<String> names() {
    return List.copyOf(series.keySet());
  }

  /** Where the curves have values, which is the same for them all. */
  double[] xs() {
    return series.values().iterator().next().keySet().stream().mapToDouble(x -> x).toArray();
  }

  double[] medians() {
    return names().stream().flatMapToDouble(name -> Arrays.stream(quantiles(name, 0.5))).toArray();
  }

  /** Shades each curve's middle half. */
  void drawBands(Chart chart, Function<String, Pen> pens) {
    for (String name : names()) {
      chart.band(pens.apply(name).named(null), xs(), quantiles(name, 0.25), quantiles(name, 0.75));
    }
  }

  void drawMedians(Chart chart, Function<String, Pen> pens) {
    names().forEach(name -> chart.line(pens.apply(name), xs(), quantiles(name, 0.5)));
  }

  /** A chart of curves that are models. */
  Chart chart(String title, Ruler x, Ruler y) {
    Chart chart = new Chart(title, x.ticksAt(xs()), y);
    drawBands(chart, Curves::penOf);
    drawMedians(chart, Curves::penOf);
    return chart;
  }

  /** The medians, with a column for each curve. */
  TextTable table(String caption, String xName) {
    return table(caption, xName, 3);
  }

  TextTable table(String caption, String xName, int decimals) {
    TextTable table = TextTable.headed(caption, "r".repeat(series.size() + 1));
    table.row(row(xName, name -> name));
    double[] xs = xs();
    for (int i = 0; i < xs.length; i++) {
      int at = i;
      table.row(row(xs[i], name -> TextTable.fixed(quantiles(name, 0.5)[at], decimals)));
    }
    return table;
  }

  /** A row for {@link #table}: each curve's mean over the seeds and the xs from {@code least}. */
  @Nullable Object[] meansFrom(int least, String label) {
    return row(
        label,
        name ->
            TextTable.fixed(
                curve(name).tailMap(least).values().stream()
                    .flatMap(List::stream)
                    .collect(Collectors.averagingDouble(value -> value)),
                3));
  }

  private @Nullable Object[] row(Object first, Function<String, @Nullable Object> cell) {
    return Stream.concat(Stream.of(first), names().stream().map(cell)).toArray();
  }

  private double[] quantiles(String name, double probability) {
    Quantile quantile = Quantile.withDefaults().with(Quantile.EstimationMethod.HF7);
    return curve(name).values().stream()
        .mapToDouble(values -> quantile.evaluate(Chart.values(values), probability))
        .toArray();
  }

  private NavigableMap<Integer, List<Double>> curve(String name) {
    return Objects.requireNonNull(series.get(name));
  }
}
