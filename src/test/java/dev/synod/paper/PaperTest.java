package dev.synod.paper;

import static dev.synod.Fixtures.SYNOD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.synod.Synod;
import dev.synod.data.Table;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PaperTest {
  @TempDir Path folder;

  @Test
  void regressionIsTheSameOnAnyNumberOfThreadsAndIsWrittenWhole() throws IOException {
    Paper paper = new Paper(SYNOD).withFirstSeed(5).withSeeds(2);

    Results results = paper.run(Experiment.REGRESSION);
    results.write(folder.resolve("new/figures"));

    assertThat(results.results())
        .hasSize(40)
        .isEqualTo(
            new Paper(SYNOD.withThreads(1))
                .withFirstSeed(5)
                .withSeeds(2)
                .run(Experiment.REGRESSION)
                .results());
    assertThat(results.results()).extracting(Result::seed).containsOnly(5L, 6L);
    assertThat(results.results())
        .filteredOn(r -> r.degree() == 1 || (r.degree() == 2 && !r.model().equals("blr")))
        .allSatisfy(r -> assertThat(r.risk()).isBetween(0.004, 0.008));
    Table csv = Table.read(folder.resolve("new/figures/regression.csv"));
    assertThat(csv.numbers("risk"))
        .containsExactly(results.results().stream().mapToDouble(Result::risk).toArray());
    assertThat(ImageIO.read(folder.resolve("new/figures/regression-risk.png").toFile()).getWidth())
        .isEqualTo(1_200);
    assertThat(folder.resolve("new/figures/index.html")).content().contains("median over 2 seeds");
  }

  @Test
  void mixturesBeatTheAveragesWhichAgreeWithEachOther() {
    Results results = new Paper(SYNOD).run(Experiment.CLASSIFICATION);
    results.write(folder);

    Map<String, Double> accuracy =
        results.results().stream()
            .filter(r -> r.degree() > 1)
            .collect(
                Collectors.groupingBy(Result::model, Collectors.averagingDouble(Result::accuracy)));
    assertThat(accuracy.get("moe4")).isGreaterThan(0.9).isGreaterThan(accuracy.get("vi") + 0.1);
    assertThat(losses(results, "sghmc"))
        .hasSize(8)
        .containsExactly(losses(results, "vi"), within(0.005));
    assertThat(results.results())
        .filteredOn(r -> r.degree() == 1 && r.members() == 16)
        .allSatisfy(r -> assertThat(r.accuracy()).isGreaterThan(0.99));
    assertThat(folder.toFile().list())
        .contains("classification-accuracy.png", "classification-data.png");
  }

  @Test
  void theProtocolKeepsThePapersSizesAndEpochs() {
    List<Trial> trials = trials(Experiment.CLASSIFICATION);

    assertThat(trials).hasSize(40).allMatch(trial -> trial.rows() == 8_000);
    assertThat(trials)
        .filteredOn(trial -> trial.model().equals("moe3"))
        .extracting(trial -> trial.steps() / 125)
        .containsExactly(25L, 50L, 75L, 100L, 125L, 150L, 150L, 150L);
    assertThat(trials)
        .filteredOn(trial -> trial.members() == 16)
        .hasSize(16)
        .allMatch(trial -> trial.steps() == 12_500);
    assertThat(trials(Experiment.REGRESSION))
        .filteredOn(trial -> trial.members() > 0)
        .hasSize(15)
        .allMatch(trial -> trial.steps() == 3_750);
  }

  @Test
  void overfittingShowsWithManyExpertsAndFewRows() {
    Synod synod = SYNOD.withThreads(1);
    List<Protocol.Group> groups =
        new Protocol(synod, List.of(1L), false, 1)
            .groups(Experiment.OVERFITTING).stream().map(PaperTest::shortenUnlessMeasured).toList();
    Results results =
        new Results(
            List.of(Experiment.OVERFITTING),
            List.of(1L),
            1,
            "cpu",
            0,
            new Runner(synod, groups).run(),
            List.of());
    results.write(folder);

    Map<Integer, Double> gaps =
        results.results().stream()
            .filter(r -> r.task() == Experiment.CLASSIFICATION && r.model().equals("dense256"))
            .collect(Collectors.toMap(Result::rows, r -> r.loss() - r.trainLoss()));
    assertThat(gaps.get(100)).isGreaterThan(0.05);
    assertThat(gaps.get(10_000)).isCloseTo(0, within(0.03));
    assertThat(Table.read(folder.resolve("overfitting.csv")).rows())
        .isEqualTo(2 * 5 * (3 * 8 + 5 + 2));
  }

  /**
   * The whole grid takes minutes, so a model whose loss is not asserted on trains for one epoch.
   */
  private static Protocol.Group shortenUnlessMeasured(Protocol.Group group) {
    Trial first = group.trials().getFirst();
    if (first.model().equals("dense256")
        && !first.problem().isRegression()
        && group.trials().stream()
            .anyMatch(trial -> trial.rows() == 100 || trial.rows() == 10_000)) {
      return group;
    }
    return new Protocol.Group(
        group.learner(),
        group.trials().stream()
            .map(t ->
                new Trial(
                    t.experiment(),
                    t.problem(),
                    t.model(),
                    t.members(),
                    t.rows(),
                    Math.min(t.steps(), 125)))
            .toList());
  }

  private static List<Trial> trials(Experiment experiment) {
    return new Protocol(SYNOD, List.of(1L), false, 1)
        .groups(experiment).stream().flatMap(group -> group.trials().stream()).toList();
  }

  private static double[] losses(Results results, String model) {
    return results.results().stream()
        .filter(r -> r.model().equals(model))
        .mapToDouble(Result::loss)
        .toArray();
  }
}
