package dev.synod;

import static dev.synod.data.InputException.quote;

import ai.djl.ndarray.NDManager;
import dev.synod.data.Encoding;
import dev.synod.data.Feature;
import dev.synod.data.Groups;
import dev.synod.data.InputException;
import dev.synod.data.MarginalScreening;
import dev.synod.data.Outliers;
import dev.synod.data.Series;
import dev.synod.data.Table;
import dev.synod.data.Target;
import dev.synod.data.Term;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * Settles which terms a model reads, and for sweeps guards against what would spoil their
 * equations.
 */
record Screening(Spec spec, NDManager manager, Consumer<String> notices) {
  private static final int FEW_VALUES = 10;
  private static final int AFFORDABLE_TERMS = 256; // in a budget of one second

  TrainingSet apply(TrainingSet whole) {
    TrainingSet data =
        selectTerms(
            spec.is(Option.OUTLIERS, Choices.Outliers.DROP) ? withoutOutliers(whole) : whole);
    // No prior may favor a level for its name. A sparse one must measure from some level.
    if (spec.is(Option.PRIOR, Choices.Prior.SPARSE)) {
      return data.encodedAs(data.encoding().withCommonestLevelsFirst());
    }
    boolean hasPrior =
        !spec.is(Option.PRIOR, Choices.Prior.NONE)
            && !spec.hasRegions()
            && !Applies.CHAINS.holds(spec);
    return data.encodedAs(data.encoding().withSymmetricLevels(hasPrior));
  }

  private TrainingSet selectTerms(TrainingSet given) {
    Encoding encoding = given.encoding().withSymmetricLevels(false);
    if (spec.has(Option.BUDGET)) {
      encoding = withinBudget(given, spec.get(Option.BUDGET));
    }
    if (Applies.MARKOV.holds(spec) && !spec.has(Option.GATE_FEATURES)) {
      encoding = withGateOfNoLags(encoding, Objects.requireNonNull(given.series()).lags().names());
    }
    if (Applies.CHAINS.holds(spec) && !spec.has(Option.FEATURES)) {
      encoding = withMeasurements(encoding, given.table());
    }
    if (spec.hasRegions()) {
      encoding = withRegions(encoding, given.table());
    }
    if (spec.has(Option.RANKS)) {
      encoding = encoding.ranked(given.table(), spec.get(Option.RANKS));
    }
    if (!Applies.SCREENED.holds(spec)) {
      return given.encodedAs(encoding);
    }
    // No heavy tail can discount a far input of a logit or a log rate, which would flatten its
    // slope.
    Target target = encoding.target();
    boolean hasLink = !target.isNumber() || target.logCount() != null || spec.hasMemory();
    boolean clips =
        hasLink && !spec.has(Option.OUTLIERS) && !spec.is(Option.PRIOR, Choices.Prior.NONE);
    encoding = encoding.resistant(given.table(), given.weights(), clips, notices);
    Groups groups = spec.hasLatentClasses() ? given.groups() : null;
    TrainingSet data =
        given.encodedAs(
            groups == null ? encoding : withGateOfGroups(encoding, given.table(), groups));
    if (!Applies.CLASSICAL.holds(spec)) {
      return data; // a posterior is proper whatever the terms
    }
    boolean noisy =
        spec.is(Option.FAMILY, Choices.Family.GAUSSIAN)
            || spec.is(Option.FAMILY, Choices.Family.STUDENT_T);
    if (noisy && data.hasMoreTermsThanRows() && spec.is(Option.PRIOR, Choices.Prior.NONE)) {
      List<Term> terms = encoding.terms();
      throw new InputException(
          "%s: the terms up to %s already fit the %d rows almost exactly, so the likelihood has no maximum; choose fewer --features, or leave out --prior none"
              .formatted(
                  data.table().source(),
                  quote(terms.get(Math.max(0, data.matrix().rows() - 2)).name()),
                  data.matrix().rows()));
    }
    return data.hasMoreTermsThanRows() && !spec.is(Option.PRIOR, Choices.Prior.NONE)
        ? data
        : data.encodedAs(new Unaliased(manager, notices).of(data));
  }

  /** A race cannot interrupt its linear model, whose cost grows with the cube of the terms. */
  private Encoding withinBudget(TrainingSet data, double seconds) {
    Encoding encoding = data.encoding();
    int maxTerms = (int) (AFFORDABLE_TERMS * Math.sqrt(Math.max(1, seconds)));
    if (encoding.expertInputs().size() <= maxTerms) {
      return encoding;
    }
    List<String> kept = MarginalScreening.selectColumns(encoding, data.matrix(), maxTerms / 4);
    notices.accept(
        "--budget is too short for %d columns, so the race reads the %d that show a relation to the target by themselves"
            .formatted(encoding.columns().size(), kept.size()));
    return encoding.only(kept);
  }

  private static Encoding withGateOfNoLags(Encoding encoding, List<String> lags) {
    List<Integer> inputs = new ArrayList<>(encoding.gateInputs());
    encoding
        .positions()
        .forEach(
            (feature, own) -> inputs.removeAll(lags.contains(feature.column()) ? own : List.of()));
    return encoding.reading(encoding.expertInputs(), inputs);
  }

  private TrainingSet withoutOutliers(TrainingSet data) {
    Set<Integer> far =
        data.series() == null
            ? Outliers.handfuls(
                data.table(), data.encoding(), data.weights(), data.knownExtremes(), notices)
            : outliers(data, data.series());
    return far.isEmpty() ? data : data.without(far, spec);
  }

  /**
   * A far target spoils the rows that lag it too. Under a gate with a memory, a run of them is a
   * regime.
   */
  private Set<Integer> outliers(TrainingSet data, Series series) {
    Encoding encoding = data.encoding();
    List<String> lags = series.lags().names();

    Set<Integer> targets =
        Outliers.handfuls(
            data.table(),
            encoding.only(List.of()),
            data.weights(),
            data.knownExtremes(),
            notice -> {});
    if (spec.hasMemory() && targets.stream().anyMatch(row -> targets.contains(row + 1))) {
      return new TreeSet<>();
    }
    Encoding read =
        targets.isEmpty()
            ? encoding
            : encoding.only(
                encoding.columns().stream().filter(column -> !lags.contains(column)).toList());
    Set<Integer> far =
        new TreeSet<>(
            Outliers.handfuls(data.table(), read, data.weights(), data.knownExtremes(), notices));
    targets.forEach(row -> series.lagging(row).forEach(far::add));
    return far;
  }

  /**
   * Regions are over plain measurements. One that sat on a single level of a column would gain more
   * density than any fit of the target could, so columns with few values need to be asked for.
   */
  private Encoding withRegions(Encoding encoding, Table table) {
    List<Term> terms = encoding.allTerms();
    List<Integer> plain =
        encoding.gateInputs().stream().filter(i -> terms.get(i).power() <= 1).toList();
    List<Integer> measured =
        plain.stream().filter(i -> i == 0 || isMeasurement(terms.get(i), encoding, table)).toList();
    if (spec.has(Option.GATE_FEATURES) || measured.size() == 1 || measured.equals(plain)) {
      return encoding.reading(encoding.expertInputs(), plain);
    }
    notices.accept(
        plain.stream()
            .filter(i -> !measured.contains(i))
            .limit(5)
            .map(i -> quote(terms.get(i).name()))
            .collect(
                Collectors.joining(
                    ", ",
                    "the "
                        + Choices.name(spec.get(Option.GATE))
                        + " gate does not read terms with few values, such as ",
                    "; name them in --gate-features if it should")));
    return encoding.reading(encoding.expertInputs(), measured);
  }

  /** Likewise, a chain's states would sit on the levels of a column. */
  private Encoding withMeasurements(Encoding encoding, Table table) {
    List<Term> terms = encoding.allTerms();
    List<Integer> measured =
        encoding.expertInputs().stream()
            .filter(i -> i == 0 || isMeasurement(terms.get(i), encoding, table))
            .toList();
    if (measured.size() == 1 || measured.size() == terms.size()) {
      return encoding;
    }
    Term first =
        terms.get(
            encoding.expertInputs().stream()
                .filter(i -> !measured.contains(i))
                .findFirst()
                .orElseThrow());
    notices.accept(
        "hidden Markov models do not read terms with few values, such as "
            + quote(first.name())
            + "; name them in --features if they should");
    return encoding.reading(measured, measured);
  }

  private static boolean isMeasurement(Term term, Encoding encoding, Table table) {
    return encoding.features().stream()
            .anyMatch(feature -> feature.column().equals(term.name()) && feature.axis().isNumber())
        && Arrays.stream(table.numbers(term.name())).distinct().limit(FEW_VALUES + 1).count()
            > FEW_VALUES;
  }

  /** A group passes the gate once, so the gate can read only what its rows have in common. */
  private Encoding withGateOfGroups(Encoding encoding, Table table, Groups groups) {
    List<Integer> inputs = new ArrayList<>(encoding.gateInputs());
    List<String> unread = new ArrayList<>();
    for (Map.Entry<Feature, List<Integer>> entry : encoding.positions().entrySet()) {
      Feature feature = entry.getKey();
      List<Integer> own = entry.getValue();
      String where =
          Collections.disjoint(inputs, own) ? null : groups.variation(table, feature.column());
      if (where != null
          && (spec.has(Option.GATE_FEATURES) || spec.is(Option.GATE, Choices.Gate.LOCALIZED))) {
        throw new InputException(
            where
                + ": it differs within a group, and --gate-features must be the same for a group's rows");
      }
      if (where != null) {
        inputs.removeAll(own);
        unread.add(quote(feature.column()));
      }
    }
    if (!unread.isEmpty()) {
      notices.accept(
          "the gate does not read what differs within a group: " + String.join(", ", unread));
    }
    return encoding.reading(encoding.expertInputs(), inputs);
  }
}
