package dev.synod.cli;

import dev.synod.FittedModel;
import picocli.CommandLine.Option;

/** {@code --prune}, for the commands that predict. */
final class PruneFlag {
  @Option(
      names = "--prune",
      order = 5,
      paramLabel = "X",
      description =
          "Leave out of each row the experts, or paths of a tree, whose weight is under this.")
  private double least;

  FittedModel apply(FittedModel model) {
    return model.pruned(least);
  }
}
