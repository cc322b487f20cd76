package dev.synod.data;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Corrects an encoding that was learned from a sample, so that its means, sds and shares are those
 * of the whole table. A sample's encoding nearly centres each term, so plain sums lose no digits.
 */
public final class Calibration {
  private final double[] sums;
  private final double total;

  private Calibration(double[] sums) {
    this.sums = sums;
    total = sums[0];
  }

  /**
   * Of a batch: the rows' weight, then the sum and the sum of squares of each term but the
   * intercept, and of each target. They add up.
   */
  public static double[] sums(Encoding draft, Table batch, RowWeights weights) {
    int terms = draft.allTerms().size();
    double[] sums = new double[2 * (terms + draft.targets().size())];
    sums[0] = weights.total(batch.rows());
    Feature.Cursor add =
        (row, place, value) -> {
          sums[2 * place] += weights.of(row) * value;
          sums[2 * place + 1] += weights.of(row) * value * value;
        };
    draft
        .positions()
        .forEach((feature, own) -> {
          int first = own.get(0);
          feature.encode(
              batch, (row, term, value) -> add.set(row, first + term, value), notice -> {});
        });
    for (int i = 0; i < draft.targets().size(); i++) {
      double[] values = draft.targets().get(i).encode(batch);
      for (int row = 0; row < values.length; row++) {
        add.set(row, terms + i, values[row]);
      }
    }
    return sums;
  }

  /** Given the {@link #sums} of every batch, and the sample that {@code draft} was learned from. */
  public static Encoding apply(Encoding draft, double[] sums, Table sample, RowWeights weights) {
    Calibration whole = new Calibration(sums);
    List<Feature> features = new ArrayList<>();
    draft
        .positions()
        .forEach((feature, own) ->
            features.add(
                feature instanceof NumberFeature number
                    ? whole.of(number, own).withPowers(sample, number.powers().size() + 1, weights)
                    : whole.of((CategoryFeature) feature, own)));
    int terms = draft.allTerms().size();
    return new Encoding(
        features,
        IntStream.range(0, draft.targets().size())
            .mapToObj(i -> whole.of(draft.targets().get(i), terms + i))
            .toList(),
        draft.expertInputs(),
        draft.gateInputs());
  }

  private NumberFeature of(NumberFeature draft, List<Integer> places) {
    return new NumberFeature(
        draft.column(),
        draft.scale() == null ? null : of(draft.scale(), places.get(0)),
        List.of(),
        draft.median(),
        draft.missingShare() == 0 ? 0 : draft.missingShare() + mean(places.get(places.size() - 1)),
        draft.least(),
        draft.most(),
        draft.dates(),
        draft.clipped());
  }

  private CategoryFeature of(CategoryFeature draft, List<Integer> places) {
    List<Double> shares = new ArrayList<>(draft.shares());
    for (int level = 1; level < shares.size(); level++) {
      double change = mean(places.get(level - 1));
      shares.set(level, shares.get(level) + change);
      shares.set(0, shares.get(0) - change);
    }
    return new CategoryFeature(draft.column(), draft.levels(), shares, false);
  }

  private Target of(Target draft, int place) {
    return !draft.isNumber() || draft.logCount() != null
        ? draft
        : new Target(
            draft.column(),
            of(draft.scale(), place),
            draft.resolution(),
            List.of(),
            null,
            draft.ofLogs());
  }

  private Scale of(Scale draft, int place) {
    double mean = mean(place);
    return Scale.ofMoments(
        draft.restore(mean), draft.sd(), sums[2 * place + 1] / total - mean * mean, total);
  }

  private double mean(int place) {
    return sums[2 * place] / total;
  }
}
