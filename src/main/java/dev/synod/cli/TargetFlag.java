package dev.synod.cli;

import picocli.CommandLine.Option;

/** {@code --target}, for the commands that fit one model. */
public final class TargetFlag {
  @Option(
      names = "--target",
      order = 0,
      required = true,
      paramLabel = "COL",
      description = "The column to predict, or several numeric ones with commas between.")
  private String target;

  public String columns() {
    return target;
  }
}
