package dev.synod.paper;

import static dev.synod.Fixtures.SYNOD;
import static org.assertj.core.api.Assertions.assertThat;

import ai.djl.ndarray.NDManager;
import dev.synod.Fixtures;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class CapacityTest {
  /** Cover (1965): lines realise n^2 - n + 2 labellings of n points in general position. */
  @Property(tries = 20, seed = "1")
  void linesRealiseAsManyLabellingsAsCoverSays(
      @ForAll @IntRange(min = 3, max = 7) int points, @ForAll long seed) {
    Random random = new Random(seed);
    Capacity.Layout layout =
        new Capacity.Layout(
            "random",
            random.doubles(points).boxed().toList(),
            random.doubles(points).boxed().toList());
    try (NDManager manager = Fixtures.manager()) {
      assertThat(new Capacity(manager).ofLines(layout).realised())
          .isEqualTo(points * points - points + 2);
    }
  }

  @Test
  void theProofsMixtureShattersNTimesMPointsAndALineNeverFour() {
    List<Shattering> found = new Paper(SYNOD).run(Experiment.CAPACITY).shatterings();

    assertThat(found)
        .filteredOn(s -> s.model().equals("top-expert"))
        .hasSize(17)
        .allMatch(s ->
            s.points() == s.experts() * s.expertDimension() && s.realised() == 1 << s.points());
    assertThat(found)
        .filteredOn(s -> s.model().equals("linear"))
        .extracting(Shattering::realised)
        .containsExactly(8, 14, 14);
  }
}
