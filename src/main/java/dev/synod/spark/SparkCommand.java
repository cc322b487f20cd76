package dev.synod.spark;

import dev.synod.Synod;
import dev.synod.cli.BaseCommand;
import dev.synod.cli.InputFlags;
import dev.synod.cli.Terminal;
import dev.synod.data.Format;
import dev.synod.data.InputException;
import dev.synod.data.Notices;
import java.util.Objects;
import java.util.function.Function;
import org.apache.spark.SparkConf;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.util.CollectionAccumulator;
import picocli.CommandLine.Mixin;

/** A command that reads a table through Spark. */
abstract class SparkCommand extends BaseCommand {
  static final String DATA =
      "A file or a folder: CSV with a header row if it is named *.csv, *.tsv or *.txt, with or without .gz, and otherwise Parquet.";

  @Mixin InputFlags input;

  abstract void run(SparkSession spark, Synod driver, Terminal terminal);

  @Override
  protected final void run(Synod synod, Terminal terminal) {
    if (input.format().headerRow() != null) {
      throw new InputException(
          "--header-row does not apply on Spark, where the header is the first row");
    }
    SparkConf conf = new SparkConf().setIfMissing("spark.app.name", "synod " + command.name());
    if (!verbose && SparkSession.getDefaultSession().isEmpty()) {
      conf.setIfMissing("spark.log.level", "ERROR");
    }
    // Otherwise a row with too many cells is read as if it had none over.
    SparkSession spark =
        SparkSession.builder()
            .config(conf)
            .config("spark.sql.csv.parser.columnPruning.enabled", false)
            .getOrCreate();
    Faults.unwrapping(() -> {
      run(spark, synod, terminal);
      return spark;
    });
  }

  final Dataset<Row> read(SparkSession spark, String path) {
    return TableFiles.read(spark, path, input.format().delimiter());
  }

  /** Passes on how text is written. */
  final <S extends SynodParams<S>> S reading(S stage) {
    Format format = input.format();
    stage.setDecimal(Objects.equals(format.decimal(), ',') ? "comma" : "point");
    if (format.missing() != null || !format.encoding().equals(Format.AUTO.encoding())) {
      throw new InputException("--missing and --encoding are not supported on Spark");
    }
    return format.dates() == null ? stage : stage.setDates(format.dates());
  }

  /** Runs a job whose executors have notices, and then adds those up and tells them. */
  static <T> T hearing(SparkSession spark, Terminal terminal, Function<Scorer.Hearer, T> job) {
    CollectionAccumulator<Notices> heard = spark.sparkContext().collectionAccumulator();
    T result = job.apply(heard::add);
    Notices all = new Notices();
    heard.value().forEach(all::add);
    all.tell(terminal::notice);
    return result;
  }
}
