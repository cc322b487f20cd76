package dev.synod.family;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.DataType;
import dev.synod.tensor.Ops;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Any number of classes: the outputs are the logits of a softmax. */
public record Categorical(int classes) implements Family {
  @Override
  public int outputs() {
    return classes;
  }

  @Override
  public Distribution at(NDArray outputs, @Nullable NDArray logScale, @Nullable NDArray shape) {
    return new Logits(outputs);
  }

  private record Logits(NDArray logits)
      implements Distribution.OverClasses, Distribution.Blurrable {
    @Override
    public NDArray logDensity(NDArray y) {
      NDArray labels =
          y.toType(DataType.INT64, false)
              .expandDims(2)
              .broadcast(logits.size(0), logits.size(1), 1, logits.size(3));
      return logits.logSoftmax(2).gather(labels, 2).squeeze(2);
    }

    @Override
    public Distribution widen(NDArray variance, NDArray deviate) {
      return new Logits(logits.mul(Ops.rsqrt(Ops.shift(variance, 1))));
    }

    @Override
    public Distribution map(UnaryOperator<NDArray> change) {
      return new Logits(change.apply(logits));
    }

    @Override
    public NDArray probabilities() {
      return logits.softmax(2);
    }

    @Override
    public NDArray blur(NDArray variance) {
      return Bounds.softmax(logits.logSoftmax(2), variance);
    }
  }
}
