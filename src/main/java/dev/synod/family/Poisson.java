package dev.synod.family;

import ai.djl.ndarray.NDArray;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Randomness;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Counts: {@code y ~ Poisson(exp(offset + output))}.
 *
 * @param offset the log of a typical count, so that an output of 0 is typical
 */
public record Poisson(double offset) implements Family {
  // Of the log rate, so that an input far outside the training range has a finite prediction.
  private static final double MOST_LOG_RATE = 36;

  @Override
  public int outputs() {
    return 1;
  }

  @Override
  public Distribution at(NDArray outputs, @Nullable NDArray logScale, @Nullable NDArray shape) {
    NDArray logRate = Ops.shift(outputs.squeeze(2), offset);
    return new Counts(logRate, Ops.between(logRate, -500, MOST_LOG_RATE).exp());
  }

  private record Counts(NDArray logRate, NDArray mean)
      implements Distribution.OverNumbers, Distribution.Curved, Distribution.Blurrable {
    @Override
    public NDArray blur(NDArray variance) {
      return Ops.between(Ops.addScaled(logRate, variance.squeeze(2), 0.5), -500, MOST_LOG_RATE)
          .exp()
          .sub(mean);
    }

    @Override
    public NDArray logDensity(NDArray y) {
      NDArray held = Ops.between(logRate, Double.NEGATIVE_INFINITY, MOST_LOG_RATE);
      return Ops.addProduct(Ops.logGamma(Ops.shift(y, 1)).neg(), y, held, 1).sub(mean);
    }

    @Override
    public NDArray curvature(NDArray y) {
      return mean;
    }

    @Override
    public NDArray draw(Randomness randomness) {
      return randomness.poisson(mean).expandDims(2);
    }

    @Override
    public Distribution widen(NDArray variance, NDArray deviate) {
      NDArray ofLogs =
          Ops.between(Ops.log1p(variance), 0, 1); // a few copies keep the mean of no more
      NDArray shift = Ops.addScaled(deviate.mul(ofLogs.sqrt()), ofLogs, -0.5);
      return new Counts(logRate.add(shift), mean.mul(shift.exp()));
    }

    @Override
    public Distribution map(UnaryOperator<NDArray> change) {
      return new Counts(change.apply(logRate), change.apply(mean));
    }

    @Override
    public NDArray variance() {
      return mean;
    }

    @Override
    public NDArray cdf(NDArray y) {
      return Ops.upperGamma(Ops.atLeast(Ops.shift(y.floor(), 1), 0), mean);
    }
  }
}
