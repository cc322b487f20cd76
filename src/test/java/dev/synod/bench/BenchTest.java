package dev.synod.bench;

import static dev.synod.Fixtures.SYNOD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.synod.Fixtures;
import dev.synod.tensor.Devices;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BenchTest {
  @TempDir Path folder;

  @Test
  void doctorPassesEveryDeviceOnEveryKindOfModel() {
    Doctor.Diagnosis diagnosis = new Doctor(SYNOD).examine(Devices::all);

    assertThat(diagnosis.checks())
        .hasSize(1 + Devices.all().size() * (ModelKind.all().size() + 4))
        .allMatch(Doctor.Check::passed);
    assertThat(diagnosis.facts()).containsKeys("Java", "PyTorch", "DJL");
    assertThat(
            ModelKind.all().stream()
                .map(kind -> kind.spec().toString())
                .collect(Collectors.joining()))
        .contains("exact", "sghmc", "\"vi\"", "two-level", "top-k", "hidden", "categorical");
  }

  @Test
  void casesTakeTurnsAndAreClosed() {
    StringBuilder calls = new StringBuilder();
    Function<String, Case> logged =
        name ->
            new Case(
                name,
                10,
                (synod, manager) ->
                    new Case.Work() {
                      @Override
                      public void run() {
                        if (!calls.toString().endsWith(name)) {
                          calls.append(name);
                        }
                      }

                      @Override
                      public void close() {
                        calls.append('.');
                      }
                    });

    List<Measurement> found =
        new Stopwatch(SYNOD)
            .measure("s", new Case.Group("g", 3, List.of(logged.apply("a"), logged.apply("b"))));

    assertThat(calls).hasToString("ab" + "ababab" + ".."); // the warm-up, and three rounds
    assertThat(found.get(0).ratio()).isEqualTo(1);
    assertThat(found.get(1).rowsPerSecond())
        .isCloseTo(10_000 / found.get(1).millis(), withinPercentage(1e-6));
  }

  @Test
  void aBaselineJudgesRatiosAndLossesButNotTimes() {
    Measurements baseline =
        run(measurement("a", "cpu", 1, 2, 0.5), measurement("b", "cpu", 1, 2, 0.5));

    assertThat(
            run(measurement("a", "cpu", 90, 2.9, 0.6), measurement("new", "cpu", 1, 9, 9))
                .regressions(baseline, 0.5))
        .isEmpty();
    assertThat(
            run(measurement("a", "cpu", 1, 3.1, 0.5), measurement("b", "cpu", 1, 2, Double.NaN))
                .regressions(baseline, 0.5))
        .containsExactly(
            "s, g, a on cpu: the ratio rose from 2.00 to 3.10",
            "s, g, b on cpu: the loss rose from 0.500 to NaN");
    assertThatThrownBy(() -> run(measurement("a", "cuda:0", 1, 2, 0.5)).regressions(baseline, 0.5))
        .hasMessageContaining("none of these cases");
    assertThatThrownBy(() -> Measurements.read(Fixtures.write(folder.resolve("b.json"), "{}")))
        .hasMessageContaining("b.json is not");
  }

  @Test
  void devicesStandSideBySide() {
    Measurements both =
        run(measurement("a", "cpu", 8, 1, 0.5), measurement("a", "cuda:0", 2, 1, 0.5));

    assertThat(both.tables().get(0).toString())
        .hasLineCount(2)
        .containsSubsequence("cpu ms", "cuda:0 ms", "8.00", "2.00");
    assertThat(both.page().html()).contains("<img");
  }

  @Test
  void theQuickSuiteHasTheCasesOfItsCommittedBaseline() {
    Measurements found = new Bench(SYNOD).run(List.of("cpu"));

    assertThat(found.unjudged(Measurements.read(Path.of("benchmarks", "baseline.json")))).isEmpty();
    assertThat(found.page().sections()).hasSize(3);
  }

  @Test
  void moreExpertsLowerTheHeldOutLoss() {
    List<Measurement> found =
        new Stopwatch(SYNOD).measure("s", new Regimes(128, 150).group(4, 144));

    assertThat(found.get(3).loss())
        .isLessThan(found.get(2).loss() / 2)
        .isLessThan(found.get(1).loss() / 2);
  }

  private static Measurements run(Measurement... found) {
    return new Measurements("1", 2, List.of(found));
  }

  private static Measurement measurement(
      String name, String device, double millis, double ratio, double loss) {
    return new Measurement("s", "g", name, device, null, millis, 0.1, 1, ratio, null, loss, null);
  }
}
