package dev.synod.cli;

import dev.synod.Evaluation;
import dev.synod.FittedModel;
import dev.synod.data.Source;
import dev.synod.report.Tables;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    name = "evaluate",
    description = "Score a model on rows with known targets.",
    footer = {"%nExample:", "  synod evaluate m.synod test.csv"})
final class EvaluateCommand extends SavedModelCommand {
  @Parameters(
      index = "1",
      paramLabel = "DATA",
      description = "A CSV file, or - for standard input, with the target column.")
  private Path data;

  @Mixin private PruneFlag prune;

  @Mixin IdleSeed seed;

  @Mixin InputFlags input;

  @Override
  void run(FittedModel model, Terminal terminal) {
    try (Source source = input.open(data, terminal)) {
      Evaluation evaluation = prune.apply(model).evaluate(source);
      finish(terminal, () -> JsonOutput.fields(evaluation), () -> Tables.of(evaluation).toString());
    }
  }
}
