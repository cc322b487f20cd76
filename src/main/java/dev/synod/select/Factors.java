package dev.synod.select;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Parameter;
import dev.synod.data.Split;
import dev.synod.model.MeanField;
import dev.synod.nn.Weights;
import dev.synod.tensor.Host;
import dev.synod.tensor.Matrices;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Randomness;
import dev.synod.tensor.Scope;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.function.Function;
import org.apache.commons.statistics.distribution.GammaDistribution;
import org.jspecify.annotations.Nullable;

/**
 * One fitted {@link MeanField}, apart from any stack: its means, and draws and spreads about them.
 */
public final class Factors {
  private static final int MOST_SPREAD = 2_000; // coordinates, whose square is held

  private final MeanField field;
  private final Weights weights;
  private final Map<Parameter, NDArray> means = new LinkedHashMap<>();
  private final Map<Parameter, NDArray> roots = new LinkedHashMap<>(); // of the covariances
  private long pruned;

  /** It prunes each weight whose square over its variance is under {@code leastSquare}. */
  public Factors(MeanField field, Replica replica, NDManager manager, double leastSquare) {
    this.field = field;
    weights = Replica.stack(field, List.of(replica), manager);
    for (MeanField.Normals normals : field.normals()) {
      NDArray mean = normals.mean(weights::get).duplicate();
      NDArray covariance = normals.covariance(weights::get);
      NDArray kept = normals.masked(weights::get, mean.onesLike());
      if (leastSquare > 0) {
        NDArray before = kept.sum();
        prune(mean, covariance, kept, leastSquare);
        pruned += (long) Host.doubles(before.sub(kept.sum()))[0];
      }
      NDArray both = kept.expandDims(kept.getShape().dimension());
      both = both.mul(Matrices.transposed(both));
      NDArray root =
          Matrices.cholesky(
              covariance.mul(both).add(Matrices.fromDiagonal(Ops.affine(kept, -1, 1))));
      means.put(normals.weight(), mean.mul(kept));
      roots.put(normals.weight(), root.mul(both));
    }
  }

  /** How many weights were. */
  public long pruned() {
    return pruned;
  }

  /** The mixture's learned arrays at the posterior mean. */
  public Map<String, NDArray> mean() {
    return named(parameter -> means.getOrDefault(parameter, weights.get(parameter)));
  }

  /**
   * So many draws of them: the mean, and then mirrored pairs that are wide enough to make up for
   * it.
   */
  public Map<String, NDArray> draw(int count, Randomness randomness, SplittableRandom random) {
    int pairs = (count - 1) / 2;
    return named(parameter -> {
      NDArray root = roots.get(parameter);
      if (root == null) {
        return logScales(parameter, count, random);
      }
      NDArray mean = Objects.requireNonNull(means.get(parameter));
      NDArray centers = Ops.repeatEach(mean, count - 2 * pairs);
      if (pairs == 0) {
        return centers;
      }
      NDArray like = Ops.repeatEach(mean, pairs);
      NDArray noise = randomness.normal(like).expandDims(like.getShape().dimension());
      NDArray moves =
          Ops.scale(root.matMul(noise).reshape(like.getShape()), Math.sqrt(count / (2.0 * pairs)));
      return Ops.concat(List.of(centers, mean.add(moves), mean.sub(moves)), 0);
    });
  }

  /**
   * Replicas whose outer products sum to the coefficients' covariance; null if there are too many.
   */
  public @Nullable Map<String, NDArray> spread() {
    long total = means.values().stream().mapToLong(NDArray::size).sum();
    if (total > MOST_SPREAD) {
      return null;
    }
    NDArray axes = Matrices.identity(weights.arrays().get(0), total);
    long[] first = {0};
    return named(parameter -> {
      NDArray root = roots.get(parameter);
      Shape shape = new Shape(total).addAll(parameter.getShape().slice(1));
      if (root == null) {
        return axes.getManager().zeros(shape, DataType.FLOAT64);
      }
      long size = parameter.getShape().size();
      NDArray own =
          Ops.narrow(axes, 1, first[0], size).reshape(total, -1, shape.tail()).swapAxes(0, 1);
      first[0] += size;
      return own.batchMatMul(root.reshape(-1, shape.tail(), shape.tail()).swapAxes(1, 2))
          .swapAxes(0, 1)
          .reshape(shape);
    });
  }

  /**
   * Backward elimination, in place. The weakest weight of each vector goes, the others are
   * conditioned on its being 0, and so on: of two inputs that say the same, one stays. So does the
   * intercept.
   */
  private static void prune(NDArray mean, NDArray covariance, NDArray kept, double leastSquare) {
    long terms = mean.getShape().tail();
    NDArray center = mean.reshape(-1, terms, 1);
    NDArray spread = covariance.reshape(-1, terms, terms);
    NDArray open = kept.reshape(-1, terms, 1);
    NDArray axes = Matrices.identity(mean, terms);
    for (int round = 1; round < terms; round++) {
      Scope.run(() -> {
        NDArray variances = Ops.atLeast(Matrices.diagonal(spread), 1e-300).expandDims(2);
        NDArray candidates = open.sub(Ops.narrow(axes, 1, 0, 1)).gt(0);
        NDArray squares =
            Ops.where(
                candidates,
                center.square().div(variances),
                Ops.shift(center.zerosLike(), leastSquare));
        NDArray weakest =
            Ops.take(axes, 0, squares.argMin(1).flatten())
                .expandDims(2)
                .mul(squares.lt(leastSquare));
        NDArray column = spread.batchMatMul(weakest);
        NDArray gain = column.batchMatMul(weakest.div(variances).swapAxes(1, 2));
        center.subi(gain.batchMatMul(center));
        spread.subi(gain.batchMatMul(spread));
        open.subi(weakest);
      });
    }
  }

  /**
   * The first is at the mean precision, and the others at evenly spaced quantiles in a random
   * order.
   */
  private NDArray logScales(Parameter logScale, int count, SplittableRandom random) {
    double[] shapes =
        Host.doubles(MeanField.shapes(weights.get(Objects.requireNonNull(field.noiseShape()))));
    double[] offsets = new double[count * shapes.length];
    for (int expert = 0; expert < shapes.length; expert++) {
      GammaDistribution ratio = GammaDistribution.of(shapes[expert], 1 / shapes[expert]);
      int[] order = Split.shuffled(count - 1, random.nextLong());
      for (int draw = 1; draw < count; draw++) {
        offsets[draw * shapes.length + expert] =
            -0.5
                * Math.log(
                    ratio.inverseCumulativeProbability((order[draw - 1] + 0.5) / (count - 1)));
      }
    }
    return weights.get(logScale).add(Host.upload(weights.manager(), offsets, count, shapes.length));
  }

  private Map<String, NDArray> named(Function<Parameter, NDArray> value) {
    Map<String, NDArray> arrays = new LinkedHashMap<>();
    field.mixture().getParameters().values().stream()
        .filter(Parameter::requiresGradient)
        .forEach(parameter -> arrays.put(parameter.getName(), value.apply(parameter)));
    return arrays;
  }
}
