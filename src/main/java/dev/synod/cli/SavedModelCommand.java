package dev.synod.cli;

import dev.synod.FittedModel;
import dev.synod.Synod;
import java.nio.file.Path;
import picocli.CommandLine.Parameters;

/** A command that starts from a saved model. */
abstract class SavedModelCommand extends BaseCommand {
  @Parameters(index = "0", paramLabel = "MODEL", description = "A file that fit wrote.")
  Path modelFile;

  abstract void run(FittedModel model, Terminal terminal);

  @Override
  protected final void run(Synod synod, Terminal terminal) {
    try (FittedModel model = synod.load(modelFile)) {
      run(model, terminal);
    }
  }
}
