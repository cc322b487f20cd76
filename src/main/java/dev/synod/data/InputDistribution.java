package dev.synod.data;

import java.io.Serializable;
import java.util.Arrays;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.commons.statistics.distribution.NormalDistribution;
import org.jspecify.annotations.Nullable;

/**
 * What a model knows of a numeric input's training values. It holds none of them.
 *
 * @param imputations {@link UnknownInputs#COPIES} equally likely values, over which a missing cell
 *     is marginalized; empty if the model has learned what a missing cell means
 * @param range beyond which predictions widen; null if the posterior widens them
 */
public record InputDistribution(String column, List<Double> imputations, @Nullable Range range)
    implements Serializable {
  private static final int MIN_ROWS_PER_BIN = 5;
  private static final int MAX_SORTED = 20_000;
  private static final int MIN_MISSING_ROWS = 30; // from which a mixture learns their own noise

  /** The training range, rounded outwards, and the sd in which a distance from it is measured. */
  public record Range(double min, double max, double sd) implements Serializable {
    double computeDistance(double value) {
      return value < min ? (min - value) / sd : value > max ? (value - max) / sd : 0;
    }
  }

  public InputDistribution {
    imputations = List.copyOf(imputations);
    if (!imputations.isEmpty() && imputations.size() != UnknownInputs.COPIES) {
      throw new IllegalArgumentException(column + " has " + imputations.size() + " imputations");
    }
  }

  /**
   * Learns each numeric input's from the training rows.
   *
   * @param learnsNoise whether the model's noise can depend on its inputs
   * @param withRanges whether the model needs help to widen outside the training range
   */
  public static List<InputDistribution> learn(
      Encoding encoding, Table table, boolean learnsNoise, boolean withRanges) {
    return findNumberFeatures(encoding).stream()
        .map(feature -> {
          double[] present =
              Arrays.stream(table.numbers(feature.column()))
                  .filter(value -> !Double.isNaN(value))
                  .toArray();
          double[] sorted =
              Arrays.stream(Split.random(MAX_SORTED, present.length, 1))
                  .mapToDouble(i -> present[i])
                  .sorted()
                  .toArray();
          int missingCount = table.rows() - present.length;
          DoubleSummaryStatistics extremes = Arrays.stream(present).summaryStatistics();
          double[] range = NumberFeature.roundOutwards(extremes.getMin(), extremes.getMax());
          return new InputDistribution(
              feature.column(),
              learnsNoise && missingCount >= MIN_MISSING_ROWS
                  ? List.of()
                  : computeImputations(feature, sorted, missingCount),
              withRanges && range[1] > range[0]
                  ? new Range(range[0], range[1], Scale.of(present).sd())
                  : null);
        })
        .toList();
  }

  /** For a model of format 1, which holds each input's mean and sd alone. */
  public static List<InputDistribution> approximate(Encoding encoding) {
    return findNumberFeatures(encoding).stream()
        .filter(feature -> feature.missingShare() == 0)
        .map(feature -> {
          Scale scale = Optional.ofNullable(feature.scale()).orElseThrow();
          return new InputDistribution(
              feature.column(), rescale(computeNormalScores(), scale), null);
        })
        .toList();
  }

  private static List<NumberFeature> findNumberFeatures(Encoding encoding) {
    return encoding.features().stream()
        .map(feature -> feature instanceof RankFeature rank ? rank.plain() : feature)
        .distinct()
        .filter(feature -> feature instanceof NumberFeature number && number.scale() != null)
        .map(NumberFeature.class::cast)
        .toList();
  }

  /** The means of bins of equal counts, stretched to the values' own sd. */
  private static List<Double> computeImputations(
      NumberFeature feature, double[] sorted, int missingCount) {
    int binCount = UnknownInputs.COPIES;
    double[] near =
        Arrays.stream(sorted)
            .map(value -> Math.clamp(value, feature.least(), feature.most()))
            .toArray();
    if (near[0] == near[near.length - 1]) {
      return List.of();
    }
    double[] shape =
        near.length < MIN_ROWS_PER_BIN * binCount
            ? computeNormalScores()
            : IntStream.range(0, binCount)
                .mapToDouble(bin ->
                    Arrays.stream(
                            near,
                            (int) ((long) bin * near.length / binCount),
                            (int) ((bin + 1L) * near.length / binCount))
                        .average()
                        .orElseThrow())
                .toArray();
    Scale scale = Scale.of(near);
    // The flag of a missing cell was fitted beside the median, and to that many rows.
    return rescale(
        shape,
        missingCount == 0
            ? scale
            : new Scale(feature.median(), scale.sd() * Math.sqrt(1 + 1.0 / missingCount)));
  }

  private static double[] computeNormalScores() {
    return IntStream.range(0, UnknownInputs.COPIES)
        .mapToDouble(i ->
            NormalDistribution.of(0, 1)
                .inverseCumulativeProbability((i + 0.5) / UnknownInputs.COPIES))
        .toArray();
  }

  private static List<Double> rescale(double[] shape, Scale scale) {
    Scale own = Scale.of(shape);
    double stretch = Math.sqrt(shape.length / (shape.length - 1.0));
    return Arrays.stream(shape)
        .mapToObj(value -> scale.restore(stretch * own.standardize(value)))
        .toList();
  }
}
