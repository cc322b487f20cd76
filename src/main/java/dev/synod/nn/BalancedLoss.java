package dev.synod.nn;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.training.loss.Loss;
import dev.synod.tensor.Borrowed;

/** A loss plus the balancing losses that a {@link Balanced} network brings out. */
public final class BalancedLoss extends Loss {
  private final Loss loss;

  public BalancedLoss(Loss loss) {
    super(loss.getName());
    this.loss = loss;
  }

  @Override
  public NDArray evaluate(NDList labels, NDList predictions) {
    NDArray own =
        Borrowed.retainBuffers(
            predictions.head().getManager(),
            () -> loss.evaluate(labels, Balanced.ownOutputs(predictions)));
    return Balanced.addTo(own, predictions);
  }
}
