package dev.synod;

import static dev.synod.Fixtures.SYNOD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.synod.data.Table;
import java.util.Collections;
import java.util.Comparator;
import org.junit.jupiter.api.Test;

class CompareTest {
  private static final Table TRAIN = Fixtures.mixed(400, 1);
  private static final Table TEST = Fixtures.mixed(200, 2);
  private static final Spec QUICK =
      Spec.defaults().features("a", "b", "group").epochs(40).hidden(8);

  @Test
  void theMoeRowIsTheBestOnValidationRowsAndBeatsALine() {
    Comparison comparison = SYNOD.compare(TRAIN, TEST, "y", QUICK);

    assertThat(comparison.models())
        .extracting(Comparison.Entry::name)
        .containsExactly(
            "moe",
            "moe-em",
            "moe-softmax",
            "moe-topk",
            "moe-topk-mlp",
            "bma-exact",
            "bma-sghmc",
            "bma-vi",
            "bma-sghmc-mlp",
            "bma-vi-mlp");
    Comparison.Entry best =
        Collections.min(
            comparison.models().subList(1, 4),
            Comparator.comparing(Comparison.Entry::validationNll));
    assertThat(comparison.model("moe").test()).isEqualTo(best.test());
    assertThat(best.test().nll()).isLessThan(comparison.model("bma-exact").test().nll() - 1);
    assertThat(comparison.models())
        .allMatch(entry -> entry.rowsPerSecond() > 0 && entry.test().rows() == 200);
  }

  @Test
  void aRowIsWhatFitGivesForTheSameOptions() {
    Spec spec = Fixtures.spec("gate=topk expert=linear features=a,b epochs=10");

    Comparison comparison =
        SYNOD.withThreads(1).compare(TRAIN, TEST, "side", spec.with("model", "moe"));

    assertThat(comparison.models())
        .extracting(Comparison.Entry::name)
        .containsExactly("moe", "moe-topk");
    try (FittedModel model = SYNOD.withThreads(1).fit(TRAIN, "side", spec)) {
      assertThat(comparison.model("moe").test()).isEqualTo(model.evaluate(TEST));
    }
  }

  @Test
  void onASmallTableEveryMixtureIsJudgedOnTheSameRows() {
    Comparison comparison =
        SYNOD.compare(Fixtures.mixed(60, 1), TEST, "y", Spec.defaults().features("a").epochs(1));

    assertThat(comparison.models()).hasSize(10);
    assertThat(comparison.models().subList(0, 4))
        .allMatch(entry -> entry.spec().is(Option.VALIDATION, 0.2));
  }

  @Test
  void withoutTestRowsAFifthIsHeldOut() {
    Comparison comparison = SYNOD.compare(TRAIN, "y", Spec.defaults().method(Method.EXACT));

    assertThat(comparison.trainingRows()).isEqualTo(320);
    assertThat(comparison.testRows()).isEqualTo(80);
  }

  @Test
  void aMixtureOutsideTheStandardFieldIsStillCompared() {
    Comparison comparison =
        SYNOD.compare(
            TRAIN, TEST, "y", Fixtures.spec("model=moe gate=softmax expert=mlp epochs=2"));

    assertThat(comparison.model("moe").spec().toString()).contains("softmax", "mlp");
  }

  @Test
  void anOptionThatNoModelTakesIsRefused() {
    assertThatThrownBy(() -> SYNOD.compare(TRAIN, TEST, "y", Fixtures.spec("model=moe chains=2")))
        .hasMessage("--chains applies only to --method sghmc or gibbs");
    assertThatThrownBy(() -> SYNOD.compare(TRAIN, TEST, "side", Fixtures.spec("method=exact")))
        .hasMessageContaining("--method exact needs");
  }
}
