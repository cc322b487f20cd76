package dev.synod.spark;

import dev.synod.FittedModel;
import dev.synod.Synod;
import dev.synod.cli.JsonOutput;
import dev.synod.cli.ModelFlags;
import dev.synod.cli.TargetFlag;
import dev.synod.cli.Terminal;
import dev.synod.report.Tables;
import java.nio.file.Path;
import org.apache.spark.sql.SparkSession;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "fit",
    modelTransformer = ModelFlags.class,
    description = "Fit one model, by --method em (default) or exact, and save it.",
    footer = {"%nExample:", "  fit train.parquet --target y --experts 8 --out m.synod"})
final class SparkFit extends SparkCommand {
  @Parameters(paramLabel = "DATA", description = DATA)
  private String data;

  @Mixin TargetFlag target;

  @Option(
      names = "--out",
      order = 1,
      required = true,
      paramLabel = "MODEL",
      description = "The file to write.")
  private String output;

  @Override
  void run(SparkSession spark, Synod driver, Terminal terminal) {
    SynodEstimator estimator =
        reading(new SynodEstimator())
            .setLabelCol(target.columns())
            .setSpec(ModelFlags.read(command));
    Storage file = new Storage(spark, output);
    Storage table = new Storage(spark, data);
    file.requireApartFrom(table);
    Path local = file.local();
    if (local != null) {
      checkOutput("--out", local, table.local(), ModelFlags.specFile(command));
    }
    SynodModel model =
        estimator.fit(read(spark, data), driver, data, TableFiles.isText(data) ? 2 : 1);
    model.writeFile(spark, output);
    try (FittedModel fitted = model.open(driver.withDevice("cpu"))) {
      finish(terminal, () -> JsonOutput.of(fitted), () -> Tables.overview(fitted).toString());
    }
  }
}
