package dev.synod.family;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import dev.synod.Fixtures;
import dev.synod.tensor.Host;
import dev.synod.tensor.Ops;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.statistics.distribution.NormalDistribution;
import org.apache.commons.statistics.distribution.TDistribution;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The contract of every family, and each distribution against an independent formula. */
class FamilyTest {
  private final NDManager manager = Fixtures.manager();

  @AfterEach
  void close() {
    manager.close();
  }

  static Stream<Family> families() {
    return Stream.of(
        new Gaussian(null, 1e-3),
        new Gaussian(0.7, 1e-3),
        new Bernoulli(),
        new Categorical(4),
        new Student(null, 1e-3),
        new Student(40.0, 1e-3),
        new Poisson(1));
  }

  @ParameterizedTest
  @MethodSource("families")
  void theDensityAddsToOneAndAgreesWithTheSummaries(Family family) {
    NDArray outputs = Fixtures.normal(manager, new Random(1), 1, 1, family.outputs(), 1);
    NDArray logScale = family.learnsScale() ? row(-0.5) : null;
    Distribution one =
        family.at(outputs, logScale, family.shapes() == 0 ? null : row(2).expandDims(0));
    if (one instanceof Distribution.OverClasses classes) {
      double[] probabilities = Host.doubles(classes.probabilities());
      assertThat(Arrays.stream(probabilities).sum()).isCloseTo(1, within(1e-12));
      for (int label = 0; label < probabilities.length; label++) {
        assertThat(Host.doubles(one.logDensity(row(label)).exp())[0])
            .isCloseTo(probabilities[label], within(1e-12));
      }
      return;
    }
    Distribution.OverNumbers numbers = (Distribution.OverNumbers) one;
    boolean continuous = one instanceof Distribution.Continuous;
    double step = continuous ? 1e-3 : 1;
    NDArray grid =
        row(IntStream.range(continuous ? -20_000 : 0, 20_000).mapToDouble(i -> i * step).toArray());
    NDArray mass = one.logDensity(grid).exp().mul(step);
    NDArray spread = grid.sub(numbers.mean()).square();
    assertClose(mass.sum(), 1);
    assertClose(mass.mul(grid).sum(), Host.doubles(numbers.mean())[0]);
    assertClose(mass.mul(spread).sum(), Host.doubles(numbers.variance())[0]);
    if (one instanceof Distribution.Continuous real) {
      assertClose(real.cdf(real.quantile(0.2)), 0.2);
    } else {
      assertClose(numbers.cdf(row(7.5)), Host.doubles(Ops.narrow(mass, 2, 0, 8).sum())[0]);
      assertClose(numbers.cdf(row(-1)), 0);
    }
  }

  @Test
  void aJointGaussianIsAChainOfRegressions() {
    // The second residual plus half the first has sd 3, and the first has sd 2.
    NDArray shape =
        Host.upload(manager, new double[] {Math.log(2), 99, 0.5, Math.log(3)}, 1, 1, 4, 1);
    NDArray mean = Host.upload(manager, new double[] {1, -1}, 1, 1, 2, 1);
    double expected =
        NormalDistribution.of(0, 2).logDensity(3) + NormalDistribution.of(0, 3).logDensity(6 + 1.5);
    JointGaussian family = new JointGaussian(List.of(1e-3, 1e-2));
    NDArray y = Host.upload(manager, new double[] {4, 5}, 1, 2, 1);

    Distribution.OverVectors joint = family.at(mean, null, shape);

    assertClose(joint.logDensity(y), expected);
    assertClose(family.at(mean, null, shape.broadcast(1, 1, 4, 3)).logDensity(y), expected);
    assertClose(joint.covariance(0, 1), -2);
    assertClose(joint.marginal(1).variance(), 9 + 1);
  }

  @Test
  void normalAndStudentMatchCommonsStatistics() {
    Normal normal = new Normal(row(1), row(Math.log(2)));
    assertClose(normal.logDensity(row(-3)), NormalDistribution.of(1, 2).logDensity(-3));
    assertClose(normal.cdf(row(-3)), NormalDistribution.of(1, 2).cumulativeProbability(-3));

    StudentT student = new StudentT(row(1), row(2), 5);
    assertClose(student.logDensity(row(-3)), TDistribution.of(5).logDensity(-2) - Math.log(2));
    assertClose(student.cdf(student.quantile(0.9)), 0.9);
    assertClose(student.variance(), 4 * TDistribution.of(5).getVariance());
  }

  @Test
  void extremeLogitsStayFinite() {
    NDArray logit = row(-800).expandDims(0);
    assertClose(new Bernoulli().at(logit, null, null).logDensity(row(1)), -800);
    assertClose(new Bernoulli().at(logit, null, null).logDensity(row(0)), 0);
  }

  @Test
  void aLearnedScaleStopsAtItsFloor() {
    Distribution narrow = new Gaussian(null, 0.01).at(row(0).expandDims(0), row(-50), null);
    assertClose(narrow.logDensity(row(0)), NormalDistribution.of(0, 0.01).logDensity(0));
  }

  private NDArray row(double... values) {
    return Host.upload(manager, values, 1, 1, values.length);
  }

  private static void assertClose(NDArray actual, double expected) {
    assertThat(Host.doubles(actual)[0]).isCloseTo(expected, within(1e-9));
  }
}
