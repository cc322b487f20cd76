package dev.synod.data;

import static dev.synod.data.InputException.quote;

import ai.djl.ndarray.NDArray;
import dev.synod.tensor.Host;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** How many times each row counts. */
public final class RowWeights implements Serializable {
  private static final long serialVersionUID = 1L;

  /** Every row once. */
  public static final RowWeights EQUAL = new RowWeights(null);

  private final double @Nullable [] weights;

  RowWeights(double @Nullable [] weights) {
    this.weights = weights;
  }

  /** From a column, or {@link #EQUAL} if none is named. */
  public static RowWeights read(Table table, @Nullable String column) {
    if (column == null) {
      return EQUAL;
    }
    double[] weights = table.numbers(column);
    for (int row = 0; row < weights.length; row++) {
      if (!(weights[row] >= 0 && weights[row] <= 1e12)) {
        throw table.error(
            row,
            column,
            "a weight must be a number from 0 to 1e12, not " + quote(table.cell(column, row)));
      }
    }
    return new RowWeights(weights);
  }

  /** Each group counts once, shared among its rows. */
  public static RowWeights ofWhole(Groups groups) {
    int[] starts = groups.starts();
    return new RowWeights(
        Arrays.stream(groups.ofRow())
            .mapToDouble(i -> 1.0 / (starts[i + 1] - starts[i]))
            .toArray());
  }

  public boolean areEqual() {
    return weights == null;
  }

  public double of(int row) {
    return weights == null ? 1 : weights[row];
  }

  /** The total over the first {@code rows}. */
  public double total(int rows) {
    return weights == null ? rows : Arrays.stream(weights, 0, rows).sum();
  }

  /** {@code [1, 1, rows]}, on the rows' device; null if they are equal. */
  @Nullable NDArray upload(Rows rows) {
    return weights == null ? null : Host.upload(rows.manager(), weights, 1, 1, weights.length);
  }

  /** Those of the first {@code rows} that have some weight. */
  public int[] positive(int rows) {
    return IntStream.range(0, rows).filter(row -> of(row) > 0).toArray();
  }

  /** Of some rows in turn, all of which are equal or none. */
  public static RowWeights join(List<RowWeights> parts) {
    return parts.get(0).areEqual()
        ? EQUAL
        : new RowWeights(
            parts.stream()
                .flatMapToDouble(part -> Arrays.stream(Objects.requireNonNull(part.weights)))
                .toArray());
  }

  public RowWeights select(int[] rows) {
    return weights == null
        ? this
        : new RowWeights(Arrays.stream(rows).mapToDouble(this::of).toArray());
  }

  /** The mean of a value over the first {@code rows}. */
  public double mean(int rows, IntToDoubleFunction value) {
    double sum = 0;
    for (int row = 0; row < rows; row++) {
      sum += of(row) * value.applyAsDouble(row);
    }
    return sum / total(rows);
  }

  /** The median of the values that are not NaN, which {@code sorted} holds. */
  double median(double[] values, double[] sorted) {
    if (weights == null) {
      return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
    }
    double[] mass = new double[sorted.length]; // equal values share one position
    for (int row = 0; row < values.length; row++) {
      if (!Double.isNaN(values[row])) {
        mass[Arrays.binarySearch(sorted, values[row])] += weights[row];
      }
    }
    Arrays.parallelPrefix(mass, Double::sum);
    double half = mass[mass.length - 1] / 2;
    int low =
        IntStream.range(0, mass.length).filter(i -> mass[i] >= half).findFirst().orElseThrow();
    int high =
        IntStream.range(low, mass.length).filter(i -> mass[i] > half).findFirst().orElse(low);
    return (sorted[low] + sorted[high]) / 2;
  }
}
