package dev.synod;

import static dev.synod.Fixtures.SYNOD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.synod.data.Table;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DocumentationTest {

  @TempDir Path folder;

  @Test
  void theReadmeExampleRuns() throws Exception {
    List<String> printed = Examples.run(Examples.of("README.md").get(0), folder).lines().toList();

    try (FittedModel model = SYNOD.load(folder.resolve("model.synod"))) {
      Predictions predictions = model.predict(Table.read(folder.resolve("test.csv")));
      assertThat(printed).containsExactly(predictions.mean()[0] + " +/- " + predictions.sd()[0]);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"docs/java.md", "docs/layer.md"})
  void aPagesExamplesRun(String page) throws Exception {
    List<String> examples = Examples.of(page);

    assertThat(examples).isNotEmpty();
    for (String example : examples) {
      assertThat(Examples.run(example, folder)).isNotBlank();
    }
  }

  @Test
  void theWorkedExamplesGiveTheirFigures() {
    Table crossed = Table.read(Path.of("docs/examples/crossed.csv"));
    Spec em = Spec.mixture().method(Method.EM);
    try (FittedModel lines =
            SYNOD.fit(Table.read(Path.of("docs/examples/inverse.csv")), "y", em.experts(3));
        FittedModel classes = SYNOD.fit(crossed, "class", em.experts(2))) {
      assertThat(Regimes.coefficient(lines.summary(), "expert", 1, "x").estimate())
          .isCloseTo(-1.17, within(0.005));
      assertThat(classes.evaluate(crossed).accuracy()).isCloseTo(0.99, within(0.005));
    }
  }

  @Test
  void everyModelOptionIsDocumented() throws IOException {
    String page = Files.readString(Path.of("docs", "cli.md"));

    assertThat(Option.all()).allMatch(option -> page.contains("`" + option + "`"));
  }
}
