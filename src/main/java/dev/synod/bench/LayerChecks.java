package dev.synod.bench;

import ai.djl.Device;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.Shape;
import dev.synod.infer.Schedule;
import dev.synod.infer.SparseTrainer;
import dev.synod.nn.MixtureLayer;
import dev.synod.nn.Weights;
import dev.synod.tensor.Devices;
import dev.synod.tensor.Host;
import dev.synod.tensor.Noise;
import dev.synod.tensor.Randomness;
import dev.synod.tensor.Scope;
import dev.synod.tensor.Torch;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** The doctor's checks of the sparse layer on one device. */
record LayerChecks(Device device) {
  private static final int WIDTH = 8;
  private static final int HIDDEN = 6;
  private static final int EXPERTS = 256;
  private static final int ROWS = 1_024;
  private static final int STEPS = 150;

  static Map<String, Supplier<Doctor.Outcome>> on(String name) {
    LayerChecks checks = new LayerChecks(Devices.resolve(name));
    Map<String, Supplier<Doctor.Outcome>> all = new LinkedHashMap<>();
    all.put("layer", () -> checks.matchesALoop(false, 1e-3));
    all.put("layer in bfloat16", () -> checks.matchesALoop(true, 3e-2));
    all.put("layer training, top-k", () -> checks.learns(false));
    all.put("layer training, two-level", () -> checks.learns(true));
    return all;
  }

  private Doctor.Outcome matchesALoop(boolean bfloat16, double tolerance) {
    try (NDManager manager = Torch.newManager(device)) {
      MixtureLayer layer =
          new LayerShape(EXPERTS, WIDTH, HIDDEN, ROWS, 2, false, false, false, bfloat16).layer();
      NDArray x = new Randomness(1).normal(manager.create(new Shape(ROWS, WIDTH)));
      SparseTrainer.builder(layer, manager, x.getShape()).build().close(); // for seeded weights
      Weights weights = Weights.of(layer);
      double[] found =
          Host.doubles(layer.forward(weights.store(Noise.ENGINE), new NDList(x), false).head());
      List<double[]> values = weights.arrays().stream().map(Host::doubles).toList();
      double[] inputs = Host.doubles(x);
      double error = 0;
      double size = 0;
      for (int row = 0; row < ROWS; row++) {
        double[] expected =
            byHand(values, Arrays.copyOfRange(inputs, row * WIDTH, (row + 1) * WIDTH));
        for (int i = 0; i < WIDTH; i++) {
          error += Math.abs(found[row * WIDTH + i] - expected[i]);
          size += Math.abs(expected[i]);
        }
      }
      return new Doctor.Outcome(
          error / size < tolerance,
          String.format(Locale.ROOT, "relative error %.1e against a plain loop", error / size));
    }
  }

  private Doctor.Outcome learns(boolean twoLevel) {
    try (NDManager manager = Torch.newManager(device)) {
      MixtureLayer layer =
          new LayerShape(EXPERTS, WIDTH, HIDDEN, ROWS, 2, twoLevel, true, false, false).layer();
      NDArray x = new Randomness(1).normal(manager.create(new Shape(ROWS, WIDTH)));
      SparseTrainer trainer =
          SparseTrainer.builder(layer, manager, x.getShape())
              .schedule(Schedule.constant(0.02))
              .build();
      double[] losses = new double[STEPS];
      Arrays.setAll(
          losses,
          step ->
              Scope.call(() ->
                  Host.doubles(
                      trainer.step(new NDList(x), y -> y.head().sub(x.abs()).square()).head())[0]));
      return new Doctor.Outcome(
          losses[STEPS - 1] < losses[0] / 4,
          String.format(
              Locale.ROOT, "the loss went from %.3f to %.3f", losses[0], losses[STEPS - 1]));
    }
  }

  /** One row, given the gate's weights and those of the experts' two layers. */
  private static double[] byHand(List<double[]> weights, double[] x) {
    double[] logits = times(weights.get(0), 0, EXPERTS, x);
    List<Integer> best =
        IntStream.range(0, EXPERTS)
            .boxed()
            .sorted(Comparator.comparingDouble(e -> -logits[e]))
            .limit(2)
            .toList();
    double[] y = new double[WIDTH];
    for (int expert : best) {
      double share =
          1 / best.stream().mapToDouble(other -> Math.exp(logits[other] - logits[expert])).sum();
      double[] units =
          Arrays.stream(times(weights.get(1), expert, HIDDEN, x))
              .map(u -> Math.max(u, 0))
              .toArray();
      double[] output = times(weights.get(2), expert, WIDTH, units);
      Arrays.setAll(y, i -> y[i] + share * output[i]);
    }
    return y;
  }

  /** One of a stack of matrices, of so many rows each, times a vector. */
  private static double[] times(double[] matrices, int index, int rows, double[] vector) {
    double[] product = new double[rows];
    for (int i = 0; i < rows * vector.length; i++) {
      product[i / vector.length] +=
          matrices[index * rows * vector.length + i] * vector[i % vector.length];
    }
    return product;
  }
}
