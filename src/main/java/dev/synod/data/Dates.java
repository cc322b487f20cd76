package dev.synod.data;

import static java.time.temporal.ChronoField.AMPM_OF_DAY;
import static java.time.temporal.ChronoField.CLOCK_HOUR_OF_AMPM;
import static java.time.temporal.ChronoField.DAY_OF_MONTH;
import static java.time.temporal.ChronoField.HOUR_OF_DAY;
import static java.time.temporal.ChronoField.MINUTE_OF_HOUR;
import static java.time.temporal.ChronoField.MONTH_OF_YEAR;
import static java.time.temporal.ChronoField.NANO_OF_SECOND;
import static java.time.temporal.ChronoField.OFFSET_SECONDS;
import static java.time.temporal.ChronoField.SECOND_OF_MINUTE;
import static java.time.temporal.ChronoField.YEAR;
import static java.time.temporal.ChronoField.YEAR_OF_ERA;
import static java.time.temporal.IsoFields.QUARTER_OF_YEAR;

import java.text.ParsePosition;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalField;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** Parses dates, with any time of day, to days since 1970 began. */
final class Dates {
  static final String DAY_FIRST = "day-first";
  static final String MONTH_FIRST = "month-first";
  static final String YEAR_FIRST = "year-first";

  // In these patterns, _ stands for each of the usual separators.
  private static final String IN_ANY_ORDER =
      "uuuu_M_d|uuuu-MM|uuuu/MM|uuuu'M'MM|uuuu[-][ ]'Q'Q|'Q'Q[-][ ]uuuu|d.M.uuuu|MMM-uu"
          + "|d[-][ ]MMM[.][-][ ]uuuu|d[-][ ]MMMM[-][ ]uuuu|d[-][ ]MMM[.][-][ ]uu|d[-][ ]MMMM[-][ ]uu"
          + "|MMM[.][-][ ][d[,] ]uuuu|MMMM[-][ ][d[,] ]uuuu";
  private static final Map<String, String> PATTERNS_OF_ORDER =
      Map.of(
          DAY_FIRST, "d_M_uuuu|d/M/uu|dd-MM-uu|dd.MM.uu",
          MONTH_FIRST, "M/d/uuuu|M-d-uuuu|M/d/uu|MM-dd-uu|dd.MM.uu",
          YEAR_FIRST, "uu/M/d|uu-MM-dd|uu.MM.dd");
  private static final DateTimeFormatter TIME =
      new DateTimeFormatterBuilder()
          .appendPattern("[,][ ]['T']H:mm[:ss]")
          .appendFraction(NANO_OF_SECOND, 0, 9, true)
          .appendPattern("[ ][a][ ][XXX][XX]['UTC']")
          .toFormatter();
  private static final Map<String, List<Form>> FORMS_OF_ORDER = new ConcurrentHashMap<>();

  private final List<Form> forms;
  private final int baseYear;
  private Form lastForm; // tried first, since a column seldom has two

  private record Form(DateTimeFormatter formatter, boolean hasShortYear) {}

  /**
   * A parser for one thread.
   *
   * @param order one of the three constants, or a {@link DateTimeFormatter} pattern
   * @param baseYear the first of the hundred years that a two-digit year can mean
   * @throws IllegalArgumentException if {@code order} is neither
   */
  Dates(String order, int baseYear) {
    forms = FORMS_OF_ORDER.computeIfAbsent(order, Dates::compileForms);
    lastForm = forms.getFirst();
    this.baseYear = baseYear;
  }

  /** Whether the constructor takes {@code order}, and it can give a date. */
  static boolean isValidOrder(String order) {
    try {
      return !compileForms(order).isEmpty()
          && (PATTERNS_OF_ORDER.containsKey(order) || order.matches(".*[MQ].*"));
    } catch (IllegalArgumentException _) {
      return false;
    }
  }

  /** NaN if {@code cell} is no date. */
  double parseDays(String cell) {
    String text = cell.contains("ept") ? cell.replaceFirst("ept\\b", "ep") : cell; // Sept
    double days = parseDays(text, lastForm);
    for (int i = 0; i < forms.size() && Double.isNaN(days); i++) {
      days = parseDays(text, forms.get(i));
      lastForm = Double.isNaN(days) ? lastForm : forms.get(i);
    }
    return days;
  }

  /** Whether the last date that was parsed had a two-digit year. */
  boolean hadShortYear() {
    return lastForm.hasShortYear;
  }

  private double parseDays(String text, Form form) {
    ParsePosition position = new ParsePosition(0);
    try {
      TemporalAccessor fields = form.formatter.parseUnresolved(text, position);
      if (fields == null || position.getIndex() < text.length()) {
        return Double.NaN;
      }
      int year = getField(fields, YEAR, getField(fields, YEAR_OF_ERA, 2_000));
      int month = getField(fields, MONTH_OF_YEAR, 3 * getField(fields, QUARTER_OF_YEAR, 0) - 2);
      int hour = getField(fields, HOUR_OF_DAY, getField(fields, CLOCK_HOUR_OF_AMPM, 0));
      int halfDay = getField(fields, AMPM_OF_DAY, -1);
      long seconds =
          LocalDate.of(
                  form.hasShortYear ? baseYear + Math.floorMod(year - baseYear, 100) : year,
                  month,
                  getField(fields, DAY_OF_MONTH, 1))
              .atTime(
                  halfDay < 0 ? hour : hour % 12 + 12 * halfDay,
                  getField(fields, MINUTE_OF_HOUR, 0),
                  getField(fields, SECOND_OF_MINUTE, 0))
              .toEpochSecond(ZoneOffset.ofTotalSeconds(getField(fields, OFFSET_SECONDS, 0)));
      return (seconds + getField(fields, NANO_OF_SECOND, 0) / 1e9) / 86_400;
    } catch (DateTimeException | ArithmeticException _) {
      return Double.NaN;
    }
  }

  private static int getField(TemporalAccessor fields, TemporalField field, int defaultValue) {
    return fields.isSupported(field) ? Math.toIntExact(fields.getLong(field)) : defaultValue;
  }

  private static List<Form> compileForms(String order) {
    Stream<String> own =
        PATTERNS_OF_ORDER.containsKey(order)
            ? expandPatterns(PATTERNS_OF_ORDER.get(order))
            : Stream.of(order);
    return Stream.concat(own, expandPatterns(IN_ANY_ORDER))
        .map(pattern ->
            new Form(
                new DateTimeFormatterBuilder()
                    .parseCaseInsensitive()
                    .appendPattern(pattern)
                    .appendOptional(TIME)
                    .toFormatter(Locale.US),
                pattern.matches(".*(?<![uy])[uy]{2}(?![uy]).*")))
        .toList();
  }

  private static Stream<String> expandPatterns(String patterns) {
    return Arrays.stream(patterns.split("\\|", -1))
        .flatMap(pattern -> Stream.of("-", "/", ".").map(mark -> pattern.replace("_", mark)))
        .distinct();
  }
}
