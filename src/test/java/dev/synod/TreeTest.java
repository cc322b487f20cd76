package dev.synod;

import static dev.synod.Fixtures.SYNOD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.synod.data.Generated;
import dev.synod.data.Table;
import dev.synod.nn.Tree;
import java.util.Arrays;
import java.util.Random;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Hierarchical mixtures: their form, fitting, growing and pruning. */
class TreeTest {
  private final Table rows = Generated.regimes(900, 1);
  private final Table test = Generated.regimes(900, 2);

  @Property(tries = 100, seed = "1")
  void theTextFormReadsBack(@ForAll long seed) {
    Tree tree = random(new Random(seed), 4);
    assertThat(Tree.parse(tree.toString(), 1_000)).isEqualTo(tree);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "2x",
        "x2",
        "2x0",
        "(2+",
        "(2+3))",
        "()",
        "2x2x2x2x2x2x2x2x2",
        "9999x9999x9999",
        "2+3"
      })
  void aBadFormIsRefused(String text) {
    assertThatThrownBy(() -> Spec.defaults().with("experts", text))
        .hasMessageContaining("a tree such as 2x3");
  }

  @Test
  void weightsAreProductsAlongThePathsOfTheReportedGates() {
    try (FittedModel model =
        SYNOD.fit(
            rows, "y", Fixtures.spec("method=em experts=(1+2) restarts=8 gate-features=x1,x2"))) {
      ToDoubleFunction<String> later =
          branches -> {
            double[] c =
                model.summary().coefficients().stream()
                    .filter(each -> branches.equals(each.outcome()))
                    .mapToDouble(Summary.Coefficient::estimate)
                    .toArray();
            return 1 / (1 + Math.exp(-c[0] + 0.38 * c[1] - 0.01 * c[2]));
          };
      double top = later.applyAsDouble("3 against 1-2");
      double inner = later.applyAsDouble("2 against 1");
      Table row =
          Table.builder("t")
              .numbers("x1", -0.38)
              .numbers("x2", 0.01)
              .numbers("x3", 0)
              .numbers("x4", 0)
              .build();

      assertThat(model.structure()).isEqualTo("3 linear experts, tree (2+1)");
      assertThat(model.predict(row).expertWeights()[0])
          .containsExactly(
              new double[] {(1 - top) * (1 - inner), (1 - top) * inner, top}, within(1e-5));
      assertThat(model.summary().expertDetails().get(2).noiseSd()).isCloseTo(0.1, within(0.02));
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "method=em experts=2x2x2",
        "method=em experts=2,2x2,3x2",
        "method=adam experts=2,2x2,(1+3)",
        "grow=6"
      })
  void treesFitTheRegimes(String options) {
    try (FittedModel model = SYNOD.fit(rows, "y", Fixtures.spec("restarts=4 " + options))) {
      assertThat(model.evaluate(test).nll()).isLessThan(0.35);
      assertThat(model.structure()).contains("tree");
    }
  }

  @Test
  void growingStopsWhenTheCriterionDoes() {
    try (FittedModel model = SYNOD.fit(rows, "y", Fixtures.spec("grow=8 restarts=8"))) {
      assertThat(model.summary().experts()).isEqualTo(3);
      assertThat(model.summary().candidates())
          .extracting(Summary.Candidate::experts)
          .startsWith(1, 2, 3)
          .hasSizeLessThan(5);
    }
  }

  @Test
  void littleUsedBranchesArePrunedAndReported() {
    try (FittedModel model =
        SYNOD.fit(rows, "y", Fixtures.spec("experts=2x3 min-share=0.25 restarts=4"))) {
      assertThat(model.summary().expertDetails()).allMatch(expert -> expert.share() >= 0.25);
      assertThat(model.notices().stream().filter(n -> n.contains("was dropped")))
          .hasSize(6 - model.summary().experts());
    }
  }

  @Test
  void unlikelyPathsArePrunedAtPrediction() {
    try (FittedModel model =
        SYNOD.fit(rows, "y", Fixtures.spec("method=em experts=2x2 restarts=4 gate-prior-sd=1"))) {
      double[][] whole = model.predict(test).expertWeights();
      double[][] pruned = model.pruned(0.1).predict(test).expertWeights();
      for (int row = 0; row < whole.length; row++) {
        double kept = Arrays.stream(whole[row]).filter(w -> w >= 0.1).sum();
        assertThat(pruned[row])
            .containsExactly(
                Arrays.stream(whole[row]).map(w -> w >= 0.1 ? w / kept : 0).toArray(),
                within(1e-9));
      }
      assertThat(model.pruned(1).predict(test).expertWeights()[0]).contains(1.0);
      assertThat(model.pruned(1e-12).evaluate(test).nll())
          .isCloseTo(model.evaluate(test).nll(), within(1e-6));
    }
  }

  private static Tree random(Random random, int depth) {
    return depth == 0 || random.nextInt(3) == 0
        ? Tree.EXPERT
        : new Tree(
            IntStream.range(0, 2 + random.nextInt(2))
                .mapToObj(i -> random(random, depth - 1))
                .toList());
  }
}
