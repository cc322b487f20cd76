package dev.synod.cli;

import dev.synod.Option;
import dev.synod.Spec;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.IModelTransformer;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** Gives a command {@code --spec} and a flag for each model {@link Option}. */
public final class ModelFlags implements IModelTransformer {
  private static final String SPEC = "--spec";
  private static final int FIRST_POSITION = 10;

  @Override
  public CommandSpec transform(CommandSpec command) {
    int position = FIRST_POSITION;
    command.addOption(
        OptionSpec.builder(SPEC)
            .type(Path.class)
            .paramLabel("FILE.json")
            .description("The model options below, from a file. Flags override it.")
            .order(position++)
            .build());
    for (Option<?> option : Option.all()) {
      command.addOption(
          OptionSpec.builder(option.toString())
              .type(List.class)
              .auxiliaryTypes(String.class)
              .arity("1")
              .paramLabel(option.label())
              .completionCandidates(
                  option.label().matches("[a-z].*") ? List.of(option.label().split("\\|")) : null)
              .description(option.help())
              .order(position++)
              .build());
    }
    return command;
  }

  public static @Nullable Path specFile(CommandSpec command) {
    return command.findOption(SPEC).getValue();
  }

  /** The options that were given. A list may come in several flags; otherwise the last one wins. */
  public static Spec read(CommandSpec command) {
    Path file = specFile(command);
    Spec spec = file == null ? Spec.defaults() : Spec.read(file);
    for (Option<?> option : Option.all()) {
      List<String> values = command.findOption(option.toString()).getValue();
      if (values != null && !values.isEmpty()) {
        boolean columns = option.label().startsWith("COL");
        spec =
            spec.with(
                option.name(), columns ? String.join(",", values) : values.get(values.size() - 1));
      }
    }
    return spec;
  }
}
