package dev.synod.cli;

import dev.synod.Synod;
import dev.synod.data.SafeFile;
import dev.synod.paper.Experiment;
import dev.synod.paper.Paper;
import dev.synod.paper.Results;
import dev.synod.report.Canvas;
import dev.synod.report.TextTable;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "reproduce",
    description =
        "Run the experiments of \"Peirce in the Machine\", and write their figures, numbers and a page.",
    footer = {"%nExample:", "  synod reproduce --seeds 10 --out figures"})
final class ReproduceCommand extends BaseCommand {
  @Parameters(
      paramLabel = "EXPERIMENT",
      description = "regression, classification, capacity or overfitting. Default: the first two.")
  private List<String> names = new ArrayList<>();

  @Option(
      names = "--out",
      order = 0,
      required = true,
      paramLabel = "DIR",
      description = "The folder to write in. It is made if need be.")
  private Path folder;

  @Option(
      names = "--seeds",
      order = 1,
      paramLabel = "N",
      description = "Runs on new data. Default: 1.")
  private int seeds = 1;

  @Option(
      names = "--seed",
      order = 2,
      paramLabel = "N",
      description = "The first seed. Default: 1.")
  private long seed = 1;

  @Option(
      names = "--extras",
      order = 3,
      description =
          "Add moe-default (Synod's own mixture) and bma-poly (an average over polynomial bases).")
  private boolean extras;

  @Option(
      names = "--temperature",
      order = 4,
      paramLabel = "X",
      description = "For sghmc and vi. Default: 1; the paper's VI has 0.1.")
  private double temperature = 1;

  @Override
  protected void run(Synod synod, Terminal terminal) {
    Experiment[] experiments =
        names.stream().map(name -> choose(name, Experiment.values())).toArray(Experiment[]::new);
    Paper paper =
        new Paper(synod)
            .withFirstSeed(seed)
            .withSeeds(seeds)
            .withExtras(extras)
            .withTemperature(temperature);
    paper.settle(experiments);
    Canvas.check();
    SafeFile.makeFolder(folder);
    SafeFile.check(folder.resolve(Results.PAGE));
    Results results = paper.run(experiments);
    results.write(folder);
    finish(terminal, () -> JsonOutput.of(results), () -> text(results));
  }

  private String text(Results results) {
    StringBuilder text = new StringBuilder();
    results
        .tables()
        .forEach(table -> text.append(table.caption()).append('\n').append(table).append('\n'));
    if (seeds > 1 && !results.results().isEmpty()) {
      text.append("Scores are medians over ").append(seeds).append(" seeds. ");
    }
    return text
        + "It took %s s on %s. The figures are in %s\n"
            .formatted(
                TextTable.fixed(results.seconds(), 1),
                results.device(),
                folder.resolve(Results.PAGE));
  }
}
