package dev.synod.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import dev.synod.Fixtures;
import dev.synod.family.Normal;
import dev.synod.tensor.Host;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.DoubleRange;
import net.jqwik.api.constraints.IntRange;
import org.apache.commons.statistics.distribution.NormalDistribution;

class PredictiveTest {
  private static final int ROWS = 30;

  /** Members far apart and of very different widths make the hardest quantiles. */
  @Property(tries = 60, seed = "1")
  void summariesMatchPlainLoops(
      @ForAll @IntRange(min = 1, max = 6) int members,
      @ForAll @DoubleRange(min = 0.01, max = 0.99) double probability,
      @ForAll int seed) {
    try (NDManager manager = Fixtures.manager()) {
      Random random = new Random(seed);
      NDArray logWeights = Fixtures.normal(manager, random, 1, members, ROWS).mul(3).logSoftmax(1);
      NDArray centers = Fixtures.normal(manager, random, 1, members, ROWS).mul(10);
      NDArray logSds = Fixtures.normal(manager, random, 1, members, 1).mul(2);
      Predictive predictive = new Predictive(logWeights, new Normal(centers, logSds));
      double[] weights = Host.doubles(logWeights.exp());
      double[] means = Host.doubles(centers);
      double[] sds = Host.doubles(logSds.exp());

      double[] quantile = Host.doubles(predictive.quantile(probability));
      double[] mean = Host.doubles(predictive.mean());
      double[] sd = Host.doubles(predictive.sd());

      for (int row = 0; row < ROWS; row++) {
        double below = 0;
        double first = 0;
        double second = 0;
        for (int i = 0; i < members; i++) {
          double weight = weights[i * ROWS + row];
          double center = means[i * ROWS + row];
          below +=
              weight * NormalDistribution.of(center, sds[i]).cumulativeProbability(quantile[row]);
          first += weight * center;
          second += weight * (center * center + sds[i] * sds[i]);
        }
        assertThat(below).isCloseTo(probability, within(1e-8));
        assertThat(mean[row]).isCloseTo(first, within(1e-10));
        assertThat(sd[row] * sd[row]).isCloseTo(second - first * first, within(1e-7));
      }
    }
  }
}
