package dev.synod.model;

import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import dev.synod.Fixtures;
import dev.synod.data.Rows;
import dev.synod.family.Bernoulli;
import dev.synod.family.Categorical;
import dev.synod.family.Family;
import dev.synod.family.Gaussian;
import dev.synod.family.JointGaussian;
import dev.synod.family.Poisson;
import dev.synod.family.Student;
import dev.synod.nn.Balance;
import dev.synod.nn.Gate;
import dev.synod.nn.NoisyTopKGate;
import dev.synod.nn.SoftmaxGate;
import dev.synod.nn.StackedExperts;
import dev.synod.nn.Tree;
import dev.synod.nn.TreeGate;
import dev.synod.nn.Weights;
import dev.synod.tensor.Host;
import dev.synod.tensor.Randomness;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/** Small mixtures of every kind, for table-driven tests. */
public record Mixtures(String gate, boolean mlp, String family, boolean blend) {
  public static final int TERMS = 3;

  /** Gate x expert x family x way of combining. */
  public static Stream<Mixtures> all() {
    List<Mixtures> all = new ArrayList<>();
    for (String gate : List.of("softmax", "top-1", "top-2", "top-2 load", "top-4")) {
      for (String family : List.of("gaussian", "bernoulli", "categorical")) {
        for (int kind = 0; kind < 4; kind++) {
          all.add(new Mixtures(gate, kind % 2 == 1, family, kind >= 2));
        }
      }
    }
    for (String gate : List.of("tree", "localized", "softmax", "top-2")) {
      for (String family : List.of("student", "poisson", "joint")) {
        all.add(
            new Mixtures(gate, false, family, gate.equals("top-2") && family.equals("student")));
      }
    }
    return all.stream();
  }

  public Mixture build(int... counts) {
    Family built =
        switch (family) {
          case "gaussian" -> new Gaussian(null, 1e-3);
          case "bernoulli" -> new Bernoulli();
          case "student" -> new Student(null, 1e-3);
          case "poisson" -> new Poisson(0.5);
          case "joint" -> new JointGaussian(List.of(1e-3, 1e-3));
          default -> new Categorical(3);
        };
    Gate routing =
        switch (gate) {
          case "softmax" -> new SoftmaxGate(counts, TERMS);
          case "tree" ->
              new TreeGate(Arrays.stream(counts).mapToObj(Mixtures::lopsided).toList(), TERMS);
          case "localized" -> new LocalizedGate(counts, TERMS);
          default ->
              new NoisyTopKGate(
                  counts,
                  TERMS,
                  gate.charAt(4) - '0',
                  new Balance(0.2, gate.endsWith("load") ? 0.3 : 0));
        };
    List<Integer> hidden = mlp ? List.of(2) : List.of();
    return new Mixture(
        routing,
        new StackedExperts(counts.length, routing.experts(), TERMS, hidden, built.outputs()),
        built,
        blend);
  }

  private static Tree lopsided(int experts) {
    return experts < 3
        ? Tree.flat(experts)
        : new Tree(List.of(Tree.flat(experts - 1), Tree.EXPERT));
  }

  /** Float64 weights with no zeros or ties. */
  public static Weights weights(Mixture mixture, NDManager manager, Random random) {
    Weights start = mixture.initialize(manager, DataType.FLOAT64, new Randomness(1));
    return start.withLearned(
        start.learned().stream()
            .map(a -> Fixtures.normal(manager, random, a.getShape().getShape()).mul(0.5))
            .toList());
  }

  /** Float64 rows: {@code copies} sets of them, or 1 to share. */
  public Rows rows(NDManager manager, Random random, int copies, int count) {
    int width = family.equals("joint") ? 2 : 1;
    double[] targets = Fixtures.normal(random, copies * width * count);
    if (List.of("bernoulli", "categorical", "poisson").contains(family)) {
      Arrays.setAll(targets, i -> random.nextInt(family.equals("bernoulli") ? 2 : 3));
    }
    return new Rows(
        Fixtures.normal(manager, random, copies, TERMS, count),
        Host.upload(manager, targets, copies, width, count));
  }
}
