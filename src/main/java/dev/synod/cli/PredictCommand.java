package dev.synod.cli;

import dev.synod.FittedModel;
import dev.synod.States;
import dev.synod.data.Groups;
import dev.synod.data.InputException;
import dev.synod.data.Source;
import dev.synod.data.Table;
import dev.synod.report.Sheet;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "predict",
    description = {
      "Write one CSV row for each row of DATA, in order.",
      "For numbers: prediction,sd,lower,upper. For classes: prediction and p_<class> for each."
    },
    footer = {"%nExample:", "  synod predict m.synod new.csv --keep id --out predictions.csv"})
final class PredictCommand extends SheetCommand {
  @Option(
      names = "--explain",
      order = 2,
      description =
          "Add each expert's weight and, if DATA has the target, its responsibility. A Markov gate adds filtered probabilities and the likeliest regime.")
  private boolean explain;

  @Mixin KeepFlag keep;

  @Option(
      names = "--by-sequence",
      order = 4,
      description = "For a classifier of whole sequences, write one row for each sequence.")
  private boolean bySequence;

  @Mixin private PruneFlag prune;

  @Mixin IdleSeed seed;

  private final AtomicBoolean unexplained = new AtomicBoolean();

  @Override
  void sheets(
      FittedModel model,
      Source source,
      Terminal terminal,
      Function<Sheet, Sheet.Text> format,
      Consumer<Sheet.Text> sink) {
    prune
        .apply(model)
        .forEachBatch(source, (view, table) -> format.apply(sheet(view, table, terminal)), sink);
  }

  private Sheet sheet(FittedModel model, Table table, Terminal terminal) {
    List<String> named =
        bySequence
            ? List.of(
                model
                    .wholeSequences()
                    .orElseThrow(() ->
                        new InputException(
                            "--by-sequence is for a model that classifies whole sequences")))
            : List.of();
    Sheet sheet = new Sheet(table.rows());
    Stream.concat(named.stream(), keep.columns().stream().map(String::strip))
        .distinct()
        .forEach(name -> sheet.addText(name, table.text(name)));
    shown.columns(explain).addTo(sheet, model, model.predict(table));
    if (explain && model.targets().stream().allMatch(table::has)) {
      try {
        addResponsibilities(sheet, model, table);
      } catch (InputException e) { // the predictions do not need the target
        if (!unexplained.getAndSet(true)) {
          terminal.notice("no responsibilities for some rows: " + e.getMessage());
        }
        IntStream.rangeClosed(1, model.summary().experts())
            .forEach(i -> sheet.add("responsibility_" + i, row -> Double.NaN));
      }
    }
    return bySequence ? sheet.only(Groups.readWhereGiven(table, named.get(0)).firsts()) : sheet;
  }

  private static void addResponsibilities(Sheet sheet, FittedModel model, Table table) {
    States states = model.hasStates() ? model.states(table) : null;
    sheet.addColumns(
        i -> "responsibility_" + (i + 1),
        states == null ? model.responsibilities(table) : states.smoothed());
    if (states != null) {
      sheet.addColumns(i -> "filtered_" + (i + 1), states.filtered());
      sheet.add("regime", row -> states.path()[row]);
    }
  }
}
