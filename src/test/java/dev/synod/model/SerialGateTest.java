package dev.synod.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import dev.synod.Fixtures;
import dev.synod.data.Clock;
import dev.synod.data.Rows;
import dev.synod.family.Gaussian;
import dev.synod.nn.MarkovGate;
import dev.synod.nn.RecurrentGate;
import dev.synod.nn.SerialGate;
import dev.synod.nn.StackedExperts;
import dev.synod.nn.Tree;
import dev.synod.nn.Weights;
import dev.synod.select.Replica;
import dev.synod.tensor.Autodiff;
import dev.synod.tensor.Host;
import dev.synod.tensor.Matrices;
import dev.synod.tensor.Noise;
import dev.synod.tensor.Ops;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.UnaryOperator;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The contract of every gate with a memory. */
class SerialGateTest {
  private static final int TERMS = 2;
  private static final int ROWS = 11;
  private static final int SECOND = 6; // the row at which the second sequence starts

  private final NDManager manager = Fixtures.manager();
  private final Random random = new Random(1);

  @AfterEach
  void close() {
    manager.close();
  }

  static Stream<String> gates() {
    return Stream.of("stationary", "learned", "tree", "recurrent");
  }

  private static Mixture mixture(String kind, String... layouts) {
    List<Tree> trees =
        Arrays.stream(layouts)
            .map(text -> Tree.parse(kind.equals("tree") && text.equals("3") ? "(2+1)" : text, 9))
            .toList();
    SerialGate gate =
        kind.equals("recurrent")
            ? new RecurrentGate(trees.stream().mapToInt(Tree::experts).toArray(), TERMS, List.of(3))
            : new MarkovGate(
                trees,
                TERMS,
                kind.equals("learned") ? MarkovGate.Start.LEARNED : MarkovGate.Start.STATIONARY);
    return new Mixture(
        gate,
        new StackedExperts(trees.size(), gate.experts(), TERMS, List.of(), 1),
        new Gaussian(null, 1e-3),
        false);
  }

  /** Two sequences, and one target that is not known. */
  private Rows rows() {
    double[] terms = Fixtures.normal(random, (TERMS + 2) * ROWS);
    for (int row = 0; row < ROWS; row++) {
      terms[row] = 1;
      terms[TERMS * ROWS + row] = row + (row < SECOND ? 2 : 3);
      terms[(TERMS + 1) * ROWS + row] = row == 2 ? 0 : 1;
    }
    return new Rows(
        Host.upload(manager, terms, 1, TERMS + 2, ROWS),
        Fixtures.normal(manager, random, 1, 1, ROWS));
  }

  @ParameterizedTest
  @MethodSource("gates")
  void theGradientMatchesFiniteDifferences(String kind) {
    Mixture mixture = mixture(kind, "3");
    Weights weights = Mixtures.weights(mixture, manager, random);
    Rows rows = rows();
    NDArray center = Weights.flatten(weights.learned());
    NDArray steps = Ops.scale(Matrices.identity(center, center.size()), 1e-6);
    UnaryOperator<NDArray> value =
        at -> mixture.objective(weights.unflatten(at).store(Noise.ENGINE), rows);
    double[] expected =
        Host.doubles(
            Ops.scale(value.apply(center.add(steps)).sub(value.apply(center.sub(steps))), 5e5));
    assertThat(gradient(mixture, weights, rows)).containsExactly(expected, within(1e-7));
    Rows single =
        new Rows(
            rows.terms().toType(DataType.FLOAT32, true),
            rows.targets().toType(DataType.FLOAT32, true));
    assertThat(
            gradient(mixture, weights.map(array -> array.toType(DataType.FLOAT32, true)), single))
        .containsExactly(expected, within(1e-4));
  }

  private static double[] gradient(Mixture mixture, Weights weights, Rows rows) {
    return Host.doubles(
        Weights.flatten(
            Autodiff.gradient(
                weights.learned(),
                at -> mixture.objective(weights.withLearned(at).store(Noise.ENGINE), rows))));
  }

  @ParameterizedTest
  @MethodSource("gates")
  void noWeightDependsOnItsOwnTargetOrAnotherSequence(String kind) {
    Mixture mixture = mixture(kind, "3");
    Average model = new Average(mixture, Mixtures.weights(mixture, manager, random));
    Rows rows = rows();
    double[] before = Host.doubles(model.expertWeights(model.inContext(rows).terms()));
    for (int changed : new int[] {2, 3}) {
      double[] y = Host.doubles(rows.targets());
      y[changed] += 2;
      double[] after =
          Host.doubles(
              model.expertWeights(
                  model
                      .inContext(new Rows(rows.terms(), Host.upload(manager, y, 1, 1, ROWS)))
                      .terms()));
      for (int row = 0; row < ROWS; row++) {
        assertThat(Math.abs(after[row] - before[row]) > 1e-12)
            .as("row %d", row)
            .isEqualTo(changed == 3 && row > 3 && row < SECOND);
      }
    }
  }

  @ParameterizedTest
  @MethodSource("gates")
  void oneStepAtATimeMatchesTheScan(String kind) {
    Mixture mixture = mixture(kind, "3");
    Average model = new Average(mixture, Mixtures.weights(mixture, manager, random));
    Serial serial = Serial.of(model);
    Rows rows = rows().slice(SECOND, ROWS - SECOND);
    NDArray memory = serial.memory(rows);
    NDArray earlier = Ops.narrow(memory, 2, 0, rows.count() - 1);
    Rows later = rows.slice(1, rows.count() - 1);
    assertThat(Host.doubles(serial.following(later.terms(), earlier)))
        .containsExactly(
            Host.doubles(model.inContext(rows).slice(1, later.count()).terms()), within(1e-12));
    assertThat(Host.doubles(serial.remember(later, earlier)))
        .containsExactly(Host.doubles(Ops.narrow(memory, 2, 1, later.count())), within(1e-12));
  }

  @ParameterizedTest
  @MethodSource("gates")
  void aReplicaInAWiderStackScoresAsItDoesAlone(String kind) {
    String[] layouts = {"1", "3", "4"};
    Mixture stack = mixture(kind, layouts);
    Weights weights = Mixtures.weights(stack, manager, random);
    Rows rows = rows();
    double[] together = Host.doubles(stack.objective(weights.store(Noise.ENGINE), rows));
    for (int replica = 1; replica < layouts.length; replica++) {
      Mixture alone = mixture(kind, layouts[replica]);
      Tree tree = Tree.parse(kind.equals("tree") && replica == 1 ? "(2+1)" : layouts[replica], 9);
      Weights own = Replica.stack(alone, List.of(Replica.of(weights, replica, tree)), manager);
      assertThat(Host.doubles(alone.objective(own.store(Noise.ENGINE), rows))[0])
          .isCloseTo(together[replica], within(1e-9));
    }
    NDArray sole =
        Ops.narrow(stack.logExperts(weights.store(Noise.ENGINE), rows), 1, 0, 1)
            .mul(Clock.of(rows.terms()).known());
    assertThat(together[0]).isCloseTo(Host.doubles(Ops.mean(sole, 2))[0], within(1e-9));
  }

  @Test
  void eachGateOfATreeRemembersOnlyItsOwnDecision() {
    MarkovGate gate = new MarkovGate(List.of(Tree.parse("2x2", 4)), 1, MarkovGate.Start.STATIONARY);
    double[] second = {
      0.5, 0.1, 0.8, 0.3, 0.2, 0.7, 0.6, 0.4, 0.9
    }; // in each context, the second branch's chance
    double[] logits =
        Arrays.stream(second).flatMap(p -> DoubleStream.of(Math.log(1 - p), Math.log(p))).toArray();
    Weights weights = Weights.assemble(gate, parameter -> Host.upload(manager, logits, 1, 9, 2, 1));
    double[] steps =
        Host.doubles(
            gate.logJoint(
                    weights.store(Noise.ENGINE), manager.ones(new Shape(1, 1, 1), DataType.FLOAT64))
                .exp());
    assertThat(Arrays.copyOfRange(steps, 4, 20))
        .containsExactly(
            new double[] {
              0.9 * 0.8, 0.9 * 0.2, 0.1 * 0.4, 0.1 * 0.6,
              0.9 * 0.3, 0.9 * 0.7, 0.1 * 0.4, 0.1 * 0.6,
              0.2 * 0.7, 0.2 * 0.3, 0.8 * 0.6, 0.8 * 0.4,
              0.2 * 0.7, 0.2 * 0.3, 0.8 * 0.1, 0.8 * 0.9
            },
            within(1e-12));
    for (int to = 0; to < 4; to++) {
      int state = to;
      assertThat(steps[to])
          .isCloseTo(
              IntStream.range(0, 4)
                  .mapToDouble(from -> steps[from] * steps[4 + 4 * from + state])
                  .sum(),
              within(1e-9));
    }
    assertThat(gate.freeParameters(4)).isEqualTo(8);
  }
}
