package dev.synod.cli;

import dev.synod.FittedModel;
import dev.synod.Forecast;
import dev.synod.Predictions;
import dev.synod.data.Source;
import dev.synod.data.Table;
import dev.synod.report.Report;
import dev.synod.report.Sheet;
import java.util.Collections;
import java.util.function.Consumer;
import java.util.function.Function;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "forecast",
    description = {
      "Predict some steps past the last target of each sequence in DATA, one CSV row a step.",
      "If the model has other inputs, DATA must end with rows that give them and have no target."
    },
    footer = {
      "%nExample:",
      "  synod forecast m.synod series.csv --steps 12 --report forecast.html"
    })
final class ForecastCommand extends SheetCommand {
  @Option(
      names = "--steps",
      order = 0,
      required = true,
      paramLabel = "H",
      description = "How far ahead.")
  private int steps;

  @Option(names = "--explain", order = 2, description = "Add each expert's probability.")
  private boolean explain;

  @Option(
      names = "--paths",
      order = 3,
      paramLabel = "N",
      description = "Simulated futures of each sequence. Default: 4000.")
  private int paths = Forecast.USUAL_PATHS;

  @Option(
      names = "--seed",
      order = 99,
      paramLabel = "N",
      description = "Of those paths. Default: 1.")
  private long seed = 1;

  @Mixin private ReportFlag report;

  @Override
  void sheets(
      FittedModel model,
      Source source,
      Terminal terminal,
      Function<Sheet, Sheet.Text> format,
      Consumer<Sheet.Text> sink) {
    report.check(data, modelFile);
    report.checkApartFrom(output);
    Table table = source.table();
    Forecast forecast = model.forecast(table, steps, paths, seed);
    Predictions predictions = forecast.predictions();
    Sheet sheet = new Sheet(predictions.rows());
    if (model.summary().sequences() != null) {
      sheet.addText(
          "sequence",
          forecast.sequences().stream()
              .flatMap(name -> Collections.nCopies(steps, name).stream())
              .toList());
    }
    sheet.add("step", row -> row % steps + 1);
    shown.columns(false).addTo(sheet, model, predictions);
    if (explain) {
      sheet.addColumns(i -> "expert_" + (i + 1), predictions.expertWeights());
    }
    report.write(() -> Report.of(model, table, forecast));
    sink.accept(format.apply(sheet));
  }
}
