package dev.synod.cli;

import picocli.CommandLine.Option;

/** Lets a script pass {@code --seed} to every command. */
public final class IdleSeed {
  @Option(
      names = "--seed",
      order = 99,
      paramLabel = "N",
      description = "No effect on this command.")
  long seed;
}
