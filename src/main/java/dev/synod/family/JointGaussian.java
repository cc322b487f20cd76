package dev.synod.family;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.Shape;
import dev.synod.tensor.Matrices;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Randomness;
import java.util.List;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Several numbers with a full covariance. An expert's shapes are a square matrix: on its diagonal
 * the log sd of each residual given those before it, and below it what to add of those to make it
 * independent of them. So {@code whitener = diag(exp(-diagonal)) (I + below)} makes residuals
 * standard normal. What is above the diagonal has no effect.
 *
 * @param leastSds the floor of each of those sds; see {@link Gaussian#leastSd}
 */
public record JointGaussian(List<Double> leastSds) implements Family {
  @Override
  public int outputs() {
    return leastSds.size();
  }

  @Override
  public int shapes() {
    return outputs() * outputs();
  }

  @Override
  public int freeShapes() {
    return outputs() * (outputs() + 1) / 2;
  }

  @Override
  public Distribution.OverVectors at(
      NDArray outputs, @Nullable NDArray logScale, @Nullable NDArray shape) {
    NDArray rowsFirst = Objects.requireNonNull(shape).swapAxes(2, 3);
    return new Vectors(outputs, whitener(rowsFirst));
  }

  /** Turns shapes {@code [..., shapes]} into matrices {@code [..., targets, targets]}. */
  public NDArray square(NDArray shape) {
    Shape given = shape.getShape();
    return shape.reshape(given.slice(0, given.dimension() - 1).add(outputs(), outputs()));
  }

  /** Of shapes {@code [..., shapes]}. */
  public NDArray whitener(NDArray shape) {
    NDArray square = square(shape);
    NDArray diagonal = Matrices.diagonal(square);
    int last = diagonal.getShape().dimension() - 1;
    NDArray logSds =
        leastSds.stream().distinct().count() == 1
            ? Ops.atLeast(diagonal, Math.log(leastSds.get(0)))
            : Ops.concat(
                IntStream.range(0, outputs())
                    .mapToObj(i ->
                        Ops.atLeast(Ops.narrow(diagonal, last, i, 1), Math.log(leastSds.get(i))))
                    .toList(),
                last);
    return Matrices.belowDiagonal(square)
        .add(Matrices.identity(shape, outputs()))
        .mul(logSds.neg().exp().expandDims(last + 1));
  }

  /** The covariance matrices that whiteners undo. */
  public static NDArray covariance(NDArray whitener) {
    NDArray factor =
        Matrices.solveLower(whitener, Matrices.identity(whitener, whitener.getShape().tail()));
    return factor.matMul(Matrices.transposed(factor));
  }

  /**
   * @param mean {@code [replicas, k, targets, rows or 1]}
   * @param whitener {@code [replicas, k, rows or 1, targets, targets]}
   */
  private record Vectors(NDArray mean, NDArray whitener) implements Distribution.OverVectors {
    @Override
    public NDArray logDensity(NDArray y) {
      NDArray residuals = y.expandDims(1).sub(mean);
      NDArray squares =
          whitener.size(2) == 1
              ? Ops.sum(whitener.squeeze(2).matMul(residuals).square(), 2)
              : Ops.sum(
                  Ops.sum(whitener.mul(residuals.swapAxes(2, 3).expandDims(3)), 4).square(), 3);
      NDArray peak =
          Ops.shift(
              Ops.sum(Matrices.diagonal(whitener).log(), 3),
              -0.5 * mean.size(2) * Math.log(2 * Math.PI));
      return Ops.addScaled(peak, squares, -0.5);
    }

    @Override
    public NDArray draw(Randomness randomness) {
      NDArray standard = randomness.normal(mean).swapAxes(2, 3).expandDims(4);
      return mean.add(Matrices.solveLower(whitener, standard).squeeze(4).swapAxes(2, 3));
    }

    @Override
    public Distribution widen(NDArray variance, NDArray deviate) {
      NDArray extra =
          variance.reshape(1, 1, -1, 1, 1).mul(Matrices.identity(whitener, mean.size(2)));
      return new Vectors(
          mean, Matrices.factor(JointGaussian.covariance(whitener).add(extra)).whitener());
    }

    @Override
    public Distribution map(UnaryOperator<NDArray> change) {
      return new Vectors(change.apply(mean), change.apply(whitener.swapAxes(2, 4)).swapAxes(2, 4));
    }

    @Override
    public OverNumbers marginal(int target) {
      return new Normal(
          Ops.narrow(mean, 2, target, 1).squeeze(2),
          Ops.scale(covariance(target, target).log(), 0.5));
    }

    @Override
    public NDArray covariance(int target, int other) {
      return Ops.narrow(Ops.narrow(JointGaussian.covariance(whitener), 3, target, 1), 4, other, 1)
          .flatten(2, 4);
    }
  }
}
