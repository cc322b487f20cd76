package dev.synod.inspect;

import static dev.synod.Fixtures.SYNOD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.synod.FittedModel;
import dev.synod.Fixtures;
import dev.synod.Predictions;
import dev.synod.Summary;
import dev.synod.data.Scale;
import dev.synod.data.Table;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class InspectionTest {
  private static final Table TRAIN = Fixtures.mixed(300, 1);
  private static final Table TEST = Fixtures.mixed(150, 2);

  @TempDir Path folder;

  @Test
  void checksOfANumberMatchAPlainLoopOverPredictions() {
    try (FittedModel model = fit("y", "features=a,group experts=3 epochs=30")) {
      Predictions predictions = model.predict(TEST);
      double[] y = TEST.numbers("y");
      double[] mean = predictions.mean();
      double[] sd = predictions.sd();
      List<Integer> lowest =
          IntStream.range(0, 150)
              .boxed()
              .sorted(Comparator.comparingDouble(row -> mean[row]))
              .limit(10)
              .toList();

      Checks checks = model.inspect(TEST).checks();

      for (Checks.Point point : checks.calibration()) {
        double[] quantile = predictions.quantile(point.predicted());
        assertThat(point.observed() * 150)
            .isCloseTo(
                (double) IntStream.range(0, 150).filter(row -> y[row] <= quantile[row]).count(),
                within(1e-9));
      }
      assertThat(checks.nllSd()).isCloseTo(Scale.of(predictions.logDensity(y)).sd(), within(1e-6));
      Checks.Residuals first = checks.residuals().get(0);
      assertThat(first.at()).isCloseTo(average(lowest, row -> mean[row]), within(1e-6));
      assertThat(first.mean()).isCloseTo(average(lowest, row -> y[row] - mean[row]), within(1e-6));
      assertThat(Math.pow(first.rms(), 2))
          .isCloseTo(average(lowest, row -> Math.pow(y[row] - mean[row], 2)), within(1e-6));
      assertThat(Math.pow(first.expectedRms(), 2))
          .isCloseTo(average(lowest, row -> sd[row] * sd[row]), within(1e-6));
      assertThat(checks.load().get(1))
          .isCloseTo(
              Arrays.stream(predictions.expertWeights())
                  .mapToDouble(w -> w[1])
                  .average()
                  .orElseThrow(),
              within(1e-6));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"side", "zone"})
  void checksOfClassesAddUpToThePredictions(String target) {
    Table test = Fixtures.selectComplete(TEST, "b");
    try (FittedModel model = fit(target, "features=a,b experts=3 epochs=30")) {
      double[][] probabilities = model.predict(test).probabilities();
      List<String> truth = test.text(target);
      List<Integer> ofSecond =
          IntStream.range(0, test.rows())
              .filter(row -> truth.get(row).equals(model.classes().get(1)))
              .boxed()
              .toList();

      Checks checks = model.inspect(test).checks();

      assertThat(
              checks.calibration().stream()
                  .mapToDouble(point -> point.observed() * point.rows())
                  .sum())
          .isCloseTo(
              target.equals("side")
                  ? ofSecond.size()
                  : test.rows() * model.evaluate(test).accuracy(),
              within(1e-9));
      assertThat(checks.calibration())
          .isSortedAccordingTo(Comparator.comparingDouble(Checks.Point::predicted));
      assertThat(checks.residuals().get(1).mean())
          .isCloseTo(average(ofSecond, row -> 1 - probabilities[row][1]), within(1e-6));
    }
  }

  @Test
  void rowsWithOnePredictionStayInOneGroup() {
    try (FittedModel model = fit("y", "features=group model=bma")) {
      assertThat(model.inspect().checks().residuals())
          .hasSize(3)
          .allSatisfy(group -> assertThat(group.mean()).isCloseTo(0, within(0.05)));
    }
  }

  @Test
  void aSurfaceHoldsThePredictionAtEachCell() {
    try (FittedModel model = fit("y", "features=a,group experts=3 epochs=30")) {
      Surface surface = model.inspect().surface();
      List<Double> a = surface.grid().get(0);
      Predictions expected =
          model.predict(Table.builder("cell").numbers("a", a.get(7)).text("group", "red").build());
      int cell = surface.inputs().get(1).levels().indexOf("red") * a.size() + 7;

      assertThat(surface.prediction().get(cell)).isCloseTo(expected.mean()[0], within(1e-5));
      assertThat(expected.expertWeights()[0][surface.expert().get(cell).intValue()])
          .isEqualTo(Arrays.stream(expected.expertWeights()[0]).max().orElseThrow());
      assertThat(Arrays.stream(TRAIN.numbers("a")))
          .allMatch(v -> v > a.get(0) && v < a.get(a.size() - 1));
    }
  }

  @Test
  void aLearningCurveBottomsOutAtTheCandidatesScore() {
    try (FittedModel model = fit("y", "features=a experts=1,2,4 epochs=100")) {
      List<History.Curve> curves = model.inspect().history().learning();

      assertThat(curves)
          .filteredOn(History.Curve::chosen)
          .extracting(History.Curve::experts)
          .containsExactly(model.summary().experts());
      for (int i = 0; i < 3; i++) {
        assertThat(Collections.min(curves.get(i).validation()))
            .isCloseTo(model.summary().candidates().get(i).validationNll(), within(1e-5));
      }
    }
  }

  @Test
  void aVariationalCurveEndsAtMinusTheBound() {
    try (FittedModel model = fit("y", "features=a method=vi")) {
      List<Double> losses = model.inspect().history().learning().get(0).training();

      assertThat(losses.get(losses.size() - 1))
          .isCloseTo(-model.summary().elbo() / 300, within(0.02));
    }
  }

  @Test
  void aTraceWandersOverTheCoefficientsPosterior() {
    try (FittedModel model = fit("side", "features=a method=sghmc chains=3")) {
      History.Trace trace =
          model.inspect().history().traces().stream()
              .filter(t -> t.quantity().endsWith(" of a"))
              .findAny()
              .orElseThrow();
      Scale found =
          Scale.of(trace.chains().stream().flatMap(List::stream).mapToDouble(v -> v).toArray());
      double unit = Scale.of(TRAIN.numbers("a")).sd();
      Summary.Coefficient slope = model.summary().coefficients().get(1);

      assertThat(trace.chains()).hasSize(3).allMatch(chain -> chain.size() == History.MOST_POINTS);
      assertThat(found.center() / unit).isCloseTo(slope.estimate(), within(0.25 * slope.sd()));
      assertThat(found.sd() / unit).isCloseTo(slope.sd(), withinPercentage(15));
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "experts=2,3 epochs=20",
        "method=exact",
        "method=sghmc epochs=40",
        "method=vi epochs=20"
      })
  void anInspectionIsTheSameAfterSaving(String options) {
    try (FittedModel model = fit("y", "features=a " + options)) {
      model.save(folder.resolve("m.synod"));
      try (FittedModel loaded = SYNOD.load(folder.resolve("m.synod"))) {
        assertThat(loaded.inspect()).isEqualTo(model.inspect());
        assertThat(loaded.inspect().sample()).isNull();
        assertThat(loaded.inspect().checks().residuals()).allMatch(group -> group.rows() >= 10);
      }
    }
  }

  @Test
  void aRareClassIsLeftOutOfWhatIsSaved() {
    String[] labels = TRAIN.text("side").toArray(String[]::new);
    labels[0] = "rare";
    Table table = Table.builder("t").numbers("a", TRAIN.numbers("a")).text("y", labels).build();

    try (FittedModel model = SYNOD.fit(table, "y", Fixtures.spec("experts=1 epochs=5"))) {
      assertThat(model.inspect().checks().residuals())
          .extracting(Checks.Residuals::at)
          .containsExactly(0.0, 2.0);
      assertThat(model.inspect(table).checks().residuals()).hasSize(3);
    }
  }

  @Test
  void aCurveStopsWhereItDiverged() {
    double[] validation = {3, 2, Double.NaN};

    History.Curve curve =
        History.Curve.of(2, false, new long[] {1, 2, 3}, new double[] {1, 1e300, 1}, validation);

    assertThat(curve)
        .isEqualTo(new History.Curve(2, false, List.of(1L), List.of(1.0), List.of(3.0)));
  }

  private static FittedModel fit(String target, String options) {
    return SYNOD.fit(TRAIN, target, Fixtures.spec(options));
  }

  private static double average(List<Integer> rows, ToDoubleFunction<Integer> value) {
    return rows.stream().mapToDouble(value).average().orElseThrow();
  }

  @Test
  void eachExpertsMeanIsDrawnWhereItHasWeight() {
    try (FittedModel model =
        Fixtures.SYNOD.fit(
            Fixtures.mixed(300, 1), "y", Fixtures.spec("features=a experts=2 restarts=4"))) {
      Surface surface = model.inspect().surface();
      assertThat(surface.expertMeans())
          .extracting(means -> means.get(0))
          .satisfiesExactlyInAnyOrder(
              mean -> assertThat(mean).isNaN(),
              mean -> assertThat(mean).isCloseTo(surface.prediction().get(0), within(1e-3)));
    }
  }
}
