package dev.synod.data;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * How a table's columns become a model's terms and targets. Columns are matched by name.
 *
 * <p>An encoded row holds the experts' terms and then, unless they are the same, the gate's.
 *
 * @param targets several only if all are numbers
 * @param expertInputs which of {@link #allTerms} the experts read, the intercept first
 * @param gateInputs the same for the gate
 */
public record Encoding(
    List<Feature> features,
    List<Target> targets,
    List<Integer> expertInputs,
    List<Integer> gateInputs)
    implements Serializable {
  /** The most terms that a model may have. */
  public static final int MOST_TERMS = 4_096;

  public Encoding {
    features = List.copyOf(features);
    targets = List.copyOf(targets);
    expertInputs = List.copyOf(expertInputs);
    gateInputs = List.copyOf(gateInputs);
    Objects.checkIndex(0, targets.size());
  }

  /** The only target, or the first. */
  public Target target() {
    return targets.get(0);
  }

  public List<String> targetColumns() {
    return targets.stream().map(Target::column).toList();
  }

  /** What turns a standardised log density into one in the targets' units. */
  public double logJacobian() {
    return -targets.stream().mapToDouble(target -> Math.log(target.scale().sd())).sum();
  }

  /** The intercept, and then each feature's terms. */
  public List<Term> allTerms() {
    List<Term> terms = new ArrayList<>(List.of(Term.INTERCEPT));
    features.forEach(feature -> terms.addAll(feature.terms()));
    return terms;
  }

  /** The experts' terms. */
  public List<Term> terms() {
    return expertInputs.stream().map(allTerms()::get).toList();
  }

  public List<Term> gateTerms() {
    return gateInputs.stream().map(allTerms()::get).toList();
  }

  /** Where the gate's terms start in an encoded row. */
  public int gateOffset() {
    return gateInputs.equals(expertInputs) ? 0 : expertInputs.size();
  }

  /** Where each feature's terms are among {@link #allTerms}, in the order of the features. */
  public Map<Feature, List<Integer>> positions() {
    Map<Feature, List<Integer>> positions = new LinkedHashMap<>();
    int first = 1;
    for (Feature feature : features) {
      int end = first + feature.terms().size();
      positions.put(feature, IntStream.range(first, end).boxed().toList());
      first = end;
    }
    return positions;
  }

  /** With other terms for the experts and the gate, and without the features that neither reads. */
  public Encoding reading(List<Integer> experts, List<Integer> gate) {
    List<Feature> read = new ArrayList<>();
    List<Integer> kept = new ArrayList<>(List.of(0));
    positions()
        .forEach((feature, own) -> {
          if (!Collections.disjoint(experts, own) || !Collections.disjoint(gate, own)) {
            read.add(feature);
            kept.addAll(own);
          }
        });
    return new Encoding(
        read,
        targets,
        experts.stream().map(kept::indexOf).toList(),
        gate.stream().map(kept::indexOf).toList());
  }

  /**
   * With columns scaled as if their far outliers were not there; {@code notices} hears of those.
   *
   * @param clips whether a feature that has some is also clipped, which bounds a row's leverage
   */
  public Encoding resistant(
      Table table, RowWeights weights, boolean clips, Consumer<String> notices) {
    return new Encoding(
        features.stream()
            .map(f ->
                f instanceof NumberFeature number
                    ? number.resistant(table, weights, clips, notices)
                    : f)
            .toList(),
        targets.stream().map(target -> target.resistant(table, weights, notices)).toList(),
        expertInputs,
        gateInputs);
  }

  /** With each numeric feature as its rank and, if there is more than one, so many bins. */
  public Encoding ranked(Table table, int bins) {
    List<Feature> ranked = new ArrayList<>();
    List<Integer> experts = new ArrayList<>(List.of(0));
    List<Integer> gate = new ArrayList<>(List.of(0));
    int first = 1;
    for (Map.Entry<Feature, List<Integer>> old : positions().entrySet()) {
      Feature feature =
          old.getKey() instanceof NumberFeature number
              ? RankFeature.of(number, table, bins)
              : old.getKey();
      List<Integer> own = IntStream.range(first, first + feature.terms().size()).boxed().toList();
      first += own.size();
      ranked.add(feature);
      experts.addAll(Collections.disjoint(expertInputs, old.getValue()) ? List.of() : own);
      gate.addAll(Collections.disjoint(gateInputs, old.getValue()) ? List.of() : own);
    }
    return new Encoding(ranked, targets, experts, gate).withinLimit(table);
  }

  /**
   * With each column of labels coded symmetrically or not; see {@link CategoryFeature}. One that is
   * read in part is not, since its coefficients could not be restored.
   */
  public Encoding withSymmetricLevels(boolean isSymmetric) {
    List<Set<Integer>> readers = List.of(Set.copyOf(expertInputs), Set.copyOf(gateInputs));
    return mapCategories((category, own) ->
        category.withSymmetry(
            isSymmetric
                && readers.stream()
                    .allMatch(read -> own.stream().map(read::contains).distinct().count() == 1)));
  }

  /** With each column of labels measured from its most frequent one. */
  public Encoding withCommonestLevelsFirst() {
    return mapCategories((category, _) -> category.withCommonestFirst());
  }

  private Encoding mapCategories(BiFunction<CategoryFeature, List<Integer>, Feature> change) {
    return new Encoding(
        positions().entrySet().stream()
            .map(entry ->
                entry.getKey() instanceof CategoryFeature category
                    ? change.apply(category, entry.getValue())
                    : entry.getKey())
            .toList(),
        targets,
        expertInputs,
        gateInputs);
  }

  /** With only the features of some columns. */
  public Encoding only(Collection<String> columns) {
    Set<Integer> kept = new HashSet<>(List.of(0));
    positions()
        .forEach(
            (feature, own) -> kept.addAll(columns.contains(feature.column()) ? own : List.of()));
    return reading(
        expertInputs.stream().filter(kept::contains).toList(),
        gateInputs.stream().filter(kept::contains).toList());
  }

  /** One whose rows hold every term of some that have the same targets. */
  public static Encoding union(List<Encoding> parts) {
    List<Feature> features =
        parts.stream().flatMap(part -> part.features.stream()).distinct().toList();
    List<Integer> all =
        IntStream.rangeClosed(
                0, features.stream().mapToInt(feature -> feature.terms().size()).sum())
            .boxed()
            .toList();
    return new Encoding(features, parts.get(0).targets, all, all);
  }

  /** Where some of a part's terms are in this {@link #union}. */
  public List<Integer> locate(Encoding part, List<Integer> inputs) {
    Map<Feature, List<Integer>> positions = positions();
    List<Integer> here = new ArrayList<>(List.of(0));
    part.features.forEach(feature -> here.addAll(Objects.requireNonNull(positions.get(feature))));
    return inputs.stream().map(here::get).toList();
  }

  /** Fails if it has too many terms. */
  Encoding withinLimit(Table table) {
    if (allTerms().size() > MOST_TERMS) {
      throw new InputException(
          "%s: the columns make %d terms, and the limit is %d; choose some with --features"
              .formatted(table.source(), allTerms().size(), MOST_TERMS));
    }
    return this;
  }

  /** The columns that it reads. */
  public List<String> columns() {
    return features.stream().map(Feature::column).distinct().toList();
  }

  /** Tells {@code notices} of each column with values far outside the training range. */
  public void noteFarValues(Table table, Consumer<String> notices) {
    features.stream()
        .map(feature -> feature instanceof RankFeature rank ? rank.plain() : feature)
        .distinct()
        .forEach(feature -> {
          if (feature instanceof NumberFeature number) {
            number.noteFarValues(table, notices);
          }
        });
  }

  /** Encodes the features alone. Every target is 0. */
  public Matrix encodeFeatures(Table table, Consumer<String> notices) {
    return new Matrix(
        termsOf(table, notices), new double[table.rows() * targets.size()], table.rows());
  }

  /** Encodes rows that all have their targets. */
  public Matrix encode(Table table, Consumer<String> notices) {
    float[] terms = termsOf(table, notices);
    double[] encoded = new double[table.rows() * targets.size()];
    for (int i = 0; i < targets.size(); i++) {
      System.arraycopy(targets.get(i).encode(table), 0, encoded, i * table.rows(), table.rows());
    }
    return new Matrix(terms, encoded, table.rows());
  }

  private float[] termsOf(Table table, Consumer<String> notices) {
    features.forEach(feature -> table.require(feature.column()));
    int width = gateOffset() + gateInputs.size();
    if ((long) width * table.rows() > Matrix.MOST_VALUES) {
      throw new InputException(
          "%s: %d rows of %d terms are more than the limit of %d values"
              .formatted(table.source(), table.rows(), width, Matrix.MOST_VALUES));
    }
    float[] values = new float[width * table.rows()];
    for (int row = 0; row < table.rows(); row++) {
      values[row * width] = 1;
      values[row * width + gateOffset()] = 1;
    }
    int[][] places = findTermIndices();
    int offset = 1;
    Set<String> told = new HashSet<>();
    for (Feature feature : features) {
      int first = offset;
      feature.encode(
          table,
          (row, term, value) -> {
            for (int place : places[first + term]) {
              values[row * width + place] = (float) value;
            }
          },
          told.add(feature.column()) ? notices : notice -> {});
      offset += feature.terms().size();
    }
    return values;
  }

  /** For each of {@link #allTerms}, its positions in an encoded row: none, one or two. */
  int[][] findTermIndices() {
    int[][] places =
        new int[1 + features.stream().mapToInt(feature -> feature.terms().size()).sum()][0];
    for (int place = 0; place < gateOffset(); place++) {
      places[expertInputs.get(place)] = new int[] {place};
    }
    int place = gateOffset();
    for (int term : gateInputs) {
      places[term] =
          places[term].length == 0 ? new int[] {place} : new int[] {places[term][0], place};
      place++;
    }
    return places;
  }
}
