package dev.synod.cli;

import dev.synod.FittedModel;
import dev.synod.data.InputException;
import dev.synod.report.Report;
import dev.synod.report.Tables;
import dev.synod.report.TextTable;
import java.nio.file.Path;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "describe",
    description = "Show a model's structure, coefficients, diagnostics and provenance.",
    footer = {"%nExample:", "  synod describe m.synod --report m.html --data test.csv"})
final class DescribeCommand extends SavedModelCommand {
  @Mixin private ReportFlag report;

  @Mixin IdleSeed seed;

  @Option(
      names = "--data",
      order = 3,
      paramLabel = "FILE",
      description =
          "Rows for the report to draw and check the model on. Default: the checks made in training.")
  private @Nullable Path data;

  @Mixin InputFlags input;

  @Override
  void run(FittedModel model, Terminal terminal) {
    if (data != null && !report.isWanted()) {
      throw new InputException("--data is for --report; to score rows, use 'synod evaluate'");
    }
    report.check(modelFile, data);
    report.write(
        () -> data == null ? Report.of(model) : Report.of(model, input.read(data, terminal)));
    finish(
        terminal,
        () -> JsonOutput.of(model),
        () ->
            Tables.details(model).stream()
                .map(TextTable::toString)
                .collect(Collectors.joining("\n")));
  }
}
