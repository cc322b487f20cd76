package dev.synod;

import static dev.synod.Fixtures.SYNOD;
import static dev.synod.Regimes.coefficient;
import static dev.synod.Regimes.em;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.synod.data.InputException;
import dev.synod.data.Table;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Tables on which plain EM fails. Each must give a sound fit, or a message that says where to look.
 */
class EmSafetyTest {
  private final Table rows = Regimes.table(300, 1);
  private final Table test = Regimes.table(900, 2);
  private final List<String> notices = new ArrayList<>();
  private final Synod synod = SYNOD.withListener(notices::add);

  @Test
  void tiesGetAnExpertAtTheFloor() {
    double[] y = rows.numbers("y");
    try (FittedModel model =
        synod.fit(Regimes.with(rows, "y", row -> Math.max(0, y[row])), "y", em("experts=2"))) {
      assertThat(notices)
          .anyMatch(
              notice -> notice.matches(".*of expert \\d is held at its floor.*'y' are tied.*"));
      assertThat(model.predict(test).quantile(0.05)[0]).isFinite();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "prior=none", "gate=localized"})
  void collinearAndConstantColumnsChangeNothing(String option) {
    double[] a = rows.numbers("a");
    double[] b = rows.numbers("b");
    Table padded =
        Regimes.with(Regimes.with(rows, "sum", row -> a[row] + 2 * b[row]), "five", row -> 5);
    try (FittedModel clean = SYNOD.fit(rows, "y", em("experts=2 " + option));
        FittedModel model =
            synod.fit(padded, "y", em("experts=2 features=a,b,sum,five " + option))) {
      assertThat(model.summary().coefficients()).isEqualTo(clean.summary().coefficients());
      assertThat(model.features()).containsExactly("a", "b");
      assertThat(notices)
          .anyMatch(n -> n.contains("'sum' left out"))
          .anyMatch(n -> n.contains("'five' left out"));
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {24, 50})
  void moreColumnsThanRowsLeaveTheIntervalsWide(int columns) {
    Spec spec = Fixtures.spec("method=em experts=3 restarts=4 ignore=z,n,two,three");
    try (FittedModel model =
        synod.fit(widened(rows.select(IntStream.range(0, 30).toArray()), columns), "y", spec)) {
      assertThat(model.evaluate(widened(test, columns)).coverage90()).isGreaterThan(0.7);
      assertThat(notices).anyMatch(n -> n.matches("expert \\d rests on \\d+ rows? for.*"));
    }
  }

  @Test
  void withoutAPriorTheyAreRefused() {
    assertThatThrownBy(() ->
            synod.fit(
                widened(rows.select(IntStream.range(0, 30).toArray()), 50),
                "y",
                Fixtures.spec("method=em prior=none")))
        .hasMessageMatching(".*terms up to 'c\\d+' already fit the 30 rows.*");
  }

  @Test
  void expertsThatAllFitExactlyAreDropped() {
    Spec spec = Fixtures.spec("method=em experts=3 restarts=4 prior=none");
    try (FittedModel model =
        synod.fit(widened(rows.select(IntStream.range(0, 30).toArray()), 10), "y", spec)) {
      assertThat(model.summary().experts()).isEqualTo(1);
      assertThat(notices).anyMatch(n -> n.matches("expert \\d of 3 was dropped.*"));
    }
  }

  @Test
  void separableClassesAreFiniteOrNamed() {
    double[] b = rows.numbers("b");
    Table separable = Regimes.with(rows, "two", row -> b[row] > 0 ? 1 : 0);
    try (FittedModel safe = SYNOD.fit(separable, "two", em("experts=1"));
        FittedModel plain = synod.fit(separable, "two", em("experts=1 prior=none"))) {
      assertThat(coefficient(safe.summary(), "expert", 1, "b").sd()).isBetween(0.5, 4.0);
      assertThat(coefficient(plain.summary(), "expert", 1, "b").sd()).isNull();
      assertThat(plain.summary().em().standardErrors()).contains("expert 1 separates its classes");
    }
  }

  @ParameterizedTest
  @CsvSource({"y,y,1e6,gaussian", "y,y,1e6,student-t", "y,b,1e6,gaussian", "n,n,1e9,poisson"})
  void aFewFarOutliersLeaveTheRestWellFitted(
      String target, String column, double size, String family) {
    double[] values = rows.numbers(column);
    Table spoiled =
        Regimes.with(rows, column, row -> row == 7 || row == 99 ? size * row : values[row]);
    Spec spec = Fixtures.spec("features=a,b restarts=6 family=" + family);
    // A count that is kept belongs in the mean.
    try (FittedModel clean = SYNOD.fit(rows, target, spec);
        FittedModel model =
            synod.fit(
                spoiled, target, family.equals("poisson") ? spec.with("outliers", "drop") : spec)) {
      assertThat(model.evaluate(test).nll()).isLessThan(clean.evaluate(test).nll() + 0.1);
      assertThat(model.evaluate(test).rmse()).isLessThan(1.1 * clean.evaluate(test).rmse());
      assertThat(notices)
          .anyMatch(n -> n.contains("row 8, column '" + column + "'") && n.contains("far outlier"));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "prior=none"})
  void moreExpertsThanRegimesDoNotCollapse(String option) {
    try (FittedModel model = synod.fit(rows, "y", em("experts=8 " + option))) {
      assertThat(model.summary().expertDetails())
          .allMatch(e -> e.noiseSd() > 0.05 || e.share() * 300 > 12);
      assertThat(notices.stream().filter(n -> n.contains("was dropped")))
          .hasSize(8 - model.summary().experts());
      assertThat(model.evaluate(test).rmse()).isLessThan(2.5);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "y,gate=softmax",
    "y,gate=localized",
    "y,experts=2x2",
    "n,family=poisson",
    "y,family=student-t"
  })
  void aFarInputHasAFinitePredictionAndANotice(String target, String option) {
    try (FittedModel model = synod.fit(rows, target, em("experts=2 " + option))) {
      Predictions far =
          model.predict(
              Table.builder("new").numbers("a", 1e7, -1e7).numbers("b", 1e7, -1e7).build());
      assertThat(
              Stream.of(far.mean(), far.sd(), far.quantile(0.05), far.quantile(0.95))
                  .flatMapToDouble(Arrays::stream))
          .allMatch(Double::isFinite);
      assertThat(notices)
          .anyMatch(n -> n.contains("new, row 1, column 'a'") && n.contains("far outside"));
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "y|family=poisson|row 1, column 'y'",
        "y|weights=b|column 'b': a weight must be",
        "y|group=g gate-features=a|row 101, column 'a': it differs within a group",
        "y|weights=y|cannot also be --weights",
        "y|top-k=2|needs a smooth gate",
        "y|hidden=4|needs linear experts",
        "y|experts=2x2 gate=localized|needs --gate softmax",
        "y|gate=localized gate-features=none|needs a feature",
        "y|experts=301|more than the number of rows, 300",
        "y|method=adam weights=w|applies only to --method em",
        "y,z|family=student-t|several targets need",
        "y,q|experts=2|has no column 'q'"
      })
  void whatMakesNoSenseIsRefusedByName(String target, String options, String message) {
    assertThatThrownBy(() -> synod.fit(rows, target, em(options)))
        .isInstanceOf(InputException.class)
        .hasMessageContaining(message);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "y|b|1e10|gate=softmax",
        "y|a|1e4|gate=localized",
        "y,z|y|1e6|gate=softmax",
        "y|b|1e3|poly=3"
      })
  void oneOutlierDoesNotCostTheRegimes(String target, String column, double value, String option) {
    double[] values = rows.numbers(column);
    try (FittedModel clean = SYNOD.fit(rows, target, em("experts=2 " + option));
        FittedModel model =
            synod.fit(
                Regimes.with(rows, column, row -> row == 7 ? value : values[row]),
                target,
                em("experts=3 restarts=20 outliers=keep " + option))) {
      assertThat(model.evaluate(test).nll()).isLessThan(clean.evaluate(test).nll() + 0.3);
      assertThat(notices).noneMatch(n -> n.contains("linear combination"));
    }
  }

  @Test
  void regionsDoNotSitOnAnIndicator() {
    Table flagged = Regimes.with(rows, "flag", row -> row % 2);
    try (FittedModel clean = SYNOD.fit(rows, "y", em("experts=2 gate=localized"));
        FittedModel model =
            synod.fit(flagged, "y", em("experts=2 gate=localized features=a,b,flag"))) {
      assertThat(model.summary().logLikelihood())
          .isGreaterThan(clean.summary().logLikelihood() - 2);
      assertThat(notices).anyMatch(n -> n.contains("'flag'"));
    }
  }

  @Test
  void aTargetThatFollowsFromAnotherIsNamed() {
    double[] y = rows.numbers("y");
    synod.fit(Regimes.with(rows, "z", row -> 2 * y[row] + 1), "y,z", em("experts=2")).close();
    assertThat(notices).anyMatch(n -> n.contains("'z' is tied, or follows"));
  }

  @Test
  void thePriorGivesWayToADistantRegime() {
    double[] b = rows.numbers("b");
    double[] noise = Fixtures.normal(new Random(1), 300);
    Table table =
        Regimes.with(rows, "y", row -> noise[row] + (row < 14 ? 1000 + 300 * b[row] : 2 * b[row]));
    try (FittedModel model = synod.fit(table, "y", em("experts=2 features=b"))) {
      assertThat(coefficient(model.summary(), "expert", 2, "b").estimate())
          .isCloseTo(300, within(2.0));
    }
  }

  @Test
  void thePriorGivesWayToPreciseRowsOnCorrelatedColumns() {
    double[] a = rows.numbers("a");
    double[] b = rows.numbers("b");
    double[] noise = Fixtures.normal(new Random(2), 300);
    Table table =
        Regimes.with(
            Regimes.with(rows, "y", row -> b[row] + noise[row] / 2),
            "b",
            row -> a[row] + 0.02 * b[row]);
    try (FittedModel model = synod.fit(table, "y", em("experts=1"))) {
      Summary.Coefficient slope = coefficient(model.summary(), "expert", 1, "b");
      assertThat(slope.estimate()).isCloseTo(50, within(3 * slope.sd()));
    }
  }

  @Test
  void farApartRegimesKeepTheirNoise() {
    double[] noise = Fixtures.normal(new Random(1), 300);
    try (FittedModel model =
        synod.fit(
            Regimes.with(rows, "y", row -> 1e4 * (row % 2) + noise[row] / 2),
            "y",
            em("experts=2"))) {
      assertThat(model.summary().expertDetails())
          .allSatisfy(e -> assertThat(e.noiseSd()).isCloseTo(0.5, within(0.1)));
    }
  }

  private static Table widened(Table table, int columns) {
    Random random = new Random(table.rows());
    Table wide = table;
    for (int i = 0; i < columns; i++) {
      wide = Regimes.with(wide, "c" + i, row -> random.nextGaussian());
    }
    return wide;
  }
}
