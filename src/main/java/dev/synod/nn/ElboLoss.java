package dev.synod.nn;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.nn.Block;
import ai.djl.training.loss.Loss;
import dev.synod.tensor.Borrowed;
import dev.synod.tensor.Ops;
import java.util.List;

/**
 * The negative evidence lower bound for one row: a batch's mean loss plus the KL divergence of the
 * network's {@link Variational} blocks, divided by the number of training rows. That scaling is
 * right for any batch size.
 */
public final class ElboLoss extends Loss {
  private final Loss likelihood;
  private final List<Variational> blocks;
  private final long trainingRows;

  /**
   * Creates the loss.
   *
   * @param likelihood the mean negative log-likelihood of a batch
   * @param network a block that is, or contains, variational blocks
   * @param trainingRows the size of the whole training set
   */
  public ElboLoss(Loss likelihood, Block network, long trainingRows) {
    super("ElboLoss");
    this.likelihood = likelihood;
    this.blocks = variationalBlocks(network);
    this.trainingRows = trainingRows;
    if (blocks.isEmpty()) {
      throw new IllegalArgumentException("the network has no variational block");
    }
    if (trainingRows < 1) {
      throw new IllegalArgumentException("trainingRows must be at least 1, not " + trainingRows);
    }
  }

  @Override
  public NDArray evaluate(NDList labels, NDList predictions) {
    // Freed with the batch; in the model's manager, these would pile up.
    NDManager batch = predictions.head().getManager();
    NDArray loss = Borrowed.retainBuffers(batch, () -> likelihood.evaluate(labels, predictions));
    for (Variational block : blocks) {
      for (NDArray divergence : block.divergences(p -> Ops.viewIn(batch, p.getArray()), 1)) {
        // DJL's trainer sums the gradients of its devices' losses, so each must carry the KL's.
        loss = Ops.addScaled(loss, Ops.moveToDeviceOf(divergence.sum(), loss), 1.0 / trainingRows);
      }
    }
    return loss;
  }

  /** Each variational block once, even if the network uses it in two places. */
  static List<Variational> variationalBlocks(Block block) {
    if (block instanceof Variational variational) {
      return List.of(variational);
    }
    return block.getChildren().values().stream()
        .flatMap(child -> variationalBlocks(child).stream())
        .distinct()
        .toList();
  }
}
