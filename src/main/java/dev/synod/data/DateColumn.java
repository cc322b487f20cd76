package dev.synod.data;

import static dev.synod.data.Dates.DAY_FIRST;
import static dev.synod.data.Dates.MONTH_FIRST;
import static dev.synod.data.Dates.YEAR_FIRST;

import java.time.LocalDate;
import java.time.Year;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * Finds the one order of day, month and year in which a column's dates are written.
 *
 * @param settled the order and the base year, if an option, a model or an earlier batch gives them
 */
record DateColumn(int rowCount, IntFunction<String> cells, Notation settled) {
  private static final List<String> COMPACT_PATTERNS =
      List.of(
          "uuuuMMdd",
          "uuuuMMddHHmm",
          "uuuuMMddHHmmss",
          "uuuuMM",
          "uuMMdd",
          "ddMMuu",
          "MMdduu",
          "ddMMuuuu",
          "MMdduuuu");
  private static final List<String> RIVAL_ORDERS = List.of(YEAR_FIRST, "MMM-dd");
  private static final int MIN_EVIDENCE = 5; // distinct dates, before chance is ruled out
  private static final int MOST_OF_A_MONTH = 20;
  private static final int MAX_YEARS_AHEAD = 10;

  /** The column under one order. {@code days} has NaN for a cell that is no date. */
  @SuppressWarnings("ArrayRecordComponent")
  private record Candidate(
      String order, @Nullable Integer baseYear, double[] days, double[] valid) {
    boolean agreesWith(Candidate other) {
      return Arrays.equals(days, other.days);
    }

    boolean isSorted() {
      return IntStream.range(1, valid.length).allMatch(i -> valid[i] >= valid[i - 1])
          || IntStream.range(1, valid.length).allMatch(i -> valid[i] <= valid[i - 1]);
    }

    boolean hasDistinct(int count) {
      return Arrays.stream(valid).distinct().limit(count).count() == count;
    }
  }

  /** Reads a column with these {@code words}, or returns null if most of them are not dates. */
  @Nullable Reading readWords(List<String> words) {
    List<String> orders =
        settled.dateOrder() == null
            ? List.of(DAY_FIRST, MONTH_FIRST, YEAR_FIRST)
            : List.of(settled.dateOrder(), DAY_FIRST, MONTH_FIRST);
    List<Dates> parsers = orders.stream().map(order -> new Dates(order, 2_000)).toList();
    long dateCount =
        words.stream()
            .filter(word -> parsers.stream().anyMatch(each -> !Double.isNaN(each.parseDays(word))))
            .count();
    if (2 * dateCount <= words.size() || words.stream().allMatch(DateColumn::isSeason)) {
      return null;
    }
    if (settled.dateOrder() != null) {
      return accept(parseColumn(settled.dateOrder()), true);
    }
    Candidate dayFirst = parseColumn(DAY_FIRST);
    // Where every form shows its own order, one pass is enough.
    boolean showsOrder =
        dayFirst.baseYear == null
            && IntStream.range(0, rowCount)
                .mapToObj(cells)
                .noneMatch(cell -> cell.length() > 2 && isOpenPrefix(cell));
    return showsOrder ? accept(dayFirst, false) : chooseOrder(dayFirst);
  }

  /**
   * Reads plain numbers such as 20240131, or returns null unless all {@code count} are dates, or so
   * many that the others must be slips.
   */
  @Nullable Reading readDigits(List<String> examples, long count) {
    if (examples.stream().noneMatch(cell -> cell.length() >= 6 && StringUtils.isNumeric(cell))) {
      return null;
    }
    boolean isSettled = settled.dateOrder() != null && settled.dateOrder().matches("[uyMdHms]+");
    List<Candidate> candidates =
        (isSettled ? Stream.ofNullable(settled.dateOrder()) : COMPACT_PATTERNS.stream())
            .filter(order ->
                2
                        * examples.stream()
                            .filter(cell -> !Double.isNaN(new Dates(order, 2_000).parseDays(cell)))
                            .count()
                    >= examples.size())
            .map(this::parseColumn)
            .filter(each ->
                isSettled
                    ? settled.isDate() || 2L * each.valid.length > count
                    : isBeyondChance(each, count))
            .toList();
    int maxCount = candidates.stream().mapToInt(each -> each.valid.length).max().orElse(0);
    List<Candidate> fullest =
        candidates.stream().filter(each -> each.valid.length == maxCount).toList();
    if (fullest.isEmpty()) {
      return null;
    }
    List<Candidate> sorted = fullest.stream().filter(Candidate::isSorted).toList();
    List<Candidate> best = sorted.isEmpty() ? fullest : sorted;
    Candidate first = best.getFirst();
    return best.stream()
        .filter(rival -> !first.order.startsWith("uuuu") && !rival.agreesWith(first))
        .findFirst()
        .map(rival ->
            refuse(
                first,
                rival,
                "the pattern %s or %s; pass one to --dates"
                    .formatted(first.order, rival.order)
                    .replace("uu", "yy")))
        .orElseGet(() -> accept(first, true));
  }

  private boolean isBeyondChance(Candidate candidate, long count) {
    boolean isComplete =
        candidate.valid.length == count
            && (settled.isDate() || candidate.hasDistinct(MIN_EVIDENCE));
    return (isComplete
            || (candidate.valid.length > 0.9 * count && candidate.hasDistinct(4 * MIN_EVIDENCE)))
        && Arrays.stream(candidate.valid)
            .allMatch(days -> Math.abs(toDate(days).getYear() - 2_000) <= 100);
  }

  private Reading chooseOrder(Candidate dayFirst) {
    List<Candidate> candidates = new ArrayList<>(List.of(dayFirst, parseColumn(MONTH_FIRST)));
    if (dayFirst.baseYear != null || dayFirst.valid.length < rowCount) {
      RIVAL_ORDERS.forEach(order -> candidates.add(parseColumn(order)));
    }
    int maxCount = candidates.stream().mapToInt(each -> each.valid.length).max().orElseThrow();
    candidates.removeIf(each -> each.valid.length < maxCount);
    Candidate first = candidates.getFirst();
    // With a short year, it is worth storing that the year is last even if months and days could
    // swap.
    boolean isOrderShown =
        candidates.stream()
            .filter(each -> first.baseYear == null || !each.order.equals(MONTH_FIRST))
            .noneMatch(each -> !each.order.equals(first.order) && each.agreesWith(first));
    candidates.removeIf(each -> each.agreesWith(first));
    for (Candidate rival : candidates.reversed()) {
      if (rival.order.equals(MONTH_FIRST)) {
        return refuse(
            first,
            rival,
            "its day or its month first; pass --dates day-first or --dates month-first");
      }
      if (rival.isSorted() && !first.isSorted() && rival.hasDistinct(MIN_EVIDENCE)) {
        return accept(rival, true);
      }
      if (!isMorePlausible(first, rival)) {
        return refuse(
            first,
            rival,
            "a year or a day as its last number; pass --dates with day-first, month-first, year-first or a pattern such as MMM-dd");
      }
    }
    return accept(first, isOrderShown);
  }

  /**
   * Days that are misread as years spread the dates over decades, and leave few days of the month.
   */
  private static boolean isMorePlausible(Candidate yearLast, Candidate rival) {
    if (yearLast.isSorted() && !rival.isSorted()) {
      return true;
    }
    double[] daysOfMonth =
        Arrays.stream(yearLast.valid).map(days -> toDate(days).getDayOfMonth()).toArray();
    return computeRange(yearLast.valid) <= computeRange(rival.valid) + 2
        && (yearLast.isSorted()
            || !yearLast.hasDistinct(MOST_OF_A_MONTH)
            || computeRange(daysOfMonth) >= MOST_OF_A_MONTH);
  }

  private Candidate parseColumn(String order) {
    Integer baseYear = settled.baseYear();
    Dates parser = new Dates(order, baseYear == null ? 2_000 : baseYear);
    BitSet shortYears = new BitSet();
    double[] days = new double[rowCount];
    for (int row = 0; row < rowCount; row++) {
      days[row] = parser.parseDays(cells.apply(row));
      if (!Double.isNaN(days[row]) && parser.hadShortYear()) {
        shortYears.set(toDate(days[row]).getYear() % 100);
      }
    }
    if (baseYear == null && !shortYears.isEmpty()) {
      Notation based = Notation.ofDates(order, chooseBaseYear(shortYears.stream().toArray()));
      return new DateColumn(rowCount, cells, based).parseColumn(order);
    }
    return new Candidate(
        order, baseYear, days, Arrays.stream(days).filter(each -> !Double.isNaN(each)).toArray());
  }

  /** Starts the century in the widest gap between the sorted {@code years}, and ends it soon. */
  private static int chooseBaseYear(int[] years) {
    IntUnaryOperator gapBefore =
        i -> Math.floorMod(years[i] - years[Math.floorMod(i - 1, years.length)] - 1, 100) + 1;
    int firstIndex =
        IntStream.range(0, years.length)
            .boxed()
            .max(Comparator.comparingInt(gapBefore::applyAsInt))
            .orElseThrow();
    int gap = gapBefore.applyAsInt(firstIndex);
    int now = Year.now(ZoneOffset.UTC).getValue();
    int latestFirstYear = Math.min(now + 1, now + MAX_YEARS_AHEAD - (100 - gap));
    int firstYear = latestFirstYear - Math.floorMod(latestFirstYear - years[firstIndex], 100);
    return Math.min(firstYear - gap / 2, now + MAX_YEARS_AHEAD - 99);
  }

  private static Reading accept(Candidate chosen, boolean isOrderShown) {
    return new Reading(
        chosen.days,
        true,
        null,
        Notation.ofDates(isOrderShown ? chosen.order : null, chosen.baseYear));
  }

  /** Leaves NaN wherever the two candidates differ. */
  private static Reading refuse(Candidate first, Candidate second, String alternatives) {
    double[] agreed = new double[first.days.length];
    Arrays.setAll(
        agreed, row -> first.days[row] == second.days[row] ? first.days[row] : Double.NaN);
    return new Reading(agreed, true, "could have " + alternatives, Notation.ofDates(null, null));
  }

  /** Whether it starts like 1/ or 12-, as a date does whose order is open. */
  private static boolean isOpenPrefix(String cell) {
    return Character.isDigit(cell.charAt(0))
        && ("-/".indexOf(cell.charAt(1)) >= 0 || "-/".indexOf(cell.charAt(2)) >= 0);
  }

  /** Such as 2009-10, for a year and the next. */
  private static boolean isSeason(String cell) {
    return cell.matches("\\d{4}[-/]\\d\\d")
        && (Integer.parseInt(cell.substring(0, 4)) + 1) % 100
            == Integer.parseInt(cell.substring(5));
  }

  private static LocalDate toDate(double days) {
    return LocalDate.ofEpochDay((long) Math.floor(days));
  }

  private static double computeRange(double[] values) {
    return Arrays.stream(values).max().orElse(0) - Arrays.stream(values).min().orElse(0);
  }
}
