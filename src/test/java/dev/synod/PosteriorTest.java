package dev.synod;

import static dev.synod.Fixtures.SYNOD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.synod.data.Table;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Holds every Bayesian method, through the public API, to a posterior worked out by hand. */
class PosteriorTest {
  private static final int ROWS = 200;
  private static final double NOISE_SD = 1.5;
  private static final double PRIOR_SD = 0.1; // tight enough to matter

  private final double[] a = Fixtures.normal(new Random(1), ROWS);
  private final double[] b = Fixtures.normal(new Random(2), ROWS);
  private final double[] y = Fixtures.normal(new Random(3), ROWS);
  private final Table table;

  PosteriorTest() {
    for (int i = 0; i < ROWS; i++) {
      b[i] = 5 + 3 * (0.8 * a[i] + 0.6 * b[i]);
      y[i] = 20 + 2 * a[i] - 0.3 * b[i] + NOISE_SD * y[i];
    }
    table = Table.builder("linear").numbers("a", a).numbers("b", b).numbers("y", y).build();
  }

  @ParameterizedTest
  @CsvSource({
    "method=exact, 1, 0.0001, 0.01",
    "method=sghmc, 1, 0.1, 7",
    "method=sghmc batch=32, 1, 0.1, 7",
    "method=sghmc batch=32 friction=0.3, 1, 0.1, 7",
    "method=sghmc temperature=4 batch=32, 4, 0.1, 7",
    "method=sghmc temperature=0.1 learning-rate=0.05 noise-estimate=0, 0.1, 0.1, 7",
    "method=vi, 1, 0.1, 7",
    "method=vi batch=32, 1, 0.1, 7",
    "method=vi temperature=0.25, 0.25, 0.1, 7"
  })
  void slopesMatchTheExactLinearPosterior(
      String options, double temperature, double inSds, double percent) {
    // The 2 x 2 posterior of the slopes. Centring makes the intercept independent of them.
    double noise = NOISE_SD * NOISE_SD;
    double prior = PRIOR_SD * PRIOR_SD * products(y, y);
    double aa = products(a, a) / noise + products(a, a) / prior;
    double bb = products(b, b) / noise + products(b, b) / prior;
    double ab = products(a, b) / noise;
    double determinant = aa * bb - ab * ab;
    double[] means = {
      (bb * products(a, y) - ab * products(b, y)) / noise / determinant,
      (aa * products(b, y) - ab * products(a, y)) / noise / determinant
    };
    double[] variances =
        options.contains("=vi")
            ? new double[] {1 / aa, 1 / bb} // the mean-field optimum
            : new double[] {bb / determinant, aa / determinant};

    Summary summary = fit(Fixtures.spec(options).priorSd(PRIOR_SD).with("noise-sd", NOISE_SD));

    for (int i = 0; i < 2; i++) {
      double sd = Math.sqrt(temperature * variances[i]);
      assertThat(summary.coefficients().get(i + 1).estimate())
          .isCloseTo(means[i], within(inSds * sd));
      assertThat(summary.coefficients().get(i + 1).sd()).isCloseTo(sd, withinPercentage(percent));
    }
    if (options.contains("sghmc")) {
      assertThat(summary.maxRhat()).isLessThanOrEqualTo(1.01);
      assertThat(summary.minEss()).isGreaterThan(1_000);
    }
  }

  @Test
  void withUnknownNoiseTheSamplerAndTheClosedFormAgree() {
    Summary exact = fit(Spec.bayesianAverage());
    Summary sampled = fit(Fixtures.spec("method=sghmc"));

    for (int i = 0; i < 3; i++) {
      Summary.Coefficient expected = exact.coefficients().get(i);
      assertThat(sampled.coefficients().get(i).estimate())
          .isCloseTo(expected.estimate(), within(0.1 * expected.sd()));
      assertThat(sampled.coefficients().get(i).sd()).isCloseTo(expected.sd(), withinPercentage(7));
    }
    assertThat(sampled.logLikelihood()).isCloseTo(exact.logLikelihood(), within(0.3));
  }

  @Test
  void theBoundIsTheEvidenceWhenMeanFieldIsExact() {
    Spec spec = Spec.bayesianAverage().features("a").with("noise-sd", NOISE_SD);

    assertThat(fit(spec.method(Method.VI).with("draws", 4_000)).elbo())
        .isCloseTo(fit(spec).logEvidence(), within(0.1));
  }

  @ParameterizedTest
  @CsvSource({"method=sghmc, 7", "method=sghmc batch=8, 7", "method=vi, 12"})
  void aLogisticInterceptMatchesQuadrature(String options, double percent) {
    String[] labels =
        IntStream.range(0, 30).mapToObj(i -> i < 4 ? "yes" : "no").toArray(String[]::new);
    double[] moments = new double[3];
    for (int i = -8_000; i < 8_000; i++) {
      double logit = i * 1e-3;
      double mass = Math.exp(4 * logit - 30 * Math.log1p(Math.exp(logit)) - logit * logit / 2);
      Arrays.setAll(moments, power -> moments[power] + mass * Math.pow(logit, power));
    }
    double mean = moments[1] / moments[0];
    double sd = Math.sqrt(moments[2] / moments[0] - mean * mean);

    try (FittedModel model =
        SYNOD.fit(Table.builder("coin").text("y", labels).build(), "y", Fixtures.spec(options))) {
      Summary.Coefficient intercept = model.summary().coefficients().get(0);
      assertThat(intercept.outcome()).isEqualTo("yes");
      assertThat(intercept.estimate()).isCloseTo(mean, within(0.1 * sd));
      assertThat(intercept.sd()).isCloseTo(sd, withinPercentage(percent));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"method=exact", "method=sghmc", "method=vi", "experts=1"})
  void preciseDataKeepsItsSmallNoise(String options) {
    double[] noise = Fixtures.normal(new Random(4), ROWS);
    double[] precise =
        IntStream.range(0, ROWS).mapToDouble(i -> 3 * a[i] + 0.02 * noise[i]).toArray();
    Table rows = Table.builder("precise").numbers("a", a).numbers("y", precise).build();

    try (FittedModel model = SYNOD.fit(rows, "y", Fixtures.spec(options))) {
      assertThat(model.predict(rows).sd()[0]).isCloseTo(0.02, withinPercentage(20));
    }
  }

  private Summary fit(Spec spec) {
    try (FittedModel model = SYNOD.fit(table, "y", spec)) {
      return model.summary();
    }
  }

  private static double products(double[] u, double[] v) {
    double meanU = Arrays.stream(u).average().orElseThrow();
    double meanV = Arrays.stream(v).average().orElseThrow();
    return IntStream.range(0, ROWS).mapToDouble(i -> (u[i] - meanU) * (v[i] - meanV)).sum();
  }
}
