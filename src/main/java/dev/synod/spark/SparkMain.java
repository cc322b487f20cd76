package dev.synod.spark;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.synod.cli.Main;
import java.io.PrintWriter;
import org.apache.spark.sql.SparkSession;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/**
 * The class to give {@code spark-submit}. Its commands take the options, and give the exit status,
 * of {@code synod}'s.
 */
@Command(
    name = "synod",
    description = "Fit and score on Apache Spark. Tables are CSV or Parquet.",
    footer = {
      "%nExample:",
      "  spark-submit --class dev.synod.spark.SparkMain --jars 'lib/*.jar' lib/synod-VERSION.jar \\",
      "    fit train.parquet --target y --experts 8 --out m.synod"
    },
    subcommands = {SparkFit.class, SparkPredict.class, SparkEvaluate.class})
public final class SparkMain {
  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  SparkMain() {}

  public static void main(String[] args) {
    int status =
        Main.run(
            new SparkMain(),
            new PrintWriter(System.out, true, UTF_8),
            new PrintWriter(System.err, true, UTF_8),
            args);
    SparkSession.getDefaultSession()
        .foreach(spark -> {
          spark.stop();
          return spark;
        });
    if (status != 0) {
      System.exit(status); // only then: YARN takes any exit for a failure
    }
  }
}
