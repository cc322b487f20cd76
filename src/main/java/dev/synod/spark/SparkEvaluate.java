package dev.synod.spark;

import dev.synod.Evaluation;
import dev.synod.Synod;
import dev.synod.cli.IdleSeed;
import dev.synod.cli.JsonOutput;
import dev.synod.cli.Terminal;
import dev.synod.report.Tables;
import org.apache.spark.sql.SparkSession;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    name = "evaluate",
    description = "Score a model on rows with known targets.",
    footer = {"%nExample:", "  evaluate m.synod test.parquet"})
final class SparkEvaluate extends SparkCommand {
  @Parameters(index = "0", paramLabel = "MODEL", description = "A file that fit wrote.")
  private String modelFile;

  @Parameters(index = "1", paramLabel = "DATA", description = DATA)
  private String data;

  @Mixin IdleSeed seed;

  @Override
  void run(SparkSession spark, Synod driver, Terminal terminal) {
    SynodModel model = reading(SynodModel.readFile(spark, modelFile));
    Evaluation evaluation =
        hearing(spark, terminal, told -> model.evaluate(read(spark, data), data, told));
    finish(terminal, () -> JsonOutput.fields(evaluation), () -> Tables.of(evaluation).toString());
  }
}
