package dev.synod.cli;

import dev.synod.Synod;
import dev.synod.data.InputException;
import dev.synod.data.SafeFile;
import dev.synod.tensor.Devices;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** A command that computes, and so takes a device and a thread limit. */
public abstract class BaseCommand extends OutputCommand {
  @Option(
      names = "--device",
      order = 100,
      paramLabel = "NAME",
      description = "auto (default: whichever should finish sooner), cpu, cuda or cuda:N.")
  private String device = Devices.AUTO;

  @Option(names = "--threads", order = 101, paramLabel = "N", description = "The most CPU threads.")
  private int threads = Runtime.getRuntime().availableProcessors();

  /** Does the command's work. */
  protected abstract void run(Synod synod, Terminal terminal);

  @Override
  final void run(Terminal terminal) {
    run(new Synod().withThreads(threads).withListener(terminal).withDevice(device), terminal);
  }

  /** The device that was asked for or, by default, the CPU and then every GPU. */
  final List<String> devices(Synod synod) {
    return isDeviceAuto() ? Devices.all() : List.of(synod.device());
  }

  final boolean isDeviceAuto() {
    return device.equals(Devices.AUTO);
  }

  /** The choice that is written as {@code name}. */
  static <T> T choose(String name, T[] choices) {
    return Arrays.stream(choices)
        .filter(choice -> choice.toString().equals(name))
        .findAny()
        .orElseThrow(() ->
            new InputException(
                InputException.quote(name) + " is not one of " + Arrays.toString(choices)));
  }

  /** Fails, before any work, if {@code output} cannot be written or would destroy an input. */
  protected static void checkOutput(String flag, Path output, @Nullable Path... inputs) {
    SafeFile.check(output);
    for (Path argument : inputs) {
      // A shell can redirect standard input from the output file.
      Path input = InputFlags.STANDARD_INPUT.equals(argument) ? Path.of("/dev/stdin") : argument;
      try {
        if (input != null
            && Files.exists(input)
            && Files.isRegularFile(output)
            && Files.isSameFile(input, output)) {
          throw new InputException(flag + " " + output + " would overwrite an input file");
        }
      } catch (IOException e) {
        throw InputException.of(Objects.requireNonNull(input), e);
      }
    }
  }
}
