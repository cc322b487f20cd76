package dev.synod.cli;

import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Option;

/** {@code --keep}, for the commands that predict. */
public final class KeepFlag {
  @Option(
      names = "--keep",
      order = 3,
      split = ",",
      paramLabel = "COL",
      description = "Columns of DATA to copy, first in each row.")
  private List<String> keep = new ArrayList<>();

  public List<String> columns() {
    return keep;
  }
}
