package dev.synod.data;

import java.util.Arrays;
import java.util.Comparator;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Finds a column that names who or what each row measures, where each is measured repeatedly. */
final class Subjects {
  private static final Pattern NAME =
      Pattern.compile(
          "(?i)(subject|person|patient|participant|respondent|individual|speaker|customer|user)s?");
  private static final int MIN_SUBJECTS = 10;
  private static final int MAX_ROWS_OF_A_FEATURE =
      20; // beyond which a level's effect can be learned
  private static final double MIN_CORRELATION = 0.1;

  /** A column, its groups, and the intraclass correlation of the target within them. */
  record Candidate(String column, Groups groups, double correlation) {}

  private Subjects() {}

  /** Among the columns that no model reads, and those with the name of an identifier. */
  static Optional<Candidate> find(Table table, Encoding encoding, double[] targets) {
    Set<String> features = Set.copyOf(encoding.columns());
    return table.columns().stream()
        .filter(column -> !encoding.targetColumns().contains(column))
        .filter(column ->
            !features.contains(column)
                || NAME.matcher(column).matches()
                || Columns.KEY.matcher(column).matches())
        .filter(column ->
            IntStream.range(0, table.rows())
                .noneMatch(row -> Math.abs(table.number(column, row) % 1) > 0))
        .map(column -> {
          Groups groups = Groups.readWhereGiven(table, column);
          boolean repeats =
              groups.count() >= MIN_SUBJECTS
                  && 3L * groups.count() <= 2L * table.rows()
                  && (!features.contains(column)
                      || table.rows() <= (long) MAX_ROWS_OF_A_FEATURE * groups.count());
          return new Candidate(
              column, groups, repeats ? computeCorrelation(groups, encoding.target(), targets) : 0);
        })
        .filter(candidate ->
            candidate.correlation > MIN_CORRELATION
                && candidate.groups.count() > 2 * encoding.target().classes().size())
        .max(Comparator.comparingDouble(Candidate::correlation));
  }

  /** One less the ratio of how much targets differ within a group to how much any two do. */
  private static double computeCorrelation(Groups groups, Target target, double[] targets) {
    int[] shuffled = Split.shuffled(targets.length, 1);
    int[] previous = new int[groups.count()];
    Arrays.fill(previous, -1);
    double within = 0;
    double between = 0;
    for (int i = 0; i < shuffled.length; i++) {
      int row = shuffled[i];
      int group = groups.ofRow()[row];
      if (previous[group] >= 0) {
        within += computeDifference(target, targets[row], targets[previous[group]]);
        between += computeDifference(target, targets[row], targets[shuffled[i - 1]]);
      }
      previous[group] = row;
    }
    return 1 - within / between;
  }

  private static double computeDifference(Target target, double first, double second) {
    return target.isNumber() ? Math.abs(first - second) : first == second ? 0 : 1;
  }
}
