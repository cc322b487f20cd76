package dev.synod.select;

import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.nn.Tree;
import java.util.Arrays;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class CandidatesTest {
  private final Candidates candidates =
      new Candidates(Stream.of(1, 2, 4).map(Tree::flat).toList(), 2);

  @Property(tries = 200, seed = "1")
  void aRangeKeepsItsEndsAndRises(
      @ForAll @IntRange(min = 1, max = 100) int least,
      @ForAll @IntRange(min = 0, max = 3_000) int span) {
    assertThat(Candidates.spread(least, least + span))
        .startsWith(least)
        .endsWith(least + span)
        .isSorted()
        .doesNotHaveDuplicates()
        .hasSize(Math.min(span + 1, Candidates.MOST_COUNTS));
  }

  @Test
  void theBestIsFiniteAndInATieTheSmaller() {
    double[] scores = {Double.NaN, -3, -1, -2, -1, Double.NaN};
    assertThat(candidates.best(r -> scores[r])).hasValue(2);
    assertThat(candidates.best(r -> Double.NaN)).isEmpty();
  }

  @Test
  void aLargerModelMustWinByMoreThanChance() {
    double[] poor = {-5, -5, -5, -5};
    double[] fair = {0, 0, 0, 0};
    assertThat(choose(poor, fair, new double[] {1, -1, 1, -0.6})).isEqualTo(2);
    assertThat(choose(poor, fair, new double[] {0.1, 0.11, 0.09, 0.1})).isEqualTo(4);
  }

  private int choose(double[]... byCount) {
    return candidates
        .layoutOf(
            candidates
                .simplestAsGood(r -> Arrays.stream(byCount[r / 2]).sum(), r -> byCount[r / 2])
                .orElseThrow())
        .experts();
  }

  @Test
  void aSteadyButNegligibleGainDoesNotEarnMoreExperts() {
    Candidates candidates = new Candidates(Stream.of(1, 2, 3).map(Tree::flat).toList(), 1);
    double[] scores = {-1.1, -1.001, -1};

    assertThat(candidates.simplestAsGood(r -> scores[r], r -> new double[] {scores[r], scores[r]}))
        .hasValue(1);
  }
}
