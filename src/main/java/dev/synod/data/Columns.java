package dev.synod.data;

import static dev.synod.data.InputException.quote;

import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The user's choice of columns, from which an encoding is learned.
 *
 * @param features the experts'; null for every column that has no other use
 * @param gateFeatures null for the experts' terms
 * @param categorical read as labels even if they hold numbers
 * @param degree of the polynomial in each of the numeric {@code features}
 */
public record Columns(
    List<String> targets,
    Target.Kind kind,
    @Nullable List<String> features,
    @Nullable List<String> gateFeatures,
    List<String> ignored,
    List<String> categorical,
    int degree,
    LetterCase letterCase) {
  private static final int LEAST_ROWS_OF_AN_IDENTIFIER = 10;
  private static final int MAX_FEW_VALUES = 20;
  static final Pattern KEY =
      Pattern.compile(
          "(?i:(.*[ _.-])?id|id[ _.-].*|row[ _.]?(id|names?|num|number)|unnamed: 0)|.*\\p{Ll}I[dD]");
  // These may name measurements too.
  private static final Pattern COUNTER =
      Pattern.compile("(?i)(.*[ _.-])?(key|no\\.?|nr|#)|index|idx|row");

  /** Learns from training rows that all have their targets. */
  public Encoding learn(Table table, RowWeights weights, Consumer<String> notices) {
    return learn(table, table.rows(), weights, notices);
  }

  /** The same from a sample of a table of {@code allRows}, which has each column's extremes. */
  public Encoding learn(Table table, int allRows, RowWeights weights, Consumer<String> notices) {
    return in(table).learnResolved(table, allRows, weights, notices);
  }

  /** With each name as the table spells it. */
  private Columns in(Table table) {
    UnaryOperator<List<String>> resolve = names -> names.stream().map(table::resolve).toList();
    return new Columns(
        resolve.apply(targets),
        kind,
        features == null ? null : resolve.apply(features),
        gateFeatures == null ? null : resolve.apply(gateFeatures),
        resolve.apply(ignored),
        resolve.apply(categorical),
        degree,
        letterCase);
  }

  private Encoding learnResolved(
      Table table, int allRows, RowWeights weights, Consumer<String> notices) {
    List<String> forExperts = features == null ? table.columns() : features;
    List<String> forGate = gateFeatures == null ? List.of() : gateFeatures;
    Stream.of(forExperts, forGate, ignored, categorical)
        .flatMap(List::stream)
        .forEach(table::require);
    for (String target : targets) {
      if ((features != null && features.contains(target)) || forGate.contains(target)) {
        throw new InputException("the target " + quote(target) + " cannot also be a feature");
      }
    }
    List<Target> learnedTargets = learnTargets(table, weights, notices);
    Levels.noteOddities(table, targets.get(0), learnedTargets.get(0).classes(), notices);
    if (kind == Target.Kind.AUTO && targets.size() == 1 && learnedTargets.get(0).isNumber()) {
      noteFewWholeNumbers(table, targets.get(0), notices);
    }
    List<Feature> learned = new ArrayList<>();
    for (String column : Stream.concat(forExperts.stream(), forGate.stream()).distinct().toList()) {
      if (!targets.contains(column) && !ignored.contains(column)) {
        learnFeature(
                table, allRows, column, forExperts.contains(column) ? degree : 1, weights, notices)
            .ifPresent(learned::add);
      }
    }
    for (Feature feature : learned) {
      if (feature instanceof CategoryFeature category) {
        Levels.noteOddities(table, category.column(), category.levels(), notices);
      }
    }
    List<Integer> experts = inputs(learned, forExperts, degree);
    Encoding encoding =
        new Encoding(
            learned,
            learnedTargets,
            experts,
            gateFeatures == null ? experts : inputs(learned, forGate, 1));
    return encoding.withinLimit(table);
  }

  /** With lags among the experts' features, and without the dates that only label the steps. */
  public Columns inTime(Lags lags, Table table, Consumer<String> notices) {
    List<String> unread = new ArrayList<>(in(table).ignored);
    for (String column : features == null ? table.columns() : List.<String>of()) {
      if (!unread.contains(column) && table.hasDates(column) && !lags.names().contains(column)) {
        notices.accept(
            table.source()
                + ": column "
                + quote(column)
                + " left out: it dates the steps; name it in --features for a trend");
        unread.add(column);
      }
    }
    UnaryOperator<List<String>> add =
        names -> Stream.concat(lags.names().stream(), names.stream()).toList();
    return new Columns(
        targets,
        kind,
        features == null ? null : add.apply(features),
        gateFeatures,
        unread,
        lags.targets().get(0).isNumber() ? categorical : add.apply(categorical),
        degree,
        letterCase);
  }

  /** The targets alone. */
  public List<Target> learnTargets(Table table, RowWeights weights) {
    return in(table).learnTargets(table, weights, notice -> {});
  }

  private List<Target> learnTargets(Table table, RowWeights weights, Consumer<String> notices) {
    if (targets.size() > 1 && (kind == Target.Kind.CLASSES || kind == Target.Kind.COUNTS)) {
      throw new InputException("several targets need --family gaussian");
    }
    boolean named = kind == Target.Kind.AUTO && categorical.contains(targets.get(0));
    Target.Kind settled =
        targets.size() > 1 ? Target.Kind.NUMBERS : named ? Target.Kind.CLASSES : kind;
    return targets.stream()
        .map(target ->
            Target.learn(
                table,
                target,
                settled,
                weights,
                counts -> letterCase.apply(table, target, counts, notices)))
        .toList();
  }

  private static void noteFewWholeNumbers(Table table, String target, Consumer<String> notices) {
    double[] values =
        Arrays.stream(table.numbers(target))
            .map(value -> value + 0.0)
            .distinct()
            .limit(MAX_FEW_VALUES + 1L)
            .toArray();
    if (values.length <= Math.min(MAX_FEW_VALUES, table.rows() / 2)
        && Arrays.stream(values).allMatch(value -> value == Math.rint(value))) {
      notices.accept(
          "%s: %s holds only %d different whole numbers, and is fitted as a continuous one; pass --family categorical for classes, or --family poisson for counts"
              .formatted(table.source(), quote(target), values.length));
    }
  }

  /** The intercept, and the positions of some columns' terms up to a power. */
  private static List<Integer> inputs(List<Feature> learned, List<String> columns, int power) {
    List<Integer> inputs = new ArrayList<>(List.of(0));
    int position = 1;
    for (Feature feature : learned) {
      for (Term term : feature.terms()) {
        if (columns.contains(feature.column()) && term.power() <= power) {
          inputs.add(position);
        }
        position++;
      }
    }
    return inputs;
  }

  private Optional<Feature> learnFeature(
      Table table,
      int allRows,
      String column,
      int power,
      RowWeights weights,
      Consumer<String> notices) {
    String which = table.source() + ": column " + quote(column);
    Consumer<String> leaveOut = why -> notices.accept(which + " left out: " + why);
    boolean asked =
        Stream.of(features, gateFeatures)
            .anyMatch(names -> names != null && names.contains(column));
    if (column.isEmpty()) {
      leaveOut.accept("it has no name"); // the row numbers that R and pandas write
      return Optional.empty();
    }
    boolean named = categorical.contains(column);
    Feature feature;
    if (!named && Levels.isNumeric(table, column)) {
      double[] values = table.numbers(column, NumberFeature.ADVICE);
      if (!asked && isRowNumber(column, values, allRows)) {
        leaveOut.accept("it numbers the rows, like an identifier; name it in --features to use it");
        return Optional.empty();
      }
      if (table.hasDates(column)) {
        int row =
            IntStream.range(0, values.length)
                .filter(i -> !Double.isNaN(values[i]))
                .findFirst()
                .orElseThrow();
        notices.accept(
            which
                + " is read as dates, in days since 1970: "
                + quote(table.cell(column, row))
                + " as "
                + LocalDate.ofEpochDay((long) Math.floor(values[row])));
      }
      feature =
          NumberFeature.learn(column, values, table.hasDates(column), weights)
              .withPowers(table, power, weights);
    } else {
      Map<String, Integer> counts = Levels.count(table, column);
      if (!named && isIdentifier(counts)) {
        leaveOut.accept("nearly every row has a label of its own, like an identifier");
        return Optional.empty();
      }
      feature =
          CategoryFeature.learn(
              table, column, letterCase.apply(table, column, counts, notices), weights);
    }
    if (feature.terms().isEmpty()) {
      leaveOut.accept("it is the same in every row");
      return Optional.empty();
    }
    return Optional.of(feature);
  }

  /** Whole numbers that all but never repeat, under the name of a key. */
  private static boolean isRowNumber(String column, double[] values, int allRows) {
    DoubleSummaryStatistics range = Arrays.stream(values).summaryStatistics();
    boolean counts = range.getMax() - range.getMin() < 2.0 * allRows;
    return (KEY.matcher(column).matches() || (counts && COUNTER.matcher(column).matches()))
        && values.length >= LEAST_ROWS_OF_AN_IDENTIFIER
        && Arrays.stream(values).allMatch(value -> value == Math.rint(value))
        && Arrays.stream(values).distinct().count() > 0.9 * values.length;
  }

  private static boolean isIdentifier(Map<String, Integer> counts) {
    int present = counts.values().stream().mapToInt(Integer::intValue).sum();
    return present >= LEAST_ROWS_OF_AN_IDENTIFIER && counts.size() > 0.9 * present;
  }
}
