package dev.synod.cli;

import dev.synod.Checkpoints;
import dev.synod.FittedModel;
import dev.synod.Spec;
import dev.synod.Synod;
import dev.synod.data.InputException;
import dev.synod.report.Tables;
import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "fit",
    modelTransformer = ModelFlags.class,
    description = "Fit one model and save it.",
    footer = {
      "%nExample:",
      "  synod fit train.csv --target y --experts 2..8 --top-k 2 --out m.synod"
    })
final class FitCommand extends BaseCommand {
  @Parameters(
      paramLabel = "DATA",
      description = "A CSV file, or - for standard input, with a header row.")
  private Path data;

  @Mixin TargetFlag target;

  @Option(
      names = "--out",
      order = 1,
      required = true,
      paramLabel = "MODEL",
      description = "The file to write.")
  private Path output;

  @Option(
      names = "--checkpoint",
      order = 2,
      paramLabel = "DIR",
      description = "A folder to save the fit's state in as it goes.")
  private @Nullable Path checkpoint;

  @Option(
      names = "--checkpoint-every",
      order = 3,
      paramLabel = "SECONDS",
      description = "The least time between saves. Default: 60.")
  private @Nullable Integer every;

  @Option(
      names = "--resume",
      order = 4,
      description = "Go on from the checkpoint, if there is one yet.")
  private boolean resume;

  @Mixin InputFlags input;

  @Override
  protected void run(Synod synod, Terminal terminal) {
    Spec spec = ModelFlags.read(command);
    checkOutput("--out", output, data, ModelFlags.specFile(command));
    Checkpoints checkpoints = checkpoints();
    try (FittedModel model =
        synod.fit(input.read(data, terminal), target.columns(), spec, checkpoints)) {
      model.save(output);
      finish(terminal, () -> JsonOutput.of(model), () -> Tables.overview(model).toString());
    }
  }

  private @Nullable Checkpoints checkpoints() {
    if (checkpoint == null) {
      if (resume || every != null) {
        throw new InputException("--resume and --checkpoint-every need --checkpoint DIR");
      }
      return null;
    }
    if (every != null && every < 0) {
      throw new InputException("--checkpoint-every must be 0 or more, not " + every);
    }
    return every == null
        ? new Checkpoints(checkpoint, resume)
        : new Checkpoints(checkpoint, Duration.ofSeconds(every), resume);
  }
}
