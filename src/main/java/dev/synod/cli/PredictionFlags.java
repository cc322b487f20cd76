package dev.synod.cli;

import dev.synod.report.PredictionColumns;
import picocli.CommandLine.Option;

/** The options that say what is written of each prediction. */
public final class PredictionFlags {
  @Option(
      names = "--level",
      order = 1,
      paramLabel = "X",
      description = "The probability between lower and upper. Default: 0.9.")
  private double level = 0.9;

  @Option(
      names = "--uncertainty",
      order = 2,
      description = "Split the sd, or for classes the entropy, into noise and lack of knowledge.")
  private boolean uncertainty;

  public PredictionColumns columns(boolean weights) {
    return new PredictionColumns(level, uncertainty, weights);
  }
}
