package dev.synod.data;

import de.siegmar.fastcsv.reader.CsvParseException;
import de.siegmar.fastcsv.reader.CsvReader;
import de.siegmar.fastcsv.reader.FieldMismatchStrategy;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What the start of a file shows of its delimiter, its header and its numbers.
 *
 * @param headerRow the line on which the header starts
 * @param padded whether spaces come between delimiters and quoted cells
 */
record Layout(Reading.Custom custom, long headerRow, boolean padded) {
  /** How much of a file it needs. */
  static final int HEAD_BYTES = 1 << 19;

  private static final String DELIMITERS = "\t;,|"; // of two that fit equally well, the first
  private static final int MOST_ROWS = 200;
  private static final int MOST_TITLES = 30;
  private static final Pattern PADDED = Pattern.compile("[,;\t] +\"|\" +[,;\t]");

  /** One that has something in it. */
  private record Row(long number, List<String> cells) {
    long filled() {
      return cells.stream().filter(cell -> !cell.isEmpty()).count();
    }

    boolean hasNumbers() {
      return cells.stream().anyMatch(cell -> Numerals.read(cell) != null);
    }

    /** Whether it could be a header, whose only numbers are years. */
    boolean hasNames() {
      return cells.stream()
          .allMatch(cell -> Numerals.read(cell) == null || cell.matches("(19|20)\\d\\d"));
    }
  }

  /** The first rows, as one delimiter parts them. */
  private record Parting(char delimiter, List<Row> rows) {
    /** The usual number of cells. */
    int width() {
      return rows.stream()
          .collect(
              Collectors.groupingBy(row -> row.cells.size(), TreeMap::new, Collectors.counting()))
          .descendingMap()
          .entrySet()
          .stream()
          .max(Map.Entry.comparingByValue())
          .map(Map.Entry::getKey)
          .orElse(0);
    }

    /**
     * How many rows it parts into the usual number, if that is several and the header is among
     * them.
     */
    long fit() {
      int width = width();
      return width < 2 || header() == null
          ? 0
          : rows.stream().filter(row -> row.cells.size() == width).count();
    }

    /** Past any titles, which are narrower, or leave cells empty. */
    @Nullable Row header() {
      int width = width();
      long widest = rows.stream().mapToLong(Row::filled).max().orElse(0);
      List<Row> wide =
          rows.stream()
              .limit(MOST_TITLES)
              .filter(row ->
                  row.cells.size() >= width
                      && row.cells.stream().skip(width).allMatch(String::isEmpty)
                      && (2 * row.filled() > widest || (widest == 2 && row.cells.get(0).isEmpty())))
              .toList();
      if (wide.isEmpty() || (!wide.get(0).hasNames() && !wide.get(0).equals(rows.get(0)))) {
        return null;
      }
      // A row that names groups of columns has gaps, and the names come next, with numbers after
      // them.
      boolean grouped =
          wide.size() > 2
              && wide.get(0).filled()
                  < wide.get(1).filled() - (wide.get(0).cells.get(0).isEmpty() ? 1 : 0)
              && !wide.get(0).hasNumbers()
              && !wide.get(1).hasNumbers()
              && wide.get(2).hasNumbers();
      return wide.get(grouped ? 1 : 0);
    }
  }

  static Layout of(byte[] head, String source, Format format) {
    boolean padded = PADDED.matcher(new String(head, StandardCharsets.ISO_8859_1)).find();
    long first = Objects.requireNonNullElse(format.headerRow(), 1);
    List<Parting> partings =
        (format.delimiter() == null ? DELIMITERS : format.delimiter().toString())
            .chars()
            .mapToObj(delimiter ->
                new Parting(
                    (char) delimiter, rows(head, source, format, (char) delimiter, padded, first)))
            .toList();
    Parting best = Collections.max(partings, Comparator.comparingLong(Parting::fit));
    if (best.fit() == 0) { // by the header alone; and under one name, a comma is part of a number
      best =
          Collections.max(
              partings,
              Comparator.comparingInt(
                  each -> each.rows.isEmpty() ? 0 : each.rows.get(0).cells.size()));
    }
    Row header = format.headerRow() == null ? best.header() : null;
    long headerRow =
        header != null ? header.number : best.rows.isEmpty() ? first : best.rows.get(0).number;
    char mark =
        Numerals.mark(
            best.rows.stream()
                .filter(row -> row.number > headerRow)
                .flatMap(row -> row.cells.stream().limit(100))
                .map(Numerals::read)
                .filter(Objects::nonNull));
    return new Layout(
        new Reading.Custom(format, best.delimiter, mark, null, null), headerRow, padded);
  }

  CsvReader<Line> open(InputStream in, String source) {
    return open(in, source, custom.format(), custom.delimiter(), padded);
  }

  private static CsvReader<Line> open(
      InputStream in, String source, Format format, char delimiter, boolean padded) {
    return CsvReader.builder()
        .fieldSeparator(delimiter)
        .detectBomHeader(true)
        .skipEmptyLines(false)
        .allowUnclosedQuote(false)
        .trimWhitespacesAroundQuotes(padded)
        .extraFieldStrategy(FieldMismatchStrategy.IGNORE)
        .missingFieldStrategy(FieldMismatchStrategy.IGNORE) // the message must name the column
        .build(new Line(source), in, Charset.forName(format.encoding()));
  }

  private static List<Row> rows(
      byte[] head, String source, Format format, char delimiter, boolean padded, long first) {
    List<Row> rows = new ArrayList<>();
    try {
      for (Line line : open(new ByteArrayInputStream(head), source, format, delimiter, padded)) {
        boolean hint =
            line.number() == 1 && line.size() > 0 && line.cell(0).matches("(?i)sep=.?"); // to Excel
        if (line.number() >= first
            && !line.isBlankFrom(0)
            && !hint
            && rows.add(new Row(line.number(), line.cells()))
            && rows.size() == MOST_ROWS) {
          break;
        }
      }
    } catch (CsvParseException e) {
      if (e.getCause() instanceof InputException limit) {
        throw limit;
      }
      return rows; // the wrong delimiter, the end of the head, or a fault that the full reading
      // will name
    }
    return rows;
  }
}
