package dev.synod.infer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.synod.Fixtures;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DiagnosticsTest {
  @ParameterizedTest
  @ValueSource(doubles = {0, 0.5, 0.9, -0.3})
  void anAutoregressionHasItsKnownSampleSize(double correlation) {
    Random random = new Random(1);
    double[][] chains = new double[4][20_000];
    for (double[] chain : chains) {
      for (int i = 1; i < chain.length; i++) {
        chain[i] = correlation * chain[i - 1] + random.nextGaussian();
      }
    }

    Diagnostics diagnostics = Diagnostics.of(chains);

    assertThat(diagnostics.ess())
        .isCloseTo(80_000 * (1 - correlation) / (1 + correlation), withinPercentage(10));
    assertThat(diagnostics.rhat()).isCloseTo(1, within(0.005));
  }

  @Test
  void splittingShowsTheDriftOfOneChain() {
    // Halves with means 1.5 and 3.5, and variance 0.5 within each.
    assertThat(Diagnostics.of(new double[][] {{1, 2, 3, 4}}).rhat())
        .isCloseTo(Math.sqrt((0.25 + 2) / 0.5), within(1e-12));
  }

  @Test
  void theWorstQuantityIsReported() {
    double[] values = Fixtures.normal(new Random(1), 2 * 500 * 3);
    for (int draw = 0; draw < 500; draw++) {
      values[3 * draw + 1] += 3; // the first chain sits apart in the second quantity
    }

    Diagnostics worst = Diagnostics.worst(values, 2, 500);

    assertThat(worst.rhat()).isCloseTo(2, within(0.15));
    assertThat(worst.ess()).isLessThan(10);
  }
}
