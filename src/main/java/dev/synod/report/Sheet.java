package dev.synod.report;

import com.google.gson.stream.JsonWriter;
import de.siegmar.fastcsv.writer.CsvWriter;
import de.siegmar.fastcsv.writer.LineDelimiter;
import dev.synod.data.Cells;
import dev.synod.data.InputException;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;

/** Columns of results, written as CSV or JSON. */
public final class Sheet {
  private static final String FORMULA_STARTS = "=+-@";

  private final int rows;
  private final Map<String, IntFunction<Object>> columns = new LinkedHashMap<>();

  private long guarded;

  public Sheet(int rows) {
    this.rows = rows;
  }

  public int rows() {
    return rows;
  }

  public void addText(String name, List<String> cells) {
    add(name, cells::get);
  }

  /** Adds each column of {@code values}, {@code [row][column]}. */
  public void addColumns(IntFunction<String> names, double[][] values) {
    for (int i = 0; i < values[0].length; i++) {
      int column = i;
      add(names.apply(column), row -> values[row][column]);
    }
  }

  /** Some of the rows. */
  public Sheet only(int[] kept) {
    Sheet some = new Sheet(kept.length);
    columns.forEach((name, cells) -> some.add(name, row -> cells.apply(kept[row])));
    return some;
  }

  /**
   * A sheet, written out.
   *
   * @param guardedCells of text, that were given an apostrophe
   */
  public record Text(String header, String body, int rows, long guardedCells) {}

  public Text csv() {
    StringWriter header = new StringWriter();
    StringWriter body = new StringWriter();
    guarded = 0;
    try (CsvWriter names = CsvWriter.builder().lineDelimiter(LineDelimiter.LF).build(header);
        CsvWriter csv = CsvWriter.builder().lineDelimiter(LineDelimiter.LF).build(body)) {
      names.writeRecord(columns.keySet().stream().map(this::counted).toList());
      for (int row = 0; row < rows; row++) {
        CsvWriter.CsvWriterRecord record = csv.writeRecord();
        for (IntFunction<Object> column : columns.values()) {
          Object cell = column.apply(row);
          record.writeField(
              cell instanceof String text ? counted(text) : isAbsent(cell) ? "" : cell.toString());
        }
        record.endRecord();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return new Text(header.toString(), body.toString(), rows, guarded);
  }

  /** An object for each row, with commas between. */
  public Text json() {
    StringWriter out = new StringWriter();
    try (JsonWriter json = new JsonWriter(out)) {
      json.beginArray();
      for (int row = 0; row < rows; row++) {
        json.beginObject();
        for (Map.Entry<String, IntFunction<Object>> column : columns.entrySet()) {
          Object cell = column.getValue().apply(row);
          json.name(column.getKey());
          if (isAbsent(cell)) {
            json.nullValue();
          } else if (cell instanceof Number number) {
            json.value(number);
          } else {
            json.value(cell.toString());
          }
        }
        json.endObject();
      }
      json.endArray();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return new Text("", out.getBuffer().substring(1, out.getBuffer().length() - 1), rows, 0);
  }

  /** Adds a column of numbers or text. */
  public void add(String name, IntFunction<Object> cells) {
    if (columns.putIfAbsent(name, cells) != null) {
      throw new InputException(
          "--keep cannot copy "
              + InputException.quote(name)
              + ": the output has a column of that name");
    }
  }

  private static boolean isAbsent(Object cell) {
    return cell instanceof Double number && number.isNaN();
  }

  private String counted(String text) {
    String safe = inert(text);
    guarded += safe.length() - text.length();
    return safe;
  }

  /** Text that a spreadsheet would run as a formula gains a leading apostrophe. */
  public static String inert(String text) {
    String visible = text.strip();
    boolean formula =
        visible.length() > 1
            && FORMULA_STARTS.indexOf(visible.charAt(0)) >= 0
            && Double.isNaN(Cells.number(visible));

    return formula ? "'" + text : text;
  }
}
