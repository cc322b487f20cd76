package dev.synod.gp;

import dev.synod.tensor.Host;
import java.nio.DoubleBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/** Cuts an expert's rows into cells of neighbours, by halving them along their longest side. */
public final class Neighbours {
  private final double[] inputs;
  private final int width;

  /** Reads the points' inputs back, once. */
  public Neighbours(Points points) {
    inputs = Host.doubles(points.inputs());
    width = points.width();
  }

  /** So many cells of nearly equal size, in the length scales of these hyperparameters. */
  public List<Members> cells(Members members, int count, double[] hyperparameters) {
    if (count <= 1) {
      return List.of(members);
    }
    int axis =
        IntStream.range(0, width)
            .boxed()
            .max(
                Comparator.comparingDouble(input ->
                    variance(members, input)
                        / Math.exp(2 * hyperparameters[Kernel.LENGTHS + input])))
            .orElseThrow();
    int[] order =
        IntStream.range(0, members.size())
            .boxed()
            .sorted(Comparator.comparingDouble(i -> inputs[members.rows()[i] * width + axis]))
            .mapToInt(i -> i)
            .toArray();
    int cut = (int) ((long) order.length * (count / 2) / count);
    List<Members> cells =
        new ArrayList<>(
            cells(members.select(Arrays.copyOf(order, cut)), count / 2, hyperparameters));
    cells.addAll(
        cells(
            members.select(Arrays.copyOfRange(order, cut, order.length)),
            count - count / 2,
            hyperparameters));
    return List.copyOf(cells);
  }

  /** Cells of at most {@code size} rows, from no more rows than fill {@code most} of them. */
  public List<Members> blocks(Members members, int size, int most, double[] hyperparameters) {
    Members some = members.thinned(size * most);
    return cells(some, (some.size() - 1) / size + 1, hyperparameters);
  }

  /** A row from the middle of each of so many cells. */
  Members spread(Members members, int count, double[] hyperparameters) {
    return Members.whole(
        cells(members.thinned(16 * count), count, hyperparameters).stream()
            .mapToInt(cell -> cell.rows()[cell.size() / 2])
            .toArray());
  }

  /** At most {@code maxCount} of the members, no two with the same inputs. */
  Members selectDistinct(Members members, int maxCount) {
    Set<DoubleBuffer> seen = new HashSet<>();
    return members
        .select(
            IntStream.range(0, members.size())
                .filter(i -> seen.add(DoubleBuffer.wrap(inputs, members.rows()[i] * width, width)))
                .toArray())
        .thinned(maxCount);
  }

  /** The mean of each of so many cells, point by point. */
  double[] means(Members members, int count, double[] hyperparameters) {
    return cells(members, count, hyperparameters).stream()
        .flatMapToDouble(cell ->
            IntStream.range(0, width)
                .mapToDouble(input ->
                    Arrays.stream(cell.rows())
                        .mapToDouble(row -> inputs[row * width + input])
                        .average()
                        .orElseThrow()))
        .toArray();
  }

  private double variance(Members members, int input) {
    double sum = 0;
    double squares = 0;
    for (int row : members.rows()) {
      double value = inputs[row * width + input];
      sum += value;
      squares += value * value;
    }
    return squares - sum * sum / members.size();
  }
}
