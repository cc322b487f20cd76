package dev.synod.gp;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.Shape;
import dev.synod.tensor.Host;
import dev.synod.tensor.Ops;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * What many fitted processes are saved as: each one's points, after those of the one before. An
 * exact one keeps its rows. A large one keeps inducing points, whose values are a {@link
 * Posterior}'s coefficients.
 *
 * @param hyperparameters {@code [experts, hyperparameters]}
 * @param sizes each one's number of points, negated if they are inducing points
 * @param weights {@code [points]}
 * @param factors the square {@link Posterior#lower} of each that has inducing points; null if none
 *     has
 */
@SuppressWarnings("ArrayRecordComponent")
public record Supports(
    NDArray hyperparameters,
    int[] sizes,
    Points points,
    NDArray weights,
    @Nullable NDArray factors) {
  /** Of one expert. */
  public static final int MOST_POINTS = 8_192;

  /** Reads what {@link #arrays} gave, from a source that is told the shape of each. */
  public static Supports from(BiFunction<String, Shape, NDArray> source, int experts, int inputs) {
    int[] sizes =
        Arrays.stream(Host.doubles(source.apply("experts.sizes", new Shape(experts))))
            .mapToInt(size -> (int) size)
            .toArray();
    if (Arrays.stream(sizes).anyMatch(size -> size < -MOST_POINTS || size > MOST_POINTS)) {
      throw new IllegalArgumentException("an expert has too many points");
    }
    long total = Arrays.stream(sizes).mapToLong(Math::abs).sum();
    long squares =
        Arrays.stream(sizes).filter(size -> size < 0).mapToLong(size -> (long) size * size).sum();
    return new Supports(
        source.apply("experts.kernel", new Shape(experts, Kernel.LENGTHS + inputs)),
        sizes,
        new Points(
            source.apply("experts.points", new Shape(total, inputs)),
            source.apply("experts.values", new Shape(total))),
        source.apply("experts.shares", new Shape(total)),
        squares == 0 ? null : source.apply("experts.factors", new Shape(squares)));
  }

  /** Of processes that are all exact. */
  public static Supports exact(Points points, List<Members> members, NDArray hyperparameters) {
    return of(points, members, hyperparameters, Map.of());
  }

  /** With the experts that {@code large} has summarised. */
  static Supports of(
      Points points, List<Members> members, NDArray hyperparameters, Map<Integer, Inducing> large) {
    int[] sizes = new int[members.size()];
    List<Members> kept = new ArrayList<>();
    List<NDArray> factors = new ArrayList<>();
    for (int expert = 0; expert < sizes.length; expert++) {
      Inducing summary = large.get(expert);
      kept.add(
          summary == null ? members.get(expert) : Members.range(0, (int) summary.inputs().size(1)));
      sizes[expert] = (summary == null ? 1 : -1) * kept.get(expert).size();
    }
    Points.Batch all = points.gather(List.of(Members.joined(kept)));
    NDArray values = all.values().flatten();
    for (int expert = 0, first = 0; expert < sizes.length; first += Math.abs(sizes[expert++])) {
      Inducing summary = large.get(expert);
      if (summary != null) {
        Ops.assign(Ops.narrow(values, 0, first, -sizes[expert]), summary.coefficients());
        Ops.assign(Ops.narrow(all.inputs(), 1, first, -sizes[expert]), summary.inputs());
        factors.add(summary.lower());
      }
    }
    return new Supports(
        hyperparameters,
        sizes,
        new Points(all.inputs().squeeze(0), values),
        all.weights().flatten(),
        factors.isEmpty() ? null : Ops.concat(factors, 0));
  }

  /** By name. */
  public Map<String, NDArray> arrays() {
    Map<String, NDArray> named = new LinkedHashMap<>();
    named.put(
        "experts.sizes",
        Host.upload(
            points.manager(), Arrays.stream(sizes).asDoubleStream().toArray(), sizes.length));
    named.put("experts.kernel", hyperparameters);
    named.put("experts.points", points.inputs());
    named.put("experts.values", points.values());
    named.put("experts.shares", weights);
    if (factors != null) {
      named.put("experts.factors", factors);
    }
    return named;
  }
}
