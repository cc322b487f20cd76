package dev.synod;

import static dev.synod.Fixtures.SYNOD;
import static dev.synod.Fixtures.spec;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.synod.data.InputException;
import dev.synod.data.Table;
import dev.synod.data.Term;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.DoubleUnaryOperator;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The sample is a small part of each table here, as it is on a cluster. */
class ClusterFitTest {
  private static final int ROWS = 1_500;
  private static final int SAMPLE = 150;

  private final List<String> notices = new ArrayList<>();

  private FittedModel fit(Table table, String target, String options, int batches, long order) {
    ClusterFit fit = new ClusterFit(table.select(), target, spec(options));
    Table.Builder read = Table.builder(table.source());
    fit.columns().forEach(name -> read.text(name, table.text(name).toArray(String[]::new)));
    return fit.run(
        SYNOD.withListener(notices::add), Dealt.of(read.build(), batches, order), SAMPLE);
  }

  /** Two lines under a gate on x. */
  private static Table.Builder lines(DoubleUnaryOperator spoil) {
    Random random = new Random(1);
    double[] x = Fixtures.normal(random, ROWS);
    double[] z = Fixtures.normal(random, ROWS);
    double[] y =
        IntStream.range(0, ROWS)
            .mapToDouble(i ->
                (x[i] + 0.3 * random.nextGaussian() > 0 ? 3 + z[i] : -2 * z[i])
                    + 0.3 * random.nextGaussian())
            .toArray();
    return Table.builder("lines")
        .numbers("x", x)
        .numbers("z", column(i -> z[i] + spoil.applyAsDouble(i)))
        .numbers("y", y);
  }

  private static double[] column(IntToDoubleFunction cell) {
    return IntStream.range(0, ROWS).mapToDouble(cell).toArray();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "y | method=em experts=1..3 restarts=2",
        "y | method=em experts=2x2 restarts=2 tolerance=1e-12",
        "y | method=em experts=2 gate=localized restarts=2",
        "y | method=em experts=2 restarts=2 family=student-t features=z gate-features=x",
        "y | method=em experts=2 restarts=2 weights=w",
        "y,z | method=em experts=2 restarts=2",
        "kind | method=em experts=1",
        "y | method=exact",
        "y | method=exact noise-sd=0.5"
      })
  void itIsTheLocalFit(String target, String options) {
    Table table =
        lines(i -> 0)
            .numbers("w", column(i -> i % 4))
            .text(
                "kind",
                IntStream.range(0, ROWS).mapToObj(i -> "k" + i * i % 5).toArray(String[]::new))
            .build();
    try (FittedModel local = SYNOD.fit(table, target, spec(options));
        FittedModel spread = fit(table, target, options, 5, 1)) {
      Summary expected = local.summary();
      Summary found = spread.summary();

      assertThat(found.rows()).isEqualTo(expected.rows());
      assertThat(found.logLikelihood() / ROWS)
          .isCloseTo(expected.logLikelihood() / ROWS, within(1e-8));
      assertThat(found.bic()).isCloseTo(expected.bic(), within(1e-4));
      assertThat(spread.evaluate(table).nll()).isCloseTo(local.evaluate(table).nll(), within(1e-8));
      assertThat(errors(found)).containsExactly(errors(expected), within(1e-4));
    }
  }

  private static double[] errors(Summary summary) {
    return summary.coefficients().stream()
        .mapToDouble(each -> each.sd() == null ? -1 : Math.log(each.sd()))
        .toArray();
  }

  @Test
  void theOrderInWhichAnswersArriveChangesNoDigit() {
    Table table = lines(i -> 0).build();
    try (FittedModel one = fit(table, "y", "experts=2 restarts=2", 9, 1);
        FittedModel two = fit(table, "y", "experts=2 restarts=2", 9, 2)) {
      assertThat(one.summary().coefficients()).isEqualTo(two.summary().coefficients());
    }
  }

  @Test
  void whatOneRowShowsIsLearned() {
    Table table =
        lines(i -> i == 1_400 ? Double.NaN : i == 1_301 ? 1e7 : 0)
            .text(
                "kind",
                IntStream.range(0, ROWS)
                    .mapToObj(i -> i == 1_234 ? "rare" : "usual")
                    .toArray(String[]::new))
            .numbers("flag", column(i -> i == 1_499 ? 1 : 0))
            .build();
    List<String> told = new ArrayList<>();
    String options = "method=em experts=2 restarts=2 outliers=drop";
    try (FittedModel local = SYNOD.withListener(told::add).fit(table, "y", spec(options));
        FittedModel spread = fit(table, "y", options, 7, 1)) {
      assertThat(spread.summary().rows()).isEqualTo(ROWS - 1);
      assertThat(spread.encoding().allTerms().stream().map(Term::name))
          .containsExactlyElementsOf(local.encoding().allTerms().stream().map(Term::name).toList())
          .contains("kind=usual", "flag", "z (missing)");
      assertThat(notices)
          .containsExactlyInAnyOrderElementsOf(told)
          .anyMatch(notice -> notice.contains("row 1302, column 'z'"));
    }
  }

  @Test
  void aCounterIsLeftOutThoughTheSampleHasGapsInIt() {
    try (FittedModel model =
        fit(lines(i -> 0).numbers("index", column(i -> i)).build(), "y", "method=exact", 3, 1)) {
      assertThat(model.features()).containsExactly("x", "z");
    }
  }

  @Test
  void outliersAreAllDroppedOrAllKept() {
    Table table =
        lines(i -> i % 30 == 0 ? 1e7 + i : 0)
            .numbers("w", column(i -> i % 30 == 0 ? 1 : 100))
            .build();
    try (FittedModel model = fit(table, "y", "experts=1 weights=w", 3, 1)) {
      assertThat(model.summary().rows()).isEqualTo(ROWS);
    }
  }

  @Test
  void aTermIsAnAliasOnlyIfItIsOneInEveryRow() {
    Table lines = lines(i -> 0).build();
    double[] x = lines.numbers("x");
    int differing =
        IntStream.range(1_200, ROWS).filter(i -> Math.abs(x[i]) < 0.2).findFirst().orElseThrow();
    Table table =
        lines(i -> 0)
            .numbers("same", x)
            .numbers("nearly", column(i -> x[i] + (i == differing ? 0.5 : 0)))
            .build();
    try (FittedModel model = fit(table, "y", "experts=1", 3, 1)) {
      assertThat(model.features()).containsExactly("x", "z", "nearly");
    }
  }

  @Test
  void rowsWithNoTargetAreCountedOverEveryBatch() {
    Table table = lines(i -> i < 1_000 ? Double.NaN : 0).build();
    try (FittedModel model = fit(table, "z", "method=exact", 6, 1)) {
      assertThat(model.summary().rows()).isEqualTo(500);
      assertThat(notices).containsExactly("lines: 1000 rows with no 'z' dropped");
    }
  }

  @Test
  void aStrayWordIsReportedByItsRow() {
    Table table =
        lines(i -> 0)
            .text(
                "n",
                IntStream.range(0, ROWS)
                    .mapToObj(i -> i == 1_450 ? "many" : "" + i * i)
                    .toArray(String[]::new))
            .build();

    assertThatThrownBy(() -> fit(table, "y", "method=exact", 4, 1))
        .hasMessageStartingWith("lines, row 1451, column 'n': 'many' is not a number");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "method=adam",
        "method=race",
        "method=vb",
        "expert=gp",
        "gate=markov",
        "top-k=2",
        "lags=1",
        "group=x",
        "criterion=cv",
        "prior=sparse"
      })
  void otherMethodsAreRefusedBeforeAnyRowIsRead(String options) {
    assertThatThrownBy(() -> new ClusterFit(lines(i -> 0).build().select(), "y", spec(options)))
        .isInstanceOf(InputException.class)
        .hasMessageContainingAll(options.replaceFirst("=.*", ""), "does not run on Spark");
  }
}
