package dev.synod.cli;

import com.google.gson.JsonObject;
import java.io.PrintWriter;
import java.util.function.Supplier;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The options that control a command's results, notices and progress. */
@Command(sortOptions = false, abbreviateSynopsis = true)
public abstract class OutputCommand implements Runnable {
  @Spec protected CommandSpec command;

  @Option(names = "--json", order = 102, description = "Print one JSON object.")
  boolean json;

  @Option(names = "--quiet", order = 103, description = "No progress and no notices.")
  private boolean quiet;

  @Option(names = "--verbose", order = 104, description = "Show the engine's log and stack traces.")
  protected boolean verbose;

  @Option(
      names = {"-h", "--help"},
      order = 105,
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  /** Does the command's work. */
  abstract void run(Terminal terminal);

  @Override
  public final void run() {
    try (Terminal terminal = new Terminal(command.commandLine().getErr(), quiet)) {
      run(terminal);
    }
  }

  final PrintWriter out() {
    return command.commandLine().getOut();
  }

  /** Prints the notices, and then the result in the form that was asked for. */
  protected final void finish(
      Terminal terminal, Supplier<JsonObject> asJson, Supplier<String> asText) {
    terminal.close();
    terminal.flush();
    out().print(json ? JsonOutput.format(asJson.get()) + "\n" : asText.get());
  }
}
