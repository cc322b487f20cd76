package dev.synod.data;

import static dev.synod.data.InputException.quote;
import static org.apache.commons.lang3.ObjectUtils.firstNonNull;

import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * The numbers in a column of text, all read one way: plain, as {@link Numerals}, or as {@link
 * Dates}.
 *
 * @param values NaN for a cell that is not one
 * @param numeric whether more cells are numbers than are words
 * @param doubt why the cells that could be read in two ways were not; null if there are none
 */
@SuppressWarnings("ArrayRecordComponent")
record Reading(double[] values, boolean numeric, @Nullable String doubt, Notation notation)
    implements Serializable {
  private static final int EXAMPLE_COUNT = 4; // plain numbers, which may be compact dates
  private static final int GLANCE = 50; // cells that are not plain numbers

  /**
   * What is known of a column's file.
   *
   * @param mark the decimal mark that its first rows show
   * @param first the column's first batch, which settles how the later ones are read
   * @param trained the notation of the column that a model was fitted to
   */
  record Custom(
      Format format, char delimiter, char mark, @Nullable Column first, @Nullable Notation trained)
      implements Serializable {
    /** For text that comes from no file. */
    static Custom of(Format format) {
      return new Custom(format, ',', Numerals.UNKNOWN, null, null);
    }

    /** For the later batches of a column. */
    Custom after(Column batch) {
      return new Custom(format, delimiter, mark, batch, trained);
    }

    Custom withTrained(Notation notation) {
      return new Custom(format, delimiter, mark, first, notation);
    }

    /** What the options, the model and the first batch settle, in that order of precedence. */
    Notation findSettled() {
      Reading earlier = first == null ? null : first.reading();
      Notation batch = earlier == null ? Notation.UNSETTLED : earlier.notation;
      Notation model = trained == null ? batch : trained;
      return new Notation(
          firstNonNull(format.decimal(), batch.decimalMark()), // the model's: see chooseMark
          firstNonNull(model.percent(), batch.percent()),
          model.isDate(),
          firstNonNull(format.dates(), model.dateOrder(), batch.dateOrder()),
          firstNonNull(model.baseYear(), batch.baseYear()),
          null);
    }

    /** The spellings of a missing cell; null for the default ones. */
    @Nullable List<String> findMissing() {
      return format.missing() != null || trained == null ? format.missing() : trained.missing();
    }

    /** Whether 1.234 is a little over 1, unless its own column says otherwise. */
    boolean usesPoint() {
      Character settled = findSettled().decimalMark();
      if (settled != null || mark != Numerals.UNKNOWN) {
        return (settled == null ? mark : settled) == '.';
      }
      return delimiter == ','
          || getTrainedMark() == '.'
          || (delimiter != ';' && getTrainedMark() != ',');
    }

    char getTrainedMark() {
      Character stored = trained == null ? null : trained.decimalMark();
      return stored == null ? Numerals.UNKNOWN : stored;
    }
  }

  /** Given each cell's value as a {@link Cells#number plain number}, which it may overwrite. */
  static Reading of(double[] plain, IntFunction<String> cells, Custom custom) {
    int[] words =
        IntStream.range(0, plain.length)
            .filter(row -> Double.isNaN(plain[row]) && !Cells.isMissingNumber(cells.apply(row)))
            .toArray();
    long numberCount = count(plain);
    Notation settled = custom.findSettled();
    List<String> glance =
        Arrays.stream(Split.spread(GLANCE, words.length))
            .mapToObj(i -> cells.apply(words[i]))
            .toList();
    DateColumn column = new DateColumn(plain.length, cells, settled);
    Reading dates = null;
    if (2L * words.length > numberCount) {
      dates = column.readWords(glance);
    } else if (numberCount > 0
        && (settled.isDate() || (custom.trained == null && custom.first == null))) {
      List<String> examples =
          IntStream.range(0, plain.length)
              .filter(row -> !Double.isNaN(plain[row]))
              .limit(EXAMPLE_COUNT)
              .mapToObj(cells)
              .toList();
      dates = column.readDigits(examples, numberCount);
    }
    if (dates != null) {
      return dates;
    }
    if (words.length == 0 && custom.usesPoint() && !Boolean.TRUE.equals(settled.percent())) {
      boolean fractions = Arrays.stream(plain).anyMatch(value -> value % 1 > 0 || value % 1 < 0);
      Character mark = fractions ? Character.valueOf('.') : settled.decimalMark();
      return finished(plain, words, null, Notation.ofNumbers(mark, numberCount > 0 ? false : null));
    }
    boolean wordy =
        words.length > numberCount && glance.stream().allMatch(cell -> Numerals.read(cell) == null);
    return wordy
        ? finished(plain, words, null, Notation.UNSETTLED)
        : ofNumerals(plain, words, cells, custom);
  }

  private static Reading ofNumerals(
      double[] plain, int[] words, IntFunction<String> cells, Custom custom) {
    List<Numerals.@Nullable Numeral> all =
        IntStream.range(0, plain.length).mapToObj(row -> Numerals.read(cells.apply(row))).toList();
    List<Numerals.Numeral> read = all.stream().filter(Objects::nonNull).toList();
    Notation settled = custom.findSettled();
    char mark = settled.decimalMark() == null ? chooseMark(read, custom) : settled.decimalMark();
    String symbol =
        Boolean.TRUE.equals(settled.percent())
            ? "%"
            : read.stream()
                .map(Numerals.Numeral::symbol)
                .filter(each -> settled.percent() == null || !each.equals("%"))
                .collect(Collectors.groupingBy(each -> each, TreeMap::new, Collectors.counting()))
                .entrySet()
                .stream()
                .max(Map.Entry.comparingByValue())
                .map(Map.Entry::getKey)
                .orElse("");
    boolean doubtful = false;
    for (int row = 0; row < plain.length; row++) {
      Numerals.Numeral cell = all.get(row);
      if (cell != null) {
        boolean fits =
            cell.symbol().equals(symbol) || (cell.symbol().isEmpty() && !symbol.equals("%"));
        boolean unsettled = mark == Numerals.UNKNOWN && cell.isAmbiguous();
        doubtful |= unsettled;
        plain[row] =
            fits && !unsettled ? cell.value(mark == Numerals.UNKNOWN ? '.' : mark) : Double.NaN;
      }
    }
    boolean showsMark =
        mark != Numerals.UNKNOWN
            && read.stream().anyMatch(cell -> !StringUtils.isNumeric(cell.digits()));
    return finished(
        plain,
        words,
        doubtful
            ? "could be a decimal or have thousands; pass --decimal point or --decimal comma"
            : null,
        Notation.ofNumbers(
            showsMark ? Character.valueOf(mark) : settled.decimalMark(),
            read.isEmpty() ? null : symbol.equals("%")));
  }

  /** By the column, then the file, then the model, then the delimiter. */
  private static char chooseMark(List<Numerals.Numeral> cells, Custom custom) {
    if (custom.delimiter() == ',' && custom.mark() == '.') {
      return '.'; // there, 1,2 is more likely a list
    }
    char own = Numerals.mark(cells.stream());
    char trained = custom.getTrainedMark();
    long ambiguousCount = cells.stream().filter(Numerals.Numeral::isAmbiguous).count();
    if (own != Numerals.UNKNOWN) {
      // A few cells that contradict the model are errors, and do not decide how the others read.
      boolean isMinority =
          cells.stream().filter(cell -> cell.mark() == own).count() <= ambiguousCount;
      return trained != Numerals.UNKNOWN && isMinority ? trained : own;
    }
    boolean commas = cells.stream().anyMatch(cell -> cell.digits().contains(","));
    if (custom.mark() != Numerals.UNKNOWN
        || (trained != Numerals.UNKNOWN && (commas || !custom.usesPoint()))) {
      return custom.mark() == Numerals.UNKNOWN ? trained : custom.mark();
    }
    boolean wholes = ambiguousCount < cells.size();
    return custom.usesPoint() && (!commas || (wholes && custom.delimiter() == ','))
        ? '.'
        : Numerals.UNKNOWN;
  }

  private static Reading finished(
      double[] values, int[] words, @Nullable String doubt, Notation notation) {
    return new Reading(
        values,
        count(values) > Arrays.stream(words).filter(row -> Double.isNaN(values[row])).count(),
        doubt,
        notation);
  }

  private static long count(double[] values) {
    return Arrays.stream(values).filter(value -> !Double.isNaN(value)).count();
  }

  /** What is wrong with a cell that should be a number. */
  static String whyNot(String cell, @Nullable Reading reading, String advice) {
    Notation notation = reading == null ? Notation.UNSETTLED : reading.notation;
    Numerals.Numeral numeral = Numerals.read(cell);
    if (reading != null
        && reading.doubt() != null
        && (notation.isDate() || (numeral != null && numeral.isAmbiguous()))) {
      return quote(cell) + " " + reading.doubt();
    }
    if (notation.isDate()) {
      return quote(cell)
          + " is not a date written like the others"
          + (notation.dateOrder() == null
              ? ""
              : ", or like the training rows' (" + notation.dateOrder() + ")")
          + "; --dates names the order"
          + advice;
    }
    if (numeral != null
        && notation.percent() != null
        && numeral.symbol().equals("%") != notation.percent()) {
      return quote(cell)
          + (notation.percent() ? " has no" : " has a")
          + " percent sign, unlike the other cells or the training rows; write them all one way";
    }
    String problem =
        numeral != null
            ? " is not written like the other numbers; write it like -1234.5, or name the mark with --decimal"
            : Cells.isDressedNumber(cell) || Cells.isMeasure(cell)
                ? " is not a plain finite number; write it like -1234.5"
                : " is not a number";
    return quote(cell) + problem + advice;
  }
}
