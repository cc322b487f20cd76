package dev.synod.data;

import ch.randelshofer.fastdoubleparser.JavaDoubleParser;
import java.math.BigDecimal;
import java.text.Normalizer;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;

/** What the text of one cell means. */
public final class Cells {
  /** The default spellings of a missing cell, besides the empty one. */
  static final List<String> MISSING =
      List.of("NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "?");

  // Among numbers, in any letter case. Among labels they may be real ones.
  private static final Set<String> MISSING_NUMBER =
      Set.of(
          "na", "n/a", "n.a.", "n.a", "nan", "null", "none", "nil", "missing", "unknown", "-", "--",
          "---", "\u2013", "\u2014", ".", "..", "\\n", "<na>", "#div/0!", "#value!", "#num!",
          "#ref!", "#name?", "#null!");

  // These are meant as numbers, whether or not they can be read.
  private static final Pattern DRESSED_NUMBER =
      Pattern.compile(
          "(?i)[-+\u2212(]?\\p{Sc}?\\h?-?(\\d[\\d.,'\\h]*|inf|infinity)[%\\p{Sc}]?\\)?"
              + "|-?\\d+[.,]\\d+\\h?[\\p{L}\u00b0/]{1,5}");
  private static final Pattern MEASURE = Pattern.compile("-?\\d+(\\.\\d+)?\\h[\\p{L}\u00b0/]{1,8}");

  private static final Pattern SCIENTIFIC = Pattern.compile("-?\\d\\.\\d+[eE]\\+0\\d");

  private static final Pattern SPACES = Pattern.compile("[\\h\\v]+");

  private Cells() {}

  static boolean isMissing(String cell) {
    return cell.isEmpty() || (cell.length() <= 4 && MISSING.contains(cell));
  }

  static boolean isMissingNumber(String cell) {
    return isMissing(cell)
        || (cell.length() <= 7 && MISSING_NUMBER.contains(cell.toLowerCase(Locale.ROOT)));
  }

  /** Whether it is a number, with or without a unit after it. */
  static boolean isMeasure(String cell) {
    return !Double.isNaN(number(cell)) || MEASURE.matcher(cell).matches();
  }

  /** Without the spaces around it, of any width. */
  static String trimmed(String cell) {
    return StringUtils.strip(cell.strip(), " \u00a0\u202f\u200b\ufeff\0");
  }

  /** The value of a plain decimal number, and NaN for anything else. */
  public static double number(String cell) {
    return number(cell, 0, cell.length());
  }

  static double number(CharSequence text, int start, int end) {
    boolean digits = false;
    for (int i = start; i < end; i++) {
      char c = text.charAt(i);
      if (c >= '0' && c <= '9') {
        digits = true;
      } else if (c != '.' && c != '-' && c != '+' && c != 'e' && c != 'E') {
        return Double.NaN; // the parser would take 1d, 2f and hexadecimal
      }
      if (c == '-' && i > start && Character.isDigit(text.charAt(i - 1))) {
        return Double.NaN; // a date, which is far quicker told here than by an exception
      }
    }
    try {
      return digits ? JavaDoubleParser.parseDouble(text, start, end - start) : Double.NaN;
    } catch (NumberFormatException e) {
      return Double.NaN;
    }
  }

  /** Whether the writer meant a number, though not one that {@link #number} reads. */
  static boolean isDressedNumber(String cell) {
    return DRESSED_NUMBER.matcher(cell).matches();
  }

  /**
   * A category's name: the same for a whole number with ".0" or as NumPy saves it, and however
   * accents are encoded.
   */
  static String label(String cell) {
    if (cell.indexOf('+') > 0
        && SCIENTIFIC.matcher(cell).matches()
        && number(cell) == Math.rint(number(cell))) {
      return text(number(cell));
    }
    int point = cell.indexOf('.');
    boolean whole =
        point > 0
            && cell.chars().skip(point + 1L).allMatch(c -> c == '0')
            && !Double.isNaN(number(cell));
    return whole ? cell.substring(0, point) : spaced(cell);
  }

  /** The same for text that differs only in letter case, spacing, width or a final period. */
  static String folded(String text) {
    String plain =
        spaced(Normalizer.normalize(text, Normalizer.Form.NFKC)).strip().toLowerCase(Locale.ROOT);
    return plain.length() > 1 && plain.endsWith(".") ? StringUtils.chop(plain) : plain;
  }

  private static String spaced(String text) {
    return StringUtils.isAsciiPrintable(text) && !text.contains("  ")
        ? text
        : SPACES.matcher(Normalizer.normalize(text, Normalizer.Form.NFC)).replaceAll(" ");
  }

  /** The shortest text that {@link #number} reads back, with no exponent; empty for NaN. */
  static String text(double value) {
    if (!Double.isFinite(value)) {
      return Double.isNaN(value) ? "" : Double.toString(value);
    }
    return BigDecimal.valueOf(value).stripTrailingZeros().toPlainString();
  }
}
