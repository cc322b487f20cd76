package dev.synod.report;

import dev.synod.Intervals;
import dev.synod.inspect.Course;
import dev.synod.inspect.Inspection;
import java.awt.Color;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/** A sequence over its regimes, and the fan of its forecast. */
record SeriesFigures(Inspection inspection) {
  /** Of a fan's bands, widest first. */
  static final List<Double> LEVELS = List.of(0.95, 0.8, 0.5);

  private static final double REGIME_STRENGTH = 0.22;
  private static final int LEAST_HISTORY = 40; // steps

  /** One for each sequence that was inspected. */
  List<Figure> figures() {
    String shading =
        isMixture() ? " The background shows which expert most likely made each step." : "";
    return inspection.courses().stream()
        .map(course ->
            new Figure(
                history(course, inspection.target(), course.values().size(), 0),
                (course.lower().isEmpty()
                        ? "The series."
                        : "The series, and the central 90% of each step's prediction from the steps before it.")
                    + shading))
        .toList();
  }

  /** With a band for each of the {@link #LEVELS}, whose rows are those of a {@link Forecast}. */
  Figure fan(int sequence, int steps, List<Intervals> bands) {
    Course course = inspection.courses().get(sequence);
    Chart chart =
        history(
            new Course(
                course.name(),
                course.firstStep(),
                course.values(),
                List.of(),
                List.of(),
                course.regimes()),
            "Forecast of " + inspection.target(),
            Math.max(LEAST_HISTORY, 3 * steps),
            steps);
    double[] x = Chart.counting(lastStep(course), 1 + steps);
    double last = course.values().get(course.values().size() - 1);
    UnaryOperator<double[]> own =
        all ->
            DoubleStream.concat(
                    DoubleStream.of(last),
                    Arrays.stream(all, sequence * steps, (sequence + 1) * steps))
                .toArray();
    Pen pen = Pen.colored(new Color(0x444444), null);
    for (int i = 0; i < bands.size(); i++) {
      chart
          .band(pen, x, own.apply(bands.get(i).lower()), own.apply(bands.get(i).upper()))
          .key(pen.named(Math.round(100 * LEVELS.get(i)) + "%"), 1 - Math.pow(0.8, i + 1));
    }
    chart.line(Pen.black("mean").withDashes(), x, own.apply(bands.get(0).mean()));
    return new Figure(
        chart,
        "The last steps, and central intervals of each step ahead. An interval is for its own step, not for a whole path.");
  }

  /** Of classes, whose rows are those of a {@link Forecast}. */
  Figure chances(int sequence, int steps, double[][] probabilities) {
    Chart chart =
        new Chart(
            title(inspection.courses().get(sequence), "Forecast of " + inspection.target()),
            Ruler.linear("Steps ahead"),
            Ruler.linear("Probability").between(-0.02, 1.02));
    IntFunction<double[]> curve =
        label ->
            IntStream.range(0, steps)
                .mapToDouble(step -> probabilities[sequence * steps + step][label])
                .toArray();
    List<Integer> shown =
        IntStream.range(0, inspection.classes().size())
            .boxed()
            .sorted(Comparator.comparingDouble(label -> -Arrays.stream(curve.apply(label)).sum()))
            .limit(Pen.DISTINCT)
            .sorted()
            .toList();
    for (int i = 0; i < shown.size(); i++) {
      chart.line(
          Pen.of(i, inspection.classes().get(shown.get(i))).withMarkers(),
          Chart.counting(1, steps),
          curve.apply(shown.get(i)));
    }
    return new Figure(chart, "The probabilities of the likeliest classes at each step ahead.");
  }

  /** At most so many of its last steps, with room for some {@code ahead}. */
  private Chart history(Course course, String title, int most, int ahead) {
    int size = course.values().size();
    int from = Math.max(0, size - most);
    double[] x = Chart.counting(course.firstStep() + from, size - from);
    boolean numbers = inspection.classes().isEmpty();
    Chart chart =
        new Chart(
            title(course, title),
            Ruler.linear("Step").between(x[0] - 0.5, lastStep(course) + ahead + 0.5),
            numbers
                ? Ruler.linear(inspection.target())
                : Ruler.levels(inspection.target(), inspection.classes()));
    List<Integer> regimes = course.regimes().subList(from, size);
    for (int start = 0, end = 1; isMixture() && end <= x.length; end++) {
      if (end == x.length || !regimes.get(end).equals(regimes.get(start))) {
        if (regimes.get(start) >= 0) {
          chart.shade(
              Pen.of(regimes.get(start), null).tint(REGIME_STRENGTH),
              x[start] - 0.5,
              x[end - 1] + 0.5);
        }
        start = end;
      }
    }
    regimes.stream()
        .filter(regime -> isMixture() && regime >= 0)
        .distinct()
        .sorted()
        .limit(Pen.DISTINCT)
        .forEach(regime -> chart.key(Pen.of(regime, "expert " + (regime + 1)), REGIME_STRENGTH));
    Function<List<Double>, double[]> shown = values -> Chart.values(values.subList(from, size));
    if (!course.lower().isEmpty()) {
      chart.band(
          Pen.black("90% band"), x, shown.apply(course.lower()), shown.apply(course.upper()));
    }
    Pen pen = Pen.black("observed").withWidth(1.1f);
    return numbers
        ? chart.line(pen, x, shown.apply(course.values()))
        : chart.points(pen, x, shown.apply(course.values()));
  }

  private boolean isMixture() {
    return inspection.checks().load().size() > 1;
  }

  private static int lastStep(Course course) {
    return course.firstStep() + course.values().size() - 1;
  }

  private static String title(Course course, String title) {
    return course.name().isEmpty() ? title : title + ": " + course.name();
  }
}
