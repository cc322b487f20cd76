package dev.synod.paper;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import dev.synod.Synod;
import dev.synod.data.Rows;
import dev.synod.family.Bernoulli;
import dev.synod.model.Mixture;
import dev.synod.nn.Balance;
import dev.synod.nn.NoisyTopKGate;
import dev.synod.nn.StackedExperts;
import dev.synod.nn.Weights;
import dev.synod.tensor.Devices;
import dev.synod.tensor.Host;
import dev.synod.tensor.Noise;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Scope;
import dev.synod.tensor.Torch;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Counts the labellings that classifiers realise. Nothing is trained: the weights are worked out,
 * each classifier is a replica of one {@link Mixture}, and the mixture's own answers are counted.
 */
final class Capacity {
  /** Up to their order, the only ways that three or four points with none in line can lie. */
  static final List<Layout> LAYOUTS =
      List.of(
          new Layout("triangle", List.of(0.0, 1.0, 0.5), List.of(0.0, 0.0, 1.0)),
          new Layout("square", List.of(0.0, 1.0, 1.0, 0.0), List.of(0.0, 0.0, 1.0, 1.0)),
          new Layout(
              "triangle and centre", List.of(0.0, 1.0, 0.5, 0.5), List.of(0.0, 0.0, 1.0, 0.4)));

  private static final int MOST_POINTS = 16;
  private static final double NUDGE = 1e-6;

  private final NDManager manager;

  /** Points in the plane. */
  record Layout(String name, List<Double> x, List<Double> y) {}

  Capacity(NDManager manager) {
    this.manager = manager;
  }

  static List<Shattering> run(Synod synod) {
    List<Shattering> found = new ArrayList<>();
    try (NDManager manager = Torch.newManager(Devices.resolve(synod.device()))) {
      Capacity capacity = new Capacity(manager);
      Consumer<Supplier<Shattering>> add =
          count -> found.add(Torch.withThreads(synod.threads(), () -> Scope.call(count)));
      LAYOUTS.forEach(layout -> add.accept(() -> capacity.ofLines(layout)));
      for (int dimension = 2; dimension <= 4; dimension++) {
        for (int experts = 1; experts * dimension <= MOST_POINTS; experts++) {
          int n = experts;
          int m = dimension;
          add.accept(() -> capacity.ofTopExpert(n, m));
        }
      }
    }
    return found;
  }

  /**
   * The proof's mixture, for every labelling of the points 0, 1, 2 and so on. An expert is the sign
   * of a polynomial with {@code dimension} coefficients, so it shatters that many points, wherever
   * they are moved to. The gate gives each run of that many to the expert whose centre is nearest.
   */
  Shattering ofTopExpert(int experts, int dimension) {
    int points = experts * dimension;
    int labellings = 1 << points;
    double[] powers = new double[dimension * points];
    Arrays.setAll(powers, i -> Math.pow(i % points, Math.floorDiv(i, points)));
    NDArray terms = Host.upload(manager, powers, dimension, points);
    double[] signs = new double[labellings * points];
    Arrays.setAll(signs, i -> sign(i / points, i % points));
    NDArray cells = terms.reshape(dimension, experts, dimension).swapAxes(0, 1);
    NDArray coefficients =
        Host.upload(manager, signs, labellings, experts, 1, dimension).matMul(cells.inverse());
    double[] nearest = new double[experts * dimension]; // c x - c^2 / 2, for the centre c
    for (int expert = 0; expert < experts; expert++) {
      double centre = expert * dimension + (dimension - 1) / 2.0;
      nearest[expert * dimension] = -centre * centre / 2;
      nearest[expert * dimension + 1] = centre;
    }
    NDArray gate = Ops.repeatEach(Host.upload(manager, nearest, 1, experts, dimension), labellings);
    int realised = distinctLabellings(gate, coefficients, terms);
    return new Shattering("top-expert", "line", experts, dimension, points, labellings, realised);
  }

  /**
   * One linear classifier. Any line can be moved until it touches two points, without crossing one.
   * So it is enough to try the lines through each pair, with those two nudged to either side.
   */
  Shattering ofLines(Layout layout) {
    int points = layout.x.size();
    double[] values =
        Stream.of(Collections.nCopies(points, 1.0), layout.x, layout.y)
            .flatMap(List::stream)
            .mapToDouble(Double::doubleValue)
            .toArray();
    NDArray terms = Host.upload(manager, values, 3, points);
    double[] sides = new double[8 * 3]; // of the pair, and of any third point
    Arrays.setAll(sides, i -> sign(i / 3, i % 3) * (i % 3 < 2 ? NUDGE : 1));
    List<NDArray> lines = new ArrayList<>();
    for (int a = 0; a < points; a++) {
      for (int b = a + 1; b < points; b++) {
        int third = a > 0 ? 0 : b > 1 ? 1 : 2;
        NDArray corners = Ops.take(terms, 1, Host.indices(manager, a, b, third));
        lines.add(Host.upload(manager, sides, 8, 1, 1, 3).matMul(corners.inverse()));
      }
    }
    NDArray coefficients = Ops.concat(lines, 0);
    int realised = distinctLabellings(coefficients.squeeze(2).zerosLike(), coefficients, terms);
    return new Shattering("linear", layout.name, 1, 3, points, 1 << points, realised);
  }

  /**
   * Of a stack of top-1 mixtures of linear classifiers, on {@code terms}, {@code [terms, points]}.
   */
  private int distinctLabellings(NDArray gateWeights, NDArray coefficients, NDArray terms) {
    int experts = Math.toIntExact(coefficients.size(1));
    int width = Math.toIntExact(terms.size(0));
    Mixture mixture =
        new Mixture(
            new NoisyTopKGate(new int[] {experts}, width, 1, Balance.NONE),
            new StackedExperts(1, experts, width, List.of(), 1),
            new Bernoulli(),
            false);
    Weights weights =
        new Weights(
            mixture.getParameters().values(),
            List.of(gateWeights, gateWeights.zerosLike(), coefficients));
    NDArray x = terms.expandDims(0);
    Rows allOnes = new Rows(x, Ops.narrow(x, 1, 0, 1));
    double[] logProbabilities =
        Host.doubles(mixture.logLikelihood(weights.store(Noise.ENGINE), allOnes));
    int points = allOnes.count();
    int[] labellings = new int[weights.replicas()];
    for (int i = 0; i < logProbabilities.length; i++) {
      labellings[i / points] |= logProbabilities[i] > Math.log(0.5) ? 1 << (i % points) : 0;
    }
    return (int) Arrays.stream(labellings).distinct().count();
  }

  /** A labelling is a number, with a bit for each point. */
  private static double sign(int labelling, int point) {
    return ((labelling >> point) & 1) == 1 ? 1 : -1;
  }
}
