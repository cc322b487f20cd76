package dev.synod.bench;

import ai.djl.Device;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Activation;
import ai.djl.nn.Block;
import ai.djl.nn.SequentialBlock;
import ai.djl.nn.core.Linear;
import dev.synod.data.InputException;
import dev.synod.infer.Schedule;
import dev.synod.infer.SparseTrainer;
import dev.synod.nn.MixtureLayer;
import dev.synod.tensor.Memory;
import dev.synod.tensor.Randomness;
import org.jspecify.annotations.Nullable;

/**
 * A sparse layer to time, with ReLU experts of one hidden layer and no biases. A step is forward,
 * backward to the weights and the input, and fused Adam, on the mean square of the outputs.
 *
 * @param noise with both balancing losses
 * @param denseAdam whether unused experts are updated too
 */
public record LayerShape(
    int experts,
    int width,
    int hidden,
    int batch,
    int topK,
    boolean twoLevel,
    boolean noise,
    boolean denseAdam,
    boolean bfloat16) {
  private static final double RATE = 1e-5;
  private static final int ACTIVATION_COPIES = 4;

  public LayerShape {
    if (Math.min(Math.min(width, hidden), Math.min(batch, topK)) < 1) {
      throw new InputException("--width, --hidden, --batch and --top-k must be at least 1");
    }
    if (experts < topK || experts > MixtureLayer.MOST_EXPERTS) {
      throw new InputException(
          "--experts must be from --top-k, %d, to %d, not %d"
              .formatted(topK, MixtureLayer.MOST_EXPERTS, experts));
    }
  }

  /** Top-2, with sparse updates, and noise only under a two-level gate. */
  static LayerShape of(int experts, int width, int hidden, int batch, boolean twoLevel) {
    return new LayerShape(experts, width, hidden, batch, 2, twoLevel, twoLevel, false, false);
  }

  MixtureLayer layer() {
    MixtureLayer.Builder builder =
        MixtureLayer.builder(width, width)
            .experts(experts)
            .topK(topK)
            .hidden(hidden)
            .bias(false)
            .noise(noise)
            .bfloat16(bfloat16)
            .balance(noise ? 0.01 : 0, noise ? 0.01 : 0);
    return (twoLevel ? builder.twoLevel() : builder).build();
  }

  /** A plain layer with as many multiplications for a row as the chosen experts have. */
  Block dense() {
    return dense(topK * hidden, width, false);
  }

  static Block dense(int hidden, int outputs, boolean bias) {
    return new SequentialBlock()
        .add(Linear.builder().setUnits(hidden).optBias(bias).build())
        .add(Activation.reluBlock())
        .add(Linear.builder().setUnits(outputs).optBias(bias).build());
  }

  /** Fails if a step cannot fit on the device. */
  void requireRoom(Device device) {
    MixtureLayer layer = layer();
    double logits = noise ? (twoLevel ? 2 * Math.sqrt(experts) : experts) : 0;
    double forARow = ACTIVATION_COPIES * topK * ((double) hidden + 2 * width) + 2 * logits;
    Memory.require(
        device,
        Float.BYTES * (3.0 * layer.weightCount() + batch * forARow),
        "this step",
        "use fewer or smaller experts, or a smaller batch");
  }

  Case sparseStep(String name, @Nullable Integer size) {
    return new Case(name, batch, size, (synod, manager) -> step(layer(), manager));
  }

  Case denseStep() {
    return new Case("dense layer", batch, (synod, manager) -> step(dense(), manager));
  }

  private Case.Work step(Block block, NDManager manager) {
    NDArray x = new Randomness(1).normal(manager.create(new Shape(batch, width)));
    x.setRequiresGradient(true);
    SparseTrainer trainer =
        SparseTrainer.builder(block, manager, x.getShape())
            .schedule(Schedule.constant(RATE))
            .denseAdam(denseAdam)
            .build();
    return () -> trainer.step(new NDList(x), outputs -> outputs.head().square());
  }
}
