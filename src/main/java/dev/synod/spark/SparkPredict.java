package dev.synod.spark;

import com.google.gson.JsonObject;
import dev.synod.Synod;
import dev.synod.cli.IdleSeed;
import dev.synod.cli.KeepFlag;
import dev.synod.cli.PredictionFlags;
import dev.synod.cli.Terminal;
import dev.synod.data.Table;
import dev.synod.report.PredictionColumns;
import java.util.Arrays;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "predict",
    description = "Write one row for each row of DATA, with the columns of synod predict.",
    footer = {"%nExample:", "  predict m.synod new.parquet --keep id --out predictions.parquet"})
final class SparkPredict extends SparkCommand {
  @Parameters(index = "0", paramLabel = "MODEL", description = "A file that fit wrote.")
  private String modelFile;

  @Parameters(index = "1", paramLabel = "DATA", description = DATA)
  private String data;

  @Option(
      names = "--out",
      order = 0,
      required = true,
      paramLabel = "DIR",
      description =
          "A new folder: of CSV files if it is named like DATA of that kind, and otherwise of Parquet.")
  private String output;

  @Option(names = "--explain", order = 2, description = "Add each expert's weight.")
  private boolean explain;

  @Mixin KeepFlag keep;

  @Mixin PredictionFlags shown;
  @Mixin IdleSeed seed;

  @Override
  void run(SparkSession spark, Synod driver, Terminal terminal) {
    PredictionColumns columns = shown.columns(explain);
    SynodModel model =
        reading(SynodModel.readFile(spark, modelFile))
            .setLevel(columns.level())
            .setUncertainty(columns.uncertainty())
            .setExplain(explain);
    new Storage(spark, output).requireApartFrom(new Storage(spark, data));
    Dataset<Row> frame = read(spark, data);
    Table.Builder names = Table.builder(data);
    Arrays.stream(frame.columns()).forEach(names::numbers);
    Table header = names.build();
    keep.columns().forEach(header::require);
    int[] kept =
        keep.columns().stream()
            .map(header::resolve)
            .distinct()
            .mapToInt(header.columns()::indexOf)
            .toArray();
    hearing(
        spark,
        terminal,
        told -> {
          TableFiles.write(model.transform(frame, data, kept, false, told), output);
          return output;
        });
    JsonObject written = new JsonObject();
    written.addProperty("out", output);
    finish(terminal, () -> written, () -> "");
  }
}
