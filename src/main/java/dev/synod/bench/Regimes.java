package dev.synod.bench;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Block;
import dev.synod.infer.Schedule;
import dev.synod.infer.SparseTrainer;
import dev.synod.nn.MixtureLayer;
import dev.synod.nn.Weights;
import dev.synod.tensor.Host;
import dev.synod.tensor.Noise;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Randomness;
import dev.synod.tensor.Scope;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A regression with thousands of regimes, learned from a stream of fresh rows. A row is one of
 * {@code count} random centres plus noise, and its targets are that regime's own linear map of it.
 */
record Regimes(int count, int steps) {
  private static final int WIDTH = 16;
  private static final int OUTPUTS = 4;
  private static final int HIDDEN = 16;
  private static final int BATCH = 4_096;
  private static final int HELD_OUT = 1 << 18;
  private static final double SPREAD = 0.2; // of a row around its centre
  private static final double RATE = 0.01;

  /** Each layer has two experts' work for a row. The dense one is also given the widest gate's. */
  Case.Group group(int... expertCounts) {
    int gateUnits = 2 * (int) Math.sqrt(Arrays.stream(expertCounts).max().orElseThrow());
    List<Case> cases = new ArrayList<>();
    cases.add(trained("dense layer", null, () -> LayerShape.dense(2 * HIDDEN, OUTPUTS, true)));
    cases.add(
        trained(
            "dense layer with the gate's work too",
            null,
            () -> LayerShape.dense(2 * HIDDEN + gateUnits, OUTPUTS, true)));
    for (int experts : expertCounts) {
      cases.add(
          trained(
              experts + " experts",
              experts,
              () ->
                  MixtureLayer.builder(WIDTH, OUTPUTS)
                      .experts(experts)
                      .hidden(HIDDEN)
                      .twoLevel()
                      .build()));
    }
    return new Case.Group("experts, on " + count + " regimes", 1, cases);
  }

  private Case trained(String name, @Nullable Integer experts, Supplier<Block> make) {
    return new Case(
        name, (long) steps * BATCH, experts, (synod, manager) -> new Training(make.get(), manager));
  }

  private final class Training implements Case.Work {
    private final Block block;
    private final NDManager manager;
    private final NDArray centres;
    private final NDArray maps;
    private final SparseTrainer trainer;

    Training(Block block, NDManager manager) {
      this.block = block;
      this.manager = manager;
      Randomness task = new Randomness(1);
      centres = task.normal(manager.create(new Shape(count, WIDTH)));
      maps =
          Ops.scale(
              task.normal(manager.create(new Shape(count, OUTPUTS, WIDTH))), 1 / Math.sqrt(WIDTH));
      trainer =
          SparseTrainer.builder(block, manager, new Shape(1, WIDTH))
              .schedule(Schedule.cosine(RATE, steps))
              .build();
    }

    @Override
    public void run() {
      Randomness stream = new Randomness(2);
      for (int step = 0; step < steps; step++) {
        Scope.run(() -> {
          NDList rows = draw(BATCH, stream);
          trainer.step(
              new NDList(rows.head()), outputs -> outputs.head().sub(rows.get(1)).square());
        });
      }
    }

    @Override
    public Double loss() {
      if (block instanceof MixtureLayer layer) {
        layer.resetLoad();
      }
      NDList rows = draw(HELD_OUT, new Randomness(3));
      NDArray outputs =
          block
              .forward(Weights.of(block).store(Noise.ENGINE), new NDList(rows.head()), false)
              .head();
      return Host.doubles(outputs.sub(rows.get(1)).square().mean())[0];
    }

    @Override
    public @Nullable Double unused() {
      return block instanceof MixtureLayer layer
          ? Arrays.stream(layer.load()).mapToInt(rows -> rows == 0 ? 1 : 0).average().orElseThrow()
          : null;
    }

    private NDList draw(int rows, Randomness stream) {
      NDArray regime = stream.indices(manager, count, new Shape(rows));
      NDArray centre = Ops.take(centres, 0, regime);
      NDArray x = Ops.addScaled(centre, stream.normal(centre), SPREAD);
      return new NDList(x, Ops.sum(Ops.take(maps, 0, regime).mul(x.expandDims(1)), 2));
    }
  }
}
