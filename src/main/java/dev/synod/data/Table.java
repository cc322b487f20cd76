package dev.synod.data;

import static dev.synod.data.InputException.quote;

import java.io.Serializable;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Named columns of numbers or text. A table never changes. */
public final class Table implements Serializable {
  private static final long serialVersionUID = 1L;

  /** The most that are read from a file or a cluster. */
  public static final int MOST_COLUMNS = 20_000;

  private static final int NAMES_SHOWN = 12;

  private final String source;
  private final Map<String, Column> columns;
  private final int[] storedRows;
  private final int[] rowNumbers;

  private final Set<String> exactNames; // which no other spelling can stand for
  private final Map<String, String> spellings = new ConcurrentHashMap<>();

  Table(String source, Map<String, Column> columns, int[] rowNumbers) {
    this(source, columns, IntStream.range(0, rowNumbers.length).toArray(), rowNumbers, Set.of());
  }

  private Table(
      String source,
      Map<String, Column> columns,
      int[] storedRows,
      int[] rowNumbers,
      Set<String> exactNames) {
    this.exactNames = exactNames;
    this.source = source;
    this.columns = columns;
    this.storedRows = storedRows;
    this.rowNumbers = rowNumbers;
  }

  /**
   * Reads a file whose {@link Format} is told from itself, and logs any notices. {@link Source} has
   * other ways.
   *
   * @throws InputException if the file is missing, empty or malformed
   */
  public static Table read(Path file) {
    try (Source source =
        Source.open(
            file, Format.AUTO, notice -> LoggerFactory.getLogger(Table.class).warn(notice))) {
      return source.table();
    }
  }

  /** Starts a table from arrays. Messages about it use {@code name}. */
  public static Builder builder(String name) {
    return builder(name, Format.AUTO);
  }

  /** The same, for text whose decimal mark or order of dates is known. */
  public static Builder builder(String name, Format format) {
    return new Builder(name, format);
  }

  /** The file or name that this table came from. */
  public String source() {
    return source;
  }

  public int rows() {
    return storedRows.length;
  }

  public List<String> columns() {
    return List.copyOf(columns.keySet());
  }

  /** A column's cells, exactly as they were given. */
  public List<String> text(String column) {
    Column cells = column(column);
    return Arrays.stream(storedRows).mapToObj(cells::text).toList();
  }

  /**
   * A column's numbers, with NaN for a missing cell.
   *
   * @throws InputException if a cell holds anything else
   */
  public double[] numbers(String column) {
    return numbers(column, "");
  }

  /** The given rows, counted from 0, in the given order. */
  public Table select(int... rows) {
    return new Table(
        source,
        columns,
        Arrays.stream(rows).map(r -> storedRows[r]).toArray(),
        rowNumbers,
        exactNames);
  }

  /** Whether a column holds dates, whose numbers are days since 1970 began. */
  public boolean hasDates(String column) {
    Reading reading = column(column).reading();
    return reading != null && reading.notation().isDate();
  }

  /** The notation of each of these columns that it has. */
  public Map<String, Notation> findNotations(Collection<String> names) {
    Map<String, Notation> notations = new TreeMap<>();
    names.stream()
        .filter(this::has)
        .forEach(name -> notations.put(name, column(name).findNotation()));
    return notations;
  }

  /**
   * The same cells, read as the columns in {@code notations} were. Names there that differ only in
   * letter case or spacing must match exactly, so that one column never serves as two.
   */
  public Table readAs(Map<String, Notation> notations) {
    Set<String> exact = Set.of();
    if (!columns.keySet().containsAll(notations.keySet())) {
      exact =
          notations.keySet().stream()
              .collect(Collectors.groupingBy(Cells::folded))
              .values()
              .stream()
              .filter(alike -> alike.size() > 1)
              .flatMap(List::stream)
              .collect(Collectors.toSet());
    }
    Table table = new Table(source, new LinkedHashMap<>(columns), storedRows, rowNumbers, exact);
    notations.forEach((name, notation) ->
        table.columns.computeIfPresent(table.resolve(name), (_, cells) -> cells.readAs(notation)));
    return table;
  }

  boolean isText(String column) {
    return column(column).reading() != null;
  }

  /** A cell's number; NaN if it has none. */
  double number(String column, int row) {
    return column(column).number(storedRows[row]);
  }

  /** The same cells, whose rows are numbered from {@code first} in messages. */
  public Table numberedFrom(int first) {
    int[] numbers = new int[rowNumbers.length];
    IntStream.range(0, rows()).forEach(row -> numbers[storedRows[row]] = first + row);
    return new Table(source, columns, storedRows, numbers, exactNames);
  }

  /** A column's numbers, with NaN for any cell that has none. */
  double[] numbersOrNaN(String column) {
    Column cells = column(column);
    double[] values = new double[rows()];
    for (int row = 0; row < values.length; row++) {
      values[row] = cells.number(storedRows[row]);
    }
    return values;
  }

  /** With more columns, or others in place of those of the same name. */
  Table with(Map<String, Column> added) {
    Map<String, Column> all = new LinkedHashMap<>();
    columns.forEach((name, cells) -> all.put(name, new Column.Picked(cells, storedRows)));
    added.forEach((name, cells) -> all.put(resolve(name), cells));
    return new Table(
        source,
        all,
        IntStream.range(0, rows()).toArray(),
        Arrays.stream(storedRows).map(row -> rowNumbers[row]).toArray(),
        exactNames);
  }

  /** A column's cells at some rows. */
  Column pick(String column, int[] rows) {
    return new Column.Picked(
        column(column), Arrays.stream(rows).map(row -> storedRows[row]).toArray());
  }

  /** As {@link #numbers(String)}, adding {@code advice} to the message about a word. */
  double[] numbers(String column, String advice) {
    Column cells = column(column);
    double[] values = new double[rows()];
    for (int row = 0; row < values.length; row++) {
      values[row] = cells.number(storedRows[row]);
      if (Math.abs(values[row]) > 1e150) { // its square would overflow
        throw error(row, column, quote(cell(column, row)) + " is too large");
      }
      if (Double.isNaN(values[row]) && !Cells.isMissingNumber(cell(column, row))) {
        throw error(row, column, Reading.whyNot(cell(column, row), cells.reading(), advice));
      }
    }
    return values;
  }

  /** See {@link Column#cell}. */
  String cell(String column, int row) {
    return column(column).cell(storedRows[row]);
  }

  /** Whether a cell is empty or a usual spelling of missing. Rows count from 0. */
  public boolean isMissing(String column, int row) {
    return column(column).isMissing(storedRows[row]);
  }

  /** Whether the cell is meant as a number, even if it is badly written. */
  boolean looksNumeric(String column, int row) {
    return !Double.isNaN(column(column).number(storedRows[row]))
        || Cells.isDressedNumber(cell(column, row))
        || (hasDates(column) && !isMissing(column, row));
  }

  /** A category's name; null if the cell is missing. */
  @Nullable String label(String column, int row) {
    String cell = cell(column, row);
    if (cell.isEmpty()) {
      return null;
    }
    // A number has one name, however a spreadsheet has dressed it.
    boolean dressed =
        cell.indexOf(',') > 0 && !Double.isNaN(number(column, row)) && !hasDates(column);
    return dressed ? Cells.text(number(column, row)) : Cells.label(cell);
  }

  /** A fault in one cell. */
  public InputException error(int row, String column, String problem) {
    return new InputException(locate(row, column) + ": " + problem);
  }

  /** A row's number in messages. */
  public int numberOf(int row) {
    return rowNumbers[storedRows[row]];
  }

  /** The file, the row as an editor or spreadsheet numbers it, and the column. */
  String locate(int row, String column) {
    return source + ", row " + numberOf(row) + ", column " + quote(column);
  }

  /**
   * The column that a name means: its own, or the only one that differs just in letter case and
   * spacing. If there is none, the name.
   */
  public String resolve(String name) {
    if (columns.containsKey(name) || exactNames.contains(name)) {
      return name;
    }
    return spellings.computeIfAbsent(
        name,
        wanted -> {
          List<String> alike =
              columns.keySet().stream()
                  .filter(other -> Cells.folded(other).equals(Cells.folded(wanted)))
                  .toList();
          return alike.size() == 1 ? alike.get(0) : wanted;
        });
  }

  /** Whether a name means one of its columns. */
  public boolean has(String name) {
    return columns.containsKey(resolve(name));
  }

  /** Fails, suggesting the nearest name, unless the column exists. */
  public void require(String name) {
    if (has(name)) {
      return;
    }
    String hint =
        InputException.nearest(name, columns.keySet())
            .map(near -> "did you mean " + quote(near) + "?")
            .orElseGet(this::listColumns);
    throw new InputException(source + " has no column " + quote(name) + "; " + hint);
  }

  private String listColumns() {
    return columns.keySet().stream()
        .limit(NAMES_SHOWN)
        .map(InputException::quote)
        .collect(Collectors.joining(", ", "it has ", columns.size() > NAMES_SHOWN ? ", ..." : ""));
  }

  Column column(String name) {
    require(name);
    return Objects.requireNonNull(columns.get(resolve(name)));
  }

  /** Collects columns of equal length. */
  public static final class Builder {
    private final String name;
    private final Reading.Custom custom;
    private final Map<String, Column> columns = new LinkedHashMap<>();
    private int rows;

    private Builder(String name, Format format) {
      this.name = name;
      custom = Reading.Custom.of(format);
    }

    /** Adds numbers; NaN is a missing value. */
    public Builder numbers(String column, double... values) {
      return add(column, new Column.Numbers(values), values.length);
    }

    /** Adds text, which is read as a CSV file's would be; null is a missing value. */
    public Builder text(String column, @Nullable String... values) {
      Column.Text cells = new Column.Text(custom);
      for (String value : values) {
        cells.add(value == null ? "" : value);
      }
      return add(column, cells, values.length);
    }

    public Table build() {
      return new Table(
          name, new LinkedHashMap<>(columns), IntStream.rangeClosed(1, rows).toArray());
    }

    private Builder add(String column, Column cells, int length) {
      if (!columns.isEmpty() && length != rows) {
        throw new InputException(
            name + ": column " + quote(column) + " has " + length + " rows, not " + rows);
      }
      if (columns.putIfAbsent(column, cells) != null) {
        throw new InputException(name + ": column " + quote(column) + " is given twice");
      }
      rows = length;
      return this;
    }
  }
}
