package dev.synod.data;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Delimited UTF-8 text with a header, which may be compressed by gzip, ready to be read once. */
public final class Source implements AutoCloseable {
  private static final int BATCH_CELLS =
      200_000; // few enough that a batch is garbage before it is collected
  private static final int MOST_BATCH_ROWS = 16_384;

  private final InputStream in;
  private final String name;
  private final CsvFile csv;

  private Source(InputStream in, String name, Format format, Consumer<String> notices) {
    this.in = in;
    this.name = name;
    try {
      csv = new CsvFile(in, name, format, notices);
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  /** Reads as far as the header. {@code notices} hears of rows that are skipped. */
  public static Source open(Path file, Format format, Consumer<String> notices) {
    try {
      if (Files.isDirectory(file)) {
        throw new IOException();
      }
      return new Source(new FileInputStream(file.toFile()), file.toString(), format, notices);
    } catch (IOException e) {
      throw InputException.of(
          file, Files.exists(file) ? e : new NoSuchFileException(file.toString()));
    }
  }

  /** The same for a stream, which messages call by {@code name}. */
  public static Source open(InputStream in, String name, Format format, Consumer<String> notices) {
    return new Source(in, name, format, notices);
  }

  /** What messages call it. */
  public String name() {
    return name;
  }

  /** Every row. */
  public Table table() {
    Table table = csv.next(Integer.MAX_VALUE);
    if (table == null) {
      throw new IllegalStateException("the rows have been read");
    }
    return table;
  }

  /** The rows in small tables, each read when it is asked for. */
  public Iterator<Table> batches() {
    int rows = Math.min(MOST_BATCH_ROWS, Math.max(256, BATCH_CELLS / csv.width()));
    return Stream.generate(() -> Optional.ofNullable(csv.next(rows)))
        .takeWhile(Optional::isPresent)
        .map(Optional::orElseThrow)
        .iterator();
  }

  @Override
  public void close() {
    try {
      in.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
