package dev.synod.data;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The cells of a table that a model cannot take at face value: missing ones and unseen labels, over
 * which it marginalizes, and numbers outside the training range, for which it widens.
 */
public final class UnknownInputs {
  /** Of a row that is marginalized. */
  public static final int COPIES = 32;

  private final List<String> columns;
  private final int width;
  private final float[] imputedTerms; // [COPIES, width]
  private final List<Gap> gaps = new ArrayList<>();
  private final BitSet incompleteRows = new BitSet();
  private final double[] distances; // from the training range, in the farthest input's sds

  /** The rows in which a feature is unknown, and the indices in an encoded row that it fills. */
  private record Gap(BitSet rows, List<Integer> indices) {}

  public UnknownInputs(Encoding encoding, List<InputDistribution> inputs, Table table) {
    columns = encoding.columns();
    width = encoding.gateOffset() + encoding.gateInputs().size();
    imputedTerms = new float[COPIES * width];
    distances = new double[table.rows()];
    Map<String, InputDistribution> byColumn =
        inputs.stream()
            .collect(
                Collectors.toMap(
                    InputDistribution::column, Function.identity(), (first, _) -> first));
    Map<String, BitSet> unknownRows = new HashMap<>();
    int[][] indicesOfTerms = encoding.findTermIndices();
    encoding
        .positions()
        .forEach((feature, terms) -> {
          InputDistribution input = byColumn.get(feature.column());
          BitSet rows =
              unknownRows.computeIfAbsent(
                  feature.column(),
                  _ ->
                      feature instanceof CategoryFeature category
                          ? category.findUnknownRows(table)
                          : input == null ? new BitSet() : scanNumbers(input, table));
          if (!rows.isEmpty()) {
            int[][] indices =
                terms.stream().map(term -> indicesOfTerms[term]).toArray(int[][]::new);
            addGap(feature, input == null ? List.of() : input.imputations(), rows, indices);
          }
        });
  }

  public boolean isIncomplete(int row) {
    return incompleteRows.get(row);
  }

  /**
   * What a row's extrapolation adds to the variance of a standardized target. The sd grows with the
   * square of a short distance, as an unseen curvature would, and by half of a long one.
   */
  public double computeExtraVariance(int row) {
    double distance = distances[row];
    return Math.pow(distance * distance / (4 + 2 * distance), 2);
  }

  /** Each copy's terms for every unknown cell, {@code [COPIES, width]}. */
  public float[] getImputedTerms() {
    return imputedTerms;
  }

  /** 1 for each term of these rows that is unknown, and otherwise 0: {@code [width, rows]}. */
  public float[] computeMask(int[] rows) {
    float[] mask = new float[width * rows.length];
    for (Gap gap : gaps) {
      for (int i = 0; i < rows.length; i++) {
        if (gap.rows.get(rows[i])) {
          for (int index : gap.indices) {
            mask[index * rows.length + i] = 1;
          }
        }
      }
    }
    return mask;
  }

  /** Updates the distances, and returns the rows to impute. */
  private BitSet scanNumbers(InputDistribution input, Table table) {
    BitSet missing = new BitSet();
    double[] values = table.numbersOrNaN(input.column());
    InputDistribution.Range range = input.range();
    for (int row = 0; row < values.length; row++) {
      if (Double.isNaN(values[row])) {
        missing.set(row, !input.imputations().isEmpty());
      } else if (range != null) {
        distances[row] = Math.max(distances[row], range.computeDistance(values[row]));
      }
    }
    return missing;
  }

  /**
   * Each column's values are in an order of their own, so that the copies are a Latin hypercube.
   */
  private void addGap(Feature feature, List<Double> values, BitSet rows, int[][] indices) {
    int[] copies = Split.shuffled(COPIES, columns.indexOf(feature.column()) * 0x9E3779B97F4A7C15L);
    Feature.Cursor cursor =
        (row, term, value) ->
            Arrays.stream(indices[term])
                .forEach(index -> imputedTerms[copies[row] * width + index] = (float) value);
    if (feature instanceof CategoryFeature category) {
      category.encodeImputations(COPIES, cursor);
    } else {
      double[] cells = values.stream().mapToDouble(Double::doubleValue).toArray();
      feature.encode(
          Table.builder("imputations").numbers(feature.column(), cells).build(), cursor, _ -> {});
    }
    List<Term> terms = feature.terms();
    String flag =
        feature instanceof CategoryFeature ? "" : NumberFeature.nameFlag(feature.column());
    gaps.add(
        new Gap(
            rows,
            IntStream.range(0, terms.size())
                .filter(term -> !terms.get(term).name().equals(flag))
                .flatMap(term -> Arrays.stream(indices[term]))
                .boxed()
                .toList()));
    incompleteRows.or(rows);
  }
}
