package dev.synod.family;

import ai.djl.ndarray.NDArray;
import ai.djl.nn.Activation;
import dev.synod.tensor.Ops;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Two classes: the output is the log-odds of the second. */
public record Bernoulli() implements Family {
  @Override
  public int outputs() {
    return 1;
  }

  @Override
  public Distribution at(NDArray outputs, @Nullable NDArray logScale, @Nullable NDArray shape) {
    return new Odds(outputs);
  }

  private record Odds(NDArray logits)
      implements Distribution.OverClasses, Distribution.Curved, Distribution.Blurrable {
    @Override
    public NDArray blur(NDArray variance) {
      return Bounds.logistic(logits, variance).squeeze(2);
    }

    @Override
    public NDArray logDensity(NDArray y) {
      NDArray sign = Ops.affine(y, 2, -1);
      return Ops.logSigmoid(logits.squeeze(2).mul(sign));
    }

    @Override
    public Distribution widen(NDArray variance, NDArray deviate) {
      return new Odds(logits.mul(Ops.rsqrt(Ops.shift(variance, 1))));
    }

    @Override
    public Distribution map(UnaryOperator<NDArray> change) {
      return new Odds(change.apply(logits));
    }

    @Override
    public NDArray probabilities() {
      return Ops.logSigmoid(Ops.concat(List.of(logits.neg(), logits), 2)).exp();
    }

    @Override
    public NDArray curvature(NDArray y) {
      NDArray rarer = Activation.sigmoid(logits.squeeze(2).abs().neg());
      return Ops.addProduct(rarer, rarer, rarer, -1);
    }
  }
}
