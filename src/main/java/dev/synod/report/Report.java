package dev.synod.report;

import dev.synod.Comparison;
import dev.synod.Evaluation;
import dev.synod.FittedModel;
import dev.synod.Forecast;
import dev.synod.Intervals;
import dev.synod.Predictions;
import dev.synod.data.Table;
import dev.synod.inspect.Checks;
import dev.synod.inspect.Course;
import dev.synod.inspect.Inspection;
import dev.synod.inspect.Sample;
import dev.synod.inspect.Surface;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Pages about fitted models.
 *
 * <pre>{@code
 * Report.of(model, test).write(Path.of("report.html"));
 * }</pre>
 */
public final class Report {
  private static final String FLATTERY =
      "They are training rows, so they flatter the model. Give the report held-out rows (--data) to check it on those.";

  private Report() {}

  /** From the model alone, whose checks were made on its training rows. */
  public static Page of(FittedModel model) {
    Inspection inspection = model.inspect();
    String rows =
        "The checks are on "
            + TextTable.grouped(inspection.checks().rows())
            + " rows, in groups of at least ten.";
    return describe(model, inspection, List.of(rows, FLATTERY), List.of());
  }

  /** With the model checked on the rows of {@code table} that have a target. */
  public static Page of(FittedModel model, Table table) {
    Evaluation evaluation = model.evaluate(table);
    Inspection inspection = model.inspect(table);
    String rows = checkedOn(inspection, evaluation.rows());
    return describe(
        model,
        inspection,
        model.wasFittedTo(table) ? List.of(rows, FLATTERY) : List.of(rows),
        List.of(Tables.of(evaluation)));
  }

  /** The fan of each of the first sequences of a forecast that was made from {@code table}. */
  public static Page of(FittedModel model, Table table, Forecast forecast) {
    Canvas.check();
    Inspection inspection = model.inspect().with(model.courses(table));
    SeriesFigures figures = new SeriesFigures(inspection);
    Predictions predictions = forecast.predictions().of(model.target());
    IntFunction<Figure> draw;
    if (model.classes().isEmpty()) {
      List<Intervals> bands = SeriesFigures.LEVELS.stream().map(predictions::intervals).toList();
      draw = sequence -> figures.fan(sequence, forecast.steps(), bands);
    } else {
      double[][] probabilities = predictions.probabilities();
      draw = sequence -> figures.chances(sequence, forecast.steps(), probabilities);
    }
    int shown = inspection.courses().size();
    List<String> notes =
        shown == forecast.sequences().size()
            ? List.of()
            : List.of(
                "These are the first "
                    + shown
                    + " of "
                    + forecast.sequences().size()
                    + " sequences.");
    return new Page(
        model.target() + ": " + model.structure(),
        List.of(
            new Page.Section(
                "Forecast", notes, IntStream.range(0, shown).mapToObj(draw).toList(), List.of()),
            new Page.Section(
                "History", List.of(), figures.figures(), List.of(Tables.overview(model)))));
  }

  /** The scores side by side, and then each model on the test rows. */
  public static Page of(Comparison comparison) {
    Canvas.check();
    Inspection first = inspection(comparison.models().get(0));
    List<String> notes = new ArrayList<>(Tables.notes(comparison));
    notes.add(checkedOn(first, comparison.testRows()));
    notes.addAll(notDrawn(first));
    List<Page.Section> sections = new ArrayList<>();
    for (Comparison.Entry entry : comparison.models()) {
      if (!entry.name().equals("moe")) { // it repeats another
        entry
            .notices()
            .forEach(notice -> notes.add("Warning for " + entry.name() + ": " + notice + "."));
        Inspection inspection = inspection(entry);
        List<Figure> figures =
            Stream.of(fit(inspection), CheckFigures.of(inspection), HistoryFigures.of(inspection))
                .flatMap(List::stream)
                .toList();
        sections.add(
            new Page.Section(entry.name(), List.of(entry.structure()), figures, List.of()));
      }
    }
    sections.add(
        0,
        new Page.Section(
            "Scores", notes, ScoreFigures.of(comparison), List.of(Tables.of(comparison))));
    return new Page("Models of " + first.target(), sections);
  }

  static Inspection inspection(Comparison.Entry entry) {
    return Objects.requireNonNull(
        entry.inspection(), "the comparison was made without inspections");
  }

  private static Page describe(
      FittedModel model, Inspection inspection, List<String> rows, List<TextTable> scores) {
    Canvas.check();
    List<String> notes = new ArrayList<>();
    model.notices().forEach(notice -> notes.add("Warning: " + notice + "."));
    notes.addAll(
        model.forecasts() && inspection.courses().isEmpty()
            ? List.of(
                "A model holds no rows. Give the report some (--data) to draw the series over its regimes.")
            : notDrawn(inspection));
    List<Figure> training = HistoryFigures.of(inspection);
    List<String> untrained =
        training.isEmpty()
            ? List.of("This fit took no steps, so it has no curves or traces.")
            : List.of();
    return new Page(
        model.target() + ": " + model.structure(),
        List.of(
            new Page.Section("Fit", notes, fit(inspection), List.of()),
            new Page.Section("Checks", rows, CheckFigures.of(inspection), scores),
            new Page.Section("Training", untrained, training, List.of()),
            new Page.Section("Model", List.of(), List.of(), Tables.details(model))));
  }

  private static List<Figure> fit(Inspection inspection) {
    List<Figure> figures = new ArrayList<>(new SeriesFigures(inspection).figures());
    Surface surface = inspection.surface();
    if (surface != null) {
      figures.addAll(
          surface.inputs().size() == 1
              ? List.of(new LineFigures(inspection, surface).figure())
              : new MapFigures(inspection, surface).figures());
    }
    return figures;
  }

  private static String checkedOn(Inspection inspection, int given) {
    String checked = TextTable.grouped(inspection.checks().rows());
    return (given <= Checks.MOST_ROWS
            ? "The checks are on the " + checked + " rows that were scored."
            : "The checks are on a random " + checked + " of the rows that were scored.")
        + (given > Sample.MOST_ROWS
            ? " Points show " + TextTable.grouped(Sample.MOST_ROWS) + " rows."
            : "");
  }

  private static List<String> notDrawn(Inspection inspection) {
    if (!inspection.courses().isEmpty()) {
      return List.of(
          "At most the last "
              + Course.MOST_STEPS
              + " steps of the first "
              + Course.MOST
              + " sequences are drawn.");
    }
    if (inspection.surface() == null) {
      return List.of(
          "The fit itself is drawn only for a model of one or two inputs, each a number that varies or a label with at most "
              + Surface.MOST_LEVELS
              + " levels.");
    }
    Sample sample = inspection.sample();
    long hidden =
        sample == null ? 0 : sample.inputs().get(0).stream().filter(at -> at.isNaN()).count();
    return hidden == 0
        ? List.of()
        : List.of(
            "Rows left off the fit's charts, for an input that is missing or outside the range drawn: "
                + hidden
                + ".");
  }
}
