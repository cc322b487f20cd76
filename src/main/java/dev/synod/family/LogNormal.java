package dev.synod.family;

import ai.djl.ndarray.NDArray;
import dev.synod.data.Scale;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Randomness;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Numbers above 0 whose standardised logs are {@link Gaussian}.
 *
 * @param plain how the target was standardised
 * @param ofLogs how its logs are
 */
public record LogNormal(Scale plain, Scale ofLogs, Gaussian logs) implements Family {
  // Of the logs. With more, an interval would fall below the mean that it keeps.
  private static final double MAX_EXTRA_VARIANCE = 2;
  private static final double FARTHEST =
      30; // in sds of the logs, so that any input has a finite prediction

  @Override
  public int outputs() {
    return 1;
  }

  @Override
  public boolean learnsScale() {
    return true;
  }

  @Override
  public NDArray limit(NDArray logScale) {
    return logs.limit(logScale);
  }

  @Override
  public Distribution at(NDArray outputs, @Nullable NDArray logScale, @Nullable NDArray shape) {
    return new Exponentials(
        new Normal(
            Ops.affine(
                Ops.within(outputs.squeeze(2), Math.min(FARTHEST, 200 / ofLogs.sd())),
                ofLogs.sd(),
                ofLogs.center() - Math.log(plain.sd())),
            Ops.shift(limit(Objects.requireNonNull(logScale)), Math.log(ofLogs.sd()))),
        plain.center() / plain.sd());
  }

  /** Of {@code exp(normal) - offset}. */
  private record Exponentials(Normal normal, double offset) implements Distribution.Continuous {
    @Override
    public NDArray logDensity(NDArray y) {
      NDArray log = log(y);
      return normal.logDensity(log).sub(log);
    }

    @Override
    public NDArray mean() {
      return exp(Ops.addScaled(normal.mean(), normal.variance(), 0.5));
    }

    @Override
    public NDArray variance() {
      return Ops.shift(normal.variance().exp(), -1)
          .mul(Ops.addScaled(normal.variance(), normal.mean(), 2).exp());
    }

    @Override
    public NDArray cdf(NDArray y) {
      return normal.cdf(log(y));
    }

    @Override
    public NDArray quantile(double probability) {
      return exp(normal.quantile(probability));
    }

    @Override
    public NDArray draw(Randomness randomness) {
      return exp(normal.draw(randomness));
    }

    @Override
    public Distribution widen(NDArray variance, NDArray deviate) {
      NDArray squaredMean = Ops.atLeast(Ops.shift(mean(), offset).square(), 1e-30);
      NDArray extra = Ops.between(Ops.log1p(variance.div(squaredMean)), 0, MAX_EXTRA_VARIANCE);
      return new Exponentials(
          new Normal(
              Ops.addScaled(normal.mean(), extra, -0.5),
              Ops.scale(normal.variance().add(extra).log(), 0.5)),
          offset);
    }

    @Override
    public Continuous map(UnaryOperator<NDArray> change) {
      return new Exponentials(
          new Normal(change.apply(normal.mean()), change.apply(normal.logSd())), offset);
    }

    private NDArray log(NDArray y) {
      return Ops.atLeast(Ops.shift(y, offset), 1e-30).log();
    }

    private NDArray exp(NDArray log) {
      return Ops.shift(log.exp(), -offset);
    }
  }
}
