package dev.synod.data;

import java.io.Serializable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How a column's text is written. A model stores its training columns', and reads later files by
 * them. A component is null where nothing has settled it.
 *
 * @param dateOrder a value of {@code --dates}
 * @param baseYear the first of the hundred years that a two-digit year can mean
 * @param missing the spellings of a missing cell, if they are not the default ones
 */
public record Notation(
    @Nullable Character decimalMark,
    @Nullable Boolean percent,
    boolean isDate,
    @Nullable String dateOrder,
    @Nullable Integer baseYear,
    @Nullable List<String> missing)
    implements Serializable {
  /** Nothing is settled, except that plain numbers are not dates. */
  public static final Notation UNSETTLED = new Notation(null, null, false, null, null, null);

  static Notation ofNumbers(@Nullable Character decimalMark, @Nullable Boolean percent) {
    return new Notation(decimalMark, percent, false, null, null, null);
  }

  /** The notation of a column of dates. */
  public static Notation ofDates(@Nullable String dateOrder, @Nullable Integer baseYear) {
    return new Notation(null, null, true, dateOrder, baseYear, null);
  }

  Notation withMissing(@Nullable List<String> spellings) {
    return new Notation(decimalMark, percent, isDate, dateOrder, baseYear, spellings);
  }
}
