package dev.synod.data;

import static dev.synod.data.InputException.quote;

import de.siegmar.fastcsv.reader.CsvParseException;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.zip.GZIPInputStream;
import org.jspecify.annotations.Nullable;

/** Reads delimited text into tables, a batch of rows at a time. */
final class CsvFile {
  private static final int MOST_CHARACTERS = 1_000_000_000; // of one column of one table
  private static final int MOST_LINES = 2_000_000_000;
  private static final String ADVICE =
      "; if the header or the delimiter was mistaken, pass --header-row or --delimiter";

  private final String source;
  private final Consumer<String> notices;
  private final Layout layout;
  private final Iterator<Line> lines;
  private final List<String> names;
  private long lastRow;
  private long rowsRead;
  private List<Column.Text> first = List.of();
  private int blankLines;
  private boolean toldOfEmptyRow;
  private boolean emptyRow; // whether one has come since the last with anything in it

  CsvFile(InputStream raw, String source, Format format, Consumer<String> notices) {
    this.source = source;
    this.notices = notices;
    try {
      InputStream in = new BufferedInputStream(raw, 1 << 16);
      if (Arrays.equals(peek(in, 2), new byte[] {0x1f, (byte) 0x8b})) {
        in = new BufferedInputStream(new GZIPInputStream(in, 1 << 16), 1 << 16);
      }
      layout = Layout.of(peek(in, Layout.HEAD_BYTES), source, format);
      lines = layout.open(in, source).iterator();
    } catch (IOException e) {
      throw new InputException(source + ": " + e.getMessage(), e);
    }
    names = header();
  }

  int width() {
    return names.size();
  }

  /** Up to so many more rows; null once there are none. */
  @Nullable Table next(int most) {
    List<Column.Text> cells =
        IntStream.range(0, width())
            .mapToObj(i ->
                new Column.Text(
                    first.isEmpty() ? layout.custom() : layout.custom().after(first.get(i))))
            .toList();
    first = first.isEmpty() ? cells : first;
    IntStream.Builder numbers = IntStream.builder();
    int count = 0;

    for (Line line; count < most && (line = nextLine()) != null; ) {
      if (line.isBlankFrom(0) && !(width() == 1 && line.isQuotedBlank())) {
        blankLines++;
        emptyRow |= line.size() > 1;
        continue;
      }
      check(line);
      if (isRepeatedHeader(line)) {
        continue;
      }
      int number = (int) line.number();
      // With one column, a blank line between rows is how a missing cell is written.
      for (; blankLines > 0 && width() == 1; blankLines--, count++) {
        cells.get(0).add("");
        numbers.add(number - blankLines);
      }
      if (emptyRow && rowsRead + count > 0 && !toldOfEmptyRow) {
        toldOfEmptyRow = true;
        notices.accept(
            source
                + ": rows with no cells filled, such as the one before row "
                + number
                + ", are skipped; to keep one, write NA in a cell");
      }
      emptyRow = false;
      for (int i = 0; i < width(); i++) {
        line.copy(i, cells.get(i));
      }
      numbers.add(number);
      count++;
      if (count % 1_024 == 0) {
        requireRoom(cells, count);
      }
    }
    int[] rows = numbers.build().toArray();
    if (count == 0 && rowsRead == 0) {
      throw new InputException(source + " has a header but no rows");
    }
    rowsRead += count;
    Map<String, Column> columns = new LinkedHashMap<>();
    for (int i = 0; i < width(); i++) {
      columns.putIfAbsent(names.get(i), cells.get(i));
    }
    return count == 0 ? null : new Table(source, columns, rows);
  }

  private List<String> header() {
    boolean titled = false;
    Line line = nextLine();
    for (; line != null && line.number() < layout.headerRow(); line = nextLine()) {
      titled |= !line.isBlankFrom(0);
    }
    if (line == null || line.isBlankFrom(0)) {
      throw new InputException(
          source + (titled ? " has no row " + layout.headerRow() : " is empty"));
    }
    List<String> cells = new ArrayList<>(line.cells());
    if (line.undecodable() >= 0 || cells.stream().anyMatch(name -> name.indexOf('\0') >= 0)) {
      throw error(describeUndecodable());
    }
    while (cells.size() > 1 && cells.get(cells.size() - 1).isEmpty()) {
      cells.remove(cells.size() - 1);
    }
    Set<String> seen = new HashSet<>();
    for (String name : cells) {
      if (!name.isEmpty() && !seen.add(name)) {
        throw error(": two columns are named " + quote(name) + ADVICE);
      }
    }
    if (titled && layout.custom().format().headerRow() == null) {
      notices.accept(
          source
              + ": row "
              + line.number()
              + " is taken as the header, and what is above it is skipped; --header-row names another");
    }
    return cells;
  }

  private void check(Line line) {
    int found = line.size();
    if (found < width() || !line.isBlankFrom(width())) {
      throw error(
          (found < width() ? column(found) : ", column " + (width() + 1))
              + ": the header has "
              + width()
              + " cells and this row has "
              + found
              + (line.number() < layout.headerRow() + 20 ? ADVICE : ""));
    }
    if (line.undecodable() >= 0) {
      throw error(column(line.undecodable()) + describeUndecodable());
    }
    if (line.number() > MOST_LINES) {
      throw new InputException(source + " has more lines than the limit, " + MOST_LINES);
    }
  }

  /** As files that were joined end to end have. */
  private boolean isRepeatedHeader(Line line) {
    boolean repeated =
        width() > 1
            && !line.startsLikeNumber(0)
            && IntStream.range(0, width()).allMatch(i -> line.cell(i).equals(names.get(i)));
    if (repeated) {
      notices.accept(source + ", row " + line.number() + " repeats the header, and is left out");
    }
    return repeated;
  }

  private void requireRoom(List<Column.Text> cells, int count) {
    if ((long) count * width() > Matrix.MOST_VALUES
        || cells.stream().anyMatch(column -> column.length() > MOST_CHARACTERS)) {
      throw error(
          ": a table in memory is limited to %d cells, and %d characters in a column"
              .formatted(Matrix.MOST_VALUES, MOST_CHARACTERS));
    }
  }

  private @Nullable Line nextLine() {
    try {
      Line line = lines.hasNext() ? lines.next() : null;
      lastRow = line == null ? lastRow : line.number();
      return line;
    } catch (UncheckedIOException e) {
      throw new InputException(
          source
              + ", after row "
              + lastRow
              + ": "
              + Objects.requireNonNull(e.getCause()).getMessage(),
          e);
    } catch (CsvParseException e) {
      if (e.getCause() instanceof InputException fault) {
        throw fault;
      }
      Throwable reason = e.getCause() == null ? e : e.getCause();
      throw new InputException(
          source + ", row " + (lastRow + 1) + " is not valid CSV: " + reason.getMessage(), e);
    }
  }

  private static byte[] peek(InputStream in, int bytes) throws IOException {
    in.mark(bytes);
    byte[] head = in.readNBytes(bytes);
    in.reset();
    return head;
  }

  private String describeUndecodable() {
    return ": the text is not "
        + layout.custom().format().encoding()
        + "; save the file as CSV UTF-8, or pass --encoding";
  }

  private String column(int index) {
    return ", column " + quote(names.get(index));
  }

  private InputException error(String rest) {
    return new InputException(source + ", row " + lastRow + rest);
  }
}
