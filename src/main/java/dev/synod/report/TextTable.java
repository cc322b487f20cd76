package dev.synod.report;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A table of numbers and words for people, in a terminal or on a page. */
public final class TextTable {
  private static final MathContext DIGITS = new MathContext(5);

  private final String caption;
  private final String alignment;
  private final boolean headed;
  private final List<String[]> rows = new ArrayList<>();

  /** A cell as a page shows it. */
  public record Cell(String text, char alignment, boolean header) {}

  private TextTable(String caption, String alignment, boolean headed) {
    this.caption = caption;
    this.alignment = alignment;
    this.headed = headed;
  }

  /**
   * A table whose first row is its header. A column with nothing under that is not shown.
   *
   * @param caption for a page; a terminal does without
   * @param alignment a letter for each column: {@code l} left, {@code r} right
   */
  public static TextTable headed(String caption, String alignment) {
    return new TextTable(caption, alignment, true);
  }

  /** A table of names and values. */
  public static TextTable facts(String caption) {
    return new TextTable(caption, "ll", false);
  }

  public TextTable row(@Nullable Object... cells) {
    rows.add(Arrays.stream(cells).map(TextTable::cell).toArray(String[]::new));
    return this;
  }

  /** Adds a name and its value, unless that is null. */
  public TextTable fact(String name, @Nullable Object value) {
    return value == null ? this : row(name, value);
  }

  public String caption() {
    return caption;
  }

  /** The cells that are shown, row by row. */
  public List<List<Cell>> cells() {
    int[] shown =
        IntStream.range(0, alignment.length())
            .filter(
                c -> rows.size() == 1 || rows.stream().skip(1).anyMatch(row -> !row[c].isEmpty()))
            .toArray();
    return IntStream.range(0, rows.size())
        .mapToObj(r ->
            Arrays.stream(shown)
                .mapToObj(c -> new Cell(rows.get(r)[c], alignment.charAt(c), (headed ? r : c) == 0))
                .toList())
        .toList();
  }

  /** Aligned with spaces. */
  @Override
  public String toString() {
    List<List<Cell>> cells = cells();
    int[] widths = new int[alignment.length()];
    for (List<Cell> row : cells) {
      for (int c = 0; c < row.size(); c++) {
        widths[c] = Math.max(widths[c], row.get(c).text.length());
      }
    }
    StringBuilder text = new StringBuilder();
    for (List<Cell> row : cells) {
      StringBuilder line = new StringBuilder();
      for (int c = 0; c < row.size(); c++) {
        Cell cell = row.get(c);
        String gap = " ".repeat(widths[c] - cell.text.length());
        line.append(cell.alignment == 'l' ? cell.text + gap : gap + cell.text).append("  ");
      }
      text.append(line.toString().stripTrailing()).append('\n');
    }
    return text.toString();
  }

  public static @Nullable String fixed(@Nullable Double value, int decimals) {
    return value == null ? null : String.format(Locale.ROOT, "%." + decimals + "f", value);
  }

  public static String grouped(double value) {
    return String.format(Locale.ROOT, "%,.0f", value);
  }

  /** Without line breaks, or the control codes with which a user's text could steer a terminal. */
  public static String oneLine(String text) {
    return text.replaceAll("\\p{Cc}+", " ");
  }

  private static String cell(@Nullable Object value) {
    if (value instanceof Double number && Double.isFinite(number)) {
      BigDecimal rounded = BigDecimal.valueOf(number).round(DIGITS).stripTrailingZeros();
      boolean extreme = number != 0 && (Math.abs(number) < 1e-4 || Math.abs(number) >= 1e12);
      return extreme ? String.format(Locale.ROOT, "%.4e", number) : rounded.toPlainString();
    }
    return value == null ? "" : oneLine(value.toString());
  }
}
