package dev.synod.cli;

import dev.synod.data.Format;
import dev.synod.data.InputException;
import dev.synod.data.Source;
import dev.synod.data.Table;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Gives a command the options that say how its tables are written, and reads them. */
public final class InputFlags {
  static final Path STANDARD_INPUT = Path.of("-");

  @Option(
      names = "--delimiter",
      order = 90,
      paramLabel = "CHAR",
      description = "Between cells: a character, or tab. Default: told from the file.")
  private @Nullable String delimiter;

  @Option(
      names = "--decimal",
      order = 91,
      paramLabel = "point|comma",
      description = "The decimal mark, where the file does not show it.")
  private @Nullable String decimal;

  @Option(
      names = "--dates",
      order = 92,
      paramLabel = "ORDER",
      description =
          "day-first, month-first, year-first or a pattern such as yyyyMMdd, where a column does not show it.")
  private @Nullable String dates;

  @Option(
      names = "--header-row",
      order = 93,
      paramLabel = "N",
      description = "The row that names the columns. Default: the first after any titles.")
  private @Nullable Integer headerRow;

  @Option(
      names = "--missing",
      order = 94,
      paramLabel = "LIST",
      description =
          "The spellings of a missing cell besides the empty one, with commas between, or none. Default: NA, NaN, null, ? and the like.")
  private @Nullable String missing;

  @Option(
      names = "--encoding",
      order = 95,
      paramLabel = "NAME",
      description = "The file's charset, such as windows-1252. Default: UTF-8.")
  private String encoding = "UTF-8";

  private boolean usedStandardInput;

  /** A file, or for {@code -} standard input. */
  Source open(Path file, Terminal terminal) {
    if (!file.equals(STANDARD_INPUT)) {
      return Source.open(file, format(), terminal::notice);
    }
    if (usedStandardInput) {
      throw new InputException("only one table can come from standard input");
    }
    usedStandardInput = true;
    return Source.open(System.in, "standard input", format(), terminal::notice);
  }

  Table read(Path file, Terminal terminal) {
    try (Source source = open(file, terminal)) {
      return source.table();
    }
  }

  public Format format() {
    String between = "tab".equals(delimiter) || "\\t".equals(delimiter) ? "\t" : delimiter;
    if (between != null && between.length() != 1) {
      throw new InputException(
          "--delimiter must be one character, or tab, not " + InputException.quote(between));
    }
    List<String> spellings =
        missing == null
            ? null
            : missing.equals("none") ? List.of() : List.of(missing.strip().split("\\s*,\\s*", -1));
    return Format.of(between == null ? null : between.charAt(0), decimal, dates, headerRow)
        .withMissing(spellings)
        .withEncoding(encoding);
  }
}
