package dev.synod.infer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import dev.synod.Fixtures;
import dev.synod.data.Rows;
import dev.synod.model.LinearPosterior;
import dev.synod.tensor.Host;
import dev.synod.tensor.Ops;
import java.util.List;
import org.apache.commons.statistics.distribution.NormalDistribution;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Holds the closed forms to brute-force integration over one coefficient and the noise. */
class ConjugateRegressionTest {
  private static final double[] X = {-1.5, -0.5, 0.25, 1, 2, 0.5};
  private static final double[] Y = {-1, -0.75, 0.5, 0.25, 1.75, 0.125};
  private static final double PRIOR_SD = 0.6;
  private static final double NEW_X = 1.5;
  private static final double NEW_Y = 0.3;

  private final NDManager manager = Fixtures.manager();
  // The second replica's rows differ, and must not matter to the first.
  private final Rows rows =
      new Rows(Ops.concat(List.of(row(X), row(Y)), 0), Ops.concat(List.of(row(Y), row(X)), 0));
  private final ConjugateRegression regression =
      new ConjugateRegression(rows, PRIOR_SD, new Meter(done -> {}));

  private double evidence;
  private double first;
  private double second;
  private double predictive;

  @AfterEach
  void close() {
    manager.close();
  }

  @Test
  void withKnownNoise() {
    integrate(0.4, PRIOR_SD, 1);

    assertMatches(regression.withKnownNoise(0.4));
  }

  @Test
  void withUnknownNoise() {
    double center = Host.doubles(regression.likeliestNoiseVariance())[0];
    for (int i = -300; i < 400; i++) {
      double variance = center * Math.exp(i * 0.02);
      double inverseGamma = center / (variance * variance) * Math.exp(-center / variance);
      integrate(
          Math.sqrt(variance),
          PRIOR_SD * Math.sqrt(variance / center),
          inverseGamma * variance * 0.02);
    }

    assertMatches(regression.withUnknownNoise());
  }

  @Test
  void theNoisePriorIsCentredWhereTheEvidencePeaks() {
    double sd = Math.sqrt(Host.doubles(regression.likeliestNoiseVariance())[0]);
    for (double other : new double[] {0.95 * sd, 1.05 * sd}) {
      assertThat(Host.doubles(regression.withKnownNoise(other).logEvidence())[0])
          .isLessThan(Host.doubles(regression.withKnownNoise(sd).logEvidence())[0]);
    }
  }

  private void integrate(double noiseSd, double priorSd, double weight) {
    NormalDistribution noise = NormalDistribution.of(0, noiseSd);
    NormalDistribution prior = NormalDistribution.of(0, priorSd);
    for (int i = -1_500; i < 1_500; i++) {
      double slope = i * 0.01;
      double mass = weight * 0.01 * prior.density(slope);
      for (int row = 0; row < X.length; row++) {
        mass *= noise.density(Y[row] - slope * X[row]);
      }
      evidence += mass;
      first += mass * slope;
      second += mass * slope * slope;
      predictive += mass * noise.density(NEW_Y - slope * NEW_X);
    }
  }

  private void assertMatches(ConjugateRegression.Fit fit) {
    double mean = first / evidence;
    LinearPosterior posterior = fit.posterior();
    assertClose(fit.logEvidence(), Math.log(evidence));
    assertClose(posterior.mean(), mean);
    assertClose(posterior.sdOf(row(1).squeeze(0)), Math.sqrt(second / evidence - mean * mean));
    assertClose(
        posterior.distribution(row(NEW_X)).logDensity(row(NEW_Y)), Math.log(predictive / evidence));
  }

  private NDArray row(double... values) {
    return Host.upload(manager, values, 1, 1, values.length);
  }

  private static void assertClose(NDArray actual, double expected) {
    assertThat(Host.doubles(actual)[0]).isCloseTo(expected, within(1e-6));
  }
}
