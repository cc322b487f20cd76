package dev.synod.data;

import java.text.Normalizer;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Numbers as spreadsheets show them: with a decimal comma, thousands, brackets, a currency or a
 * percent sign.
 */
final class Numerals {
  /** What {@link #mark} gives for a cell that shows neither. */
  static final char UNKNOWN = 0;

  private static final Pattern DRESS =
      Pattern.compile(
          "(\\()?([-+]?)(\\p{Sc}?) ?(-?)([\\d.,' ]*\\d[.,]?)([eE][-+]?\\d+)? ?([%\\p{Sc}]?)(-?)(\\))?");
  private static final Pattern EITHER = Pattern.compile("[1-9]\\d{0,2}[.,]\\d{3}");
  private static final Pattern WITH_POINT = digits("\\.", ",' ");
  private static final Pattern WITH_COMMA = digits(",", ".' ");

  private Numerals() {}

  /**
   * A cell, taken apart.
   *
   * @param symbol a currency's, a percent sign, or empty
   */
  record Numeral(boolean negative, String digits, String exponent, String symbol) {
    /** The decimal mark that it must have been written with. */
    char mark() {
      boolean point = WITH_POINT.matcher(digits).matches();
      return point == WITH_COMMA.matcher(digits).matches() ? UNKNOWN : point ? '.' : ',';
    }

    /** Whether it is one number with a decimal point, and another with a decimal comma. */
    boolean isAmbiguous() {
      return EITHER.matcher(digits).matches();
    }

    /** NaN if it cannot have been written with this mark. */
    double value(char mark) {
      if (!(mark == '.' ? WITH_POINT : WITH_COMMA).matcher(digits).matches()) {
        return Double.NaN;
      }
      StringBuilder plain = new StringBuilder(negative ? "-" : "");
      digits
          .chars()
          .filter(c -> c == mark || Character.isDigit(c))
          .forEach(c -> plain.append(c == mark ? '.' : (char) c));
      return symbol.equals("%") && exponent.isEmpty()
          ? Cells.number(plain + "e-2")
          : Cells.number(plain + exponent) / (symbol.equals("%") ? 100 : 1);
    }
  }

  /** Null if the cell is no number in any such dress. */
  static @Nullable Numeral read(String cell) {
    if (cell.isEmpty() || cell.length() > 64 || Character.isLetter(cell.charAt(0))) {
      return null;
    }
    Matcher parts =
        DRESS.matcher(
            Normalizer.normalize(cell, Normalizer.Form.NFKC)
                .replace('\u2212', '-')
                .replace('\u2019', '\''));
    if (!parts.matches()
        || (parts.group(1) == null) != (parts.group(9) == null)
        || cell.chars().anyMatch(c -> Character.getType(c) == Character.OTHER_NUMBER)) {
      return null;
    }
    String signs =
        (parts.group(1) == null ? "" : "-") + parts.group(2) + parts.group(4) + parts.group(8);
    String symbol = parts.group(3) + parts.group(7);
    boolean grade = parts.group(5).length() == 1 && !parts.group(8).isEmpty(); // such as 2-
    return grade || signs.length() > 1 || symbol.length() > 1
        ? null
        : new Numeral(
            signs.equals("-"),
            parts.group(5),
            Objects.requireNonNullElse(parts.group(6), ""),
            symbol);
  }

  /** The mark that most of some cells must have been written with. */
  static char mark(Stream<Numeral> cells) {
    int balance =
        cells.mapToInt(cell -> cell.mark() == '.' ? 1 : cell.mark() == ',' ? -1 : 0).sum();
    return balance > 0 ? '.' : balance < 0 ? ',' : UNKNOWN;
  }

  /** Groups are of three digits; or in India, of two before the last. */
  private static Pattern digits(String mark, String separators) {
    return Pattern.compile(
        "(\\d*|[1-9]\\d{0,2}([%s])(\\d{3}\\2)*\\d{3}|[1-9]\\d?(,\\d\\d)+,\\d{3})(%s\\d*)?"
            .formatted(separators, mark));
  }
}
