package dev.synod.model;

import ai.djl.ndarray.NDArray;
import dev.synod.data.Rows;
import dev.synod.family.Categorical;
import dev.synod.tensor.Host;
import dev.synod.tensor.Ops;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Gives a whole sequence one class. {@link #inContext} makes one row of each sequence, whose first
 * terms are its experts' log-weights.
 */
public sealed interface SequenceClassifier extends Predictor permits PooledClassifier, ClassChains {
  /** Each expert's logits for those rows, {@code [1, experts, classes, rows]}. */
  NDArray logits(NDArray x);

  @Override
  default Predictive predict(NDArray x) {
    NDArray logits = logits(x);
    return new Predictive(
        logWeights(x), new Categorical((int) logits.size(2)).at(logits, null, null));
  }

  @Override
  default NDArray expertWeights(NDArray x) {
    return logWeights(x).exp().squeeze(0);
  }

  @Override
  default NDArray logTerms(Rows rows) {
    return Ops.concat(
        List.of(
            logWeights(rows.terms()), predict(rows.terms()).members().logDensity(rows.targets())),
        0);
  }

  @Override
  default double[] load(Rows rows) {
    return Host.doubles(Ops.mean(expertWeights(rows.terms()), 1));
  }

  @Override
  default double[] leaders(Rows rows) {
    return Host.doubles(logWeights(rows.terms()).argMax(1));
  }

  @Override
  default @Nullable NDArray noiseSd() {
    return null;
  }

  private NDArray logWeights(NDArray x) {
    return Ops.narrow(x, 1, 0, experts());
  }
}
