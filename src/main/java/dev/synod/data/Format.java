package dev.synod.data;

import static dev.synod.data.InputException.quote;

import java.io.Serializable;
import java.nio.charset.Charset;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How a file is written. Whatever is null is told from the file itself, or has its default.
 *
 * @param delimiter between cells
 * @param decimal the mark in a number: a point or a comma
 * @param dates day-first, month-first, year-first, or a {@code DateTimeFormatter} pattern
 * @param headerRow counted from 1; rows above it are skipped
 * @param missing the spellings of a missing cell besides the empty one, in place of NA and the like
 * @param encoding the name of a charset
 */
public record Format(
    @Nullable Character delimiter,
    @Nullable Character decimal,
    @Nullable String dates,
    @Nullable Integer headerRow,
    @Nullable List<String> missing,
    String encoding)
    implements Serializable {
  /** Everything is told from the file, which is UTF-8. */
  public static final Format AUTO = of(null, null, null, null);

  public Format {
    if (delimiter != null && "\"\r\n".indexOf(delimiter) >= 0) {
      throw new InputException("--delimiter cannot be a quotation mark or a line end");
    }
    if (decimal != null && decimal != '.' && decimal != ',') {
      throw new InputException("--decimal must be point or comma");
    }
    if (headerRow != null && headerRow < 1) {
      throw new InputException("--header-row must be at least 1, not " + headerRow);
    }
    if (dates != null && !Dates.isValidOrder(dates)) {
      throw new InputException(
          "--dates must be day-first, month-first, year-first or a pattern with a month, such as yyyyMMdd, not "
              + quote(dates));
    }
    try {
      encoding = Charset.forName(encoding).name();
    } catch (IllegalArgumentException e) {
      throw new InputException(
          "--encoding must name a charset, such as windows-1252, not " + quote(encoding), e);
    }
    missing = missing == null ? null : List.copyOf(missing);
  }

  /** From the options as they are written: see {@code --decimal} and {@code --dates}. */
  public static Format of(
      @Nullable Character delimiter,
      @Nullable String decimal,
      @Nullable String dates,
      @Nullable Integer headerRow) {
    if (decimal != null && !decimal.matches("point|comma|[.,]")) {
      throw new InputException("--decimal must be point or comma, not " + quote(decimal));
    }
    Character mark = decimal == null ? null : decimal.matches("point|\\.") ? '.' : ',';
    return new Format(delimiter, mark, dates, headerRow, null, "UTF-8");
  }

  /** See {@code --missing}. */
  public Format withMissing(@Nullable List<String> spellings) {
    return new Format(delimiter, decimal, dates, headerRow, spellings, encoding);
  }

  /** See {@code --encoding}. */
  public Format withEncoding(String charsetName) {
    return new Format(delimiter, decimal, dates, headerRow, missing, charsetName);
  }
}
