package dev.synod.cli;

import picocli.CommandLine.Command;

@Command(
    name = "setup",
    description = "Install an optional runtime.",
    mixinStandardHelpOptions = true,
    subcommands = SetupCudaCommand.class,
    footer = {"%nExample:", "  synod setup cuda"})
final class SetupCommand {}
