package dev.synod.cli;

import dev.synod.Comparison;
import dev.synod.Spec;
import dev.synod.Synod;
import dev.synod.data.Generated;
import dev.synod.data.InputException;
import dev.synod.data.Table;
import dev.synod.report.Report;
import dev.synod.report.Tables;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "compare",
    modelTransformer = ModelFlags.class,
    description = {
      "Fit mixtures of experts and Bayesian averages, and score them on held-out rows.",
      "--model, --method, --gate and --expert narrow the field. Other options go to the models"
          + " that they apply to."
    },
    footer = {
      "%nExample:",
      "  synod compare train.csv --target y --test test.csv --report compare.html"
    })
final class CompareCommand extends BaseCommand {
  private static final int GENERATED_ROWS = 2_500;

  @Parameters(
      arity = "0..1",
      paramLabel = "DATA",
      description = "A CSV file, or - for standard input. Default: generated rows.")
  private @Nullable Path data;

  @Option(
      names = "--target",
      order = 0,
      paramLabel = "COL",
      description = "The column to predict, or several numeric ones with commas between.")
  private @Nullable String target;

  @Option(
      names = "--test",
      order = 1,
      paramLabel = "FILE",
      description = "Rows to score on. Default: a fifth of DATA is held out.")
  private @Nullable Path test;

  @Mixin private ReportFlag report;

  @Mixin InputFlags input;

  @Override
  protected void run(Synod synod, Terminal terminal) {
    Spec spec = ModelFlags.read(command);
    report.check(data, test, ModelFlags.specFile(command));
    Comparison comparison = compare(synod.withInspections(report.isWanted()), terminal, spec);
    finish(
        terminal,
        () -> JsonOutput.of(comparison),
        () -> Tables.of(comparison) + "\n" + String.join("\n", Tables.notes(comparison)) + "\n");
    out().flush(); // the scores are not lost if the page cannot be written
    report.write(() -> Report.of(comparison));
  }

  private Comparison compare(Synod synod, Terminal terminal, Spec spec) {
    if (data == null) {
      if (target != null || test != null) {
        throw new InputException("--target and --test need a DATA file to train on");
      }
      terminal.notice("no DATA given: using generated rows with three regimes");
      return synod.compare(Generated.regimes(GENERATED_ROWS, 1), "y", spec);
    }
    if (target == null) {
      throw new InputException("name the column to predict with --target");
    }
    Table table = input.read(data, terminal);
    return test == null
        ? synod.compare(table, target, spec)
        : synod.compare(table, input.read(test, terminal), target, spec);
  }
}
