package dev.synod.gp;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.Shape;
import dev.synod.Fixtures;
import dev.synod.tensor.Host;
import dev.synod.tensor.Ops;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ProcessTest {
  private static final int ROWS = 60;
  private static final double[][] LOGS = {
    {0.2, -1.1, 0.3, 0.8}, {-0.4, -0.5, -0.2, 0.1}, {0, -2, 0.5, 0.5}, {0.1, -1, 0, 0}
  };

  private final NDManager manager = Fixtures.manager();
  private final Random random = new Random(5);
  private final double[][] x =
      IntStream.range(0, ROWS)
          .mapToObj(row -> Fixtures.normal(new Random(row % 45 * 7_919L), 2))
          .toArray(double[][]::new); // with repeats
  private final double[] y =
      Arrays.stream(x)
          .mapToDouble(at -> Math.sin(2 * at[0]) + at[1] + 0.3 * random.nextGaussian())
          .toArray();
  private final Points points = new Points(upload(x), Host.upload(manager, y, ROWS));
  private final List<Members> members =
      List.of(shared(0, 55), shared(10, 40), Members.range(7, 1), Members.range(0, 0));

  @AfterEach
  void close() {
    manager.close();
  }

  @ParameterizedTest
  @EnumSource(Kernel.class)
  void theEvidenceAndItsGradientAreThePlainOnes(Kernel kernel) {
    Evidence.Local local =
        new Evidence(kernel, points, members.stream().map(List::of).toList())
            .at(new int[] {0, 1, 2, 3}, upload(LOGS));

    for (int expert = 0; expert < LOGS.length; expert++) {
      assertThat(Host.doubles(local.value())[expert])
          .isCloseTo(evidence(kernel, LOGS[expert], members.get(expert)), within(1e-9));
      for (int i = 0; i < 4; i++) {
        double[] ahead = LOGS[expert].clone();
        double[] behind = LOGS[expert].clone();
        ahead[i] += 1e-5;
        behind[i] -= 1e-5;
        double slope =
            (evidence(kernel, ahead, members.get(expert))
                    - evidence(kernel, behind, members.get(expert)))
                / 2e-5;
        assertThat(Host.doubles(local.gradient())[4 * expert + i]).isCloseTo(slope, within(1e-6));
      }
    }
  }

  @ParameterizedTest
  @EnumSource(Kernel.class)
  void aLeftOutRowIsPredictedAsIfItWereAbsent(Kernel kernel) {
    double[] densities = Host.doubles(condition(kernel, 100).logDensities(everywhere(), false));

    for (int expert = 0; expert < LOGS.length; expert++) {
      Members own = members.get(expert);
      for (int row = 0; row < ROWS; row += 7) {
        int left = row;
        Members others =
            own.select(IntStream.range(0, own.size()).filter(i -> own.rows()[i] != left).toArray());
        double expected =
            Plain.logDensity(
                    kernel,
                    LOGS[expert],
                    x,
                    y,
                    Members.joined(List.of(others, Members.range(row, 1))))
                - Plain.logDensity(kernel, LOGS[expert], x, y, others);
        assertThat(densities[expert * ROWS + row]).isCloseTo(expected, within(1e-8));
      }
    }
  }

  @Test
  void theExpectedLogDensityIsTheEvidencesSlopeInARowsWeight() {
    Members own = members.get(1);
    double[] more = own.weights().clone();
    more[3] += 1e-7;
    double slope =
        (evidence(Kernel.RBF, LOGS[1], new Members(own.rows(), more))
                - evidence(Kernel.RBF, LOGS[1], own))
            / 1e-7;

    assertThat(
            Host.doubles(condition(Kernel.RBF, 100).logDensities(everywhere(), true))[
                ROWS + own.rows()[3]])
        .isCloseTo(slope, within(1e-5));
  }

  @Test
  void inducingPointsGiveABoundThatClosesAsTheyGrow() {
    double exact = evidence(Kernel.RBF, LOGS[0], members.get(0));
    double few = condition(Kernel.RBF, 6).evidence()[0];
    Conditioned many = condition(Kernel.RBF, 27);

    assertThat(many.bank().supports().sizes()).containsExactly(-27, 40, 1, 0);
    assertThat(few).isLessThan(exact - 1);
    assertThat(many.evidence()[0]).isBetween(exact - 0.2, exact);
  }

  @ParameterizedTest
  @EnumSource(Kernel.class)
  void inducingPointsAtEveryInputAreExact(Kernel kernel) {
    NDArray logs = upload(LOGS);
    Inducing summary =
        Inducing.of(
            kernel,
            points,
            members.get(0),
            Ops.narrow(points.inputs(), 0, 0, 55).expandDims(0),
            Ops.narrow(logs, 0, 0, 1));
    Bank.Moments summarized =
        new Bank(kernel, Supports.of(points, members, logs, Map.of(0, summary)))
            .at(points.inputs().add(0.3), everywhere());
    Bank.Moments exact = condition(kernel, 100).bank().at(points.inputs().add(0.3), everywhere());

    assertThat(Host.doubles(summary.evidence())[0])
        .isCloseTo(evidence(kernel, LOGS[0], members.get(0)), within(1e-4));
    assertThat(Host.doubles(summarized.mean()))
        .containsExactly(Host.doubles(exact.mean()), within(2e-3));
    assertThat(Host.doubles(summarized.variance()))
        .containsExactly(Host.doubles(exact.variance()), within(2e-3));
  }

  private Conditioned condition(Kernel kernel, int inducing) {
    return new Conditioned(
        kernel, points, new Neighbours(points), members, upload(LOGS), inducing, false);
  }

  /** A density to the power w is the density of a w-th of the precision, times a constant. */
  private double evidence(Kernel kernel, double[] logs, Members own) {
    double constant =
        Arrays.stream(own.weights())
                .map(w -> (1 - w) * (Math.log(2 * Math.PI) + 2 * logs[1]) - Math.log(w))
                .sum()
            / 2;
    return Plain.logDensity(kernel, logs, x, y, own) + constant;
  }

  private NDArray everywhere() {
    return manager.ones(new Shape(LOGS.length, ROWS)).gt(0);
  }

  private Members shared(int first, int count) {
    return new Members(
        Members.range(first, count).rows(), random.doubles(count, 0.05, 1).toArray());
  }

  private NDArray upload(double[][] matrix) {
    return Host.upload(
        manager,
        Arrays.stream(matrix).flatMapToDouble(Arrays::stream).toArray(),
        matrix.length,
        matrix[0].length);
  }
}
