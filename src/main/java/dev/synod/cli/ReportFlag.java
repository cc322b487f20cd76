package dev.synod.cli;

import dev.synod.data.InputException;
import dev.synod.report.Canvas;
import dev.synod.report.Page;
import java.nio.file.Path;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Gives a command {@code --report}. */
final class ReportFlag {
  private static final String NAME = "--report";

  @Option(
      names = NAME,
      order = 2,
      paramLabel = "FILE.html",
      description = "Also write a page of charts.")
  private @Nullable Path file;

  boolean isWanted() {
    return file != null;
  }

  /** Fails, before any work, if the page could not be written. */
  void check(@Nullable Path... inputs) {
    if (file != null) {
      BaseCommand.checkOutput(NAME, file, inputs);
      Canvas.check();
    }
  }

  /** Fails if the page and another output would be one file. */
  void checkApartFrom(@Nullable Path other) {
    if (file != null
        && other != null
        && file.toAbsolutePath().normalize().equals(other.toAbsolutePath().normalize())) {
      throw new InputException(NAME + " and --out name the same file");
    }
  }

  void write(Supplier<Page> page) {
    if (file != null) {
      page.get().write(file);
    }
  }
}
