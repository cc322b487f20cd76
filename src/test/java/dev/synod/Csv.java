package dev.synod;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.synod.data.Format;
import dev.synod.data.Source;
import dev.synod.data.Table;
import java.io.ByteArrayInputStream;
import java.util.Locale;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Generated CSV text, and the seeds that tests generate it from. */
final class Csv {
  private Csv() {}

  /** From 1 to the property {@code synod.seeds}, which is 1 unless a longer run sets it. */
  static IntStream streamSeeds() {
    return IntStream.rangeClosed(1, Integer.getInteger("synod.seeds", 1));
  }

  static String generate(String header, int rowCount, IntFunction<String> line) {
    return IntStream.range(0, rowCount)
        .mapToObj(line)
        .collect(Collectors.joining("\n", header + "\n", "\n"));
  }

  static Table generateTable(String header, int rowCount, IntFunction<String> line) {
    return parse(generate(header, rowCount, line));
  }

  /** Cells with commas between, and numbers to six decimals. */
  static String join(Object... cells) {
    return IntStream.range(0, cells.length)
        .mapToObj(i ->
            cells[i] instanceof Double number
                ? String.format(Locale.ROOT, "%.6f", number)
                : cells[i].toString())
        .collect(Collectors.joining(","));
  }

  static Source open(String text, Format format) {
    return Source.open(new ByteArrayInputStream(text.getBytes(UTF_8)), "t.csv", format, _ -> {});
  }

  static Table parse(String text) {
    try (Source source = open(text, Format.AUTO)) {
      return source.table();
    }
  }
}
