package dev.synod.paper;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.synod.data.Scale;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class ProblemTest {
  @Test
  void aRegressionIsThePapersPolynomialStandardisedBeforeItsNoise() {
    Dataset data = new Problem(true, 3, 1).generate();
    double[] z = data.inputs().get(0);
    // Back to [-2, 1], whose ends 12,000 draws all but reach.
    DoubleSummaryStatistics ends = Arrays.stream(z).summaryStatistics();
    double[] cubic =
        Arrays.stream(z)
            .map(v -> -2 + 3 * (v - ends.getMin()) / (ends.getMax() - ends.getMin()))
            .map(x -> 2 * x * x * x + 3 * x * x - x - 1)
            .toArray();
    double[] noise = new double[z.length];
    Arrays.setAll(noise, row -> data.targets()[row] - data.curve()[row]);

    assertThat(data.curve())
        .containsExactly(
            Arrays.stream(cubic).map(Scale.of(cubic)::standardize).toArray(), within(0.02));
    assertThat(Scale.of(noise).sd()).isCloseTo(0.1, within(0.003));
    assertThat(data.test().rows()).isEqualTo(2_000);
    assertThat(data.test().targets()[0]).isEqualTo(data.targets()[10_000]);
  }

  @Property(tries = 10, seed = "1")
  void aClassSaysWhetherThePointIsAboveTheCurve(
      @ForAll @IntRange(min = 1, max = 8) int degree, @ForAll long seed) {
    Dataset data = new Problem(false, degree, seed).generate();
    double[] height = data.inputs().get(1);
    double correlation =
        IntStream.range(0, data.rows())
            .mapToDouble(row -> height[row] * data.curve()[row])
            .average()
            .orElseThrow();

    assertThat(correlation).as("as much noise as curve").isCloseTo(Math.sqrt(0.5), within(0.03));
    assertThat(Scale.of(height).sd()).isCloseTo(1, within(1e-9));
    assertThat(IntStream.range(0, data.rows()))
        .allMatch(row -> (data.targets()[row] == 1) == (height[row] > data.curve()[row]));
  }

  @Test
  void eachSeedAndDegreeHasRowsOfItsOwn() {
    List<Double> firsts = new ArrayList<>();
    for (int seed = 1; seed <= 4; seed++) {
      for (int degree = 1; degree <= 5; degree++) {
        firsts.add(new Problem(true, degree, seed).generate().inputs().get(0)[0]);
        firsts.add(new Problem(false, degree, seed).generate().inputs().get(0)[0]);
      }
    }
    assertThat(firsts).doesNotHaveDuplicates();
    assertThat(new Problem(true, 1, 1).generate().inputs().get(0)[0]).isEqualTo(firsts.get(0));
  }

  @Test
  void scoresFollowTheirDefinitions() {
    Dataset rows = new Dataset(List.of(new double[2]), new double[] {1, 2.1}, new double[] {1, 2});
    double weight = Math.exp(-0.5); // of the row whose noise is one sd

    Scores.OfNumbers numbers =
        (Scores.OfNumbers) Scores.ofNumbers(rows, new double[] {0, 4.1}, new double[] {1, 3});
    Scores classes = Scores.ofClasses(new double[] {Math.log(0.8), Math.log(0.2)});

    assertThat(numbers.loss()).isCloseTo(2.5, within(1e-12));
    assertThat(numbers.sampledMse()).isCloseTo(7.5, within(1e-12));
    assertThat(numbers.risk()).isCloseTo((1 + 4 * weight) / (1 + weight), within(1e-12));
    assertThat(classes.loss()).isCloseTo(-Math.log(0.4), within(1e-12));
    assertThat(((Scores.OfClasses) classes).accuracy()).isEqualTo(0.5);
  }
}
