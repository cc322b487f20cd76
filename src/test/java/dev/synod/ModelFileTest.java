package dev.synod;

import static dev.synod.Fixtures.SYNOD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.synod.data.InputException;
import dev.synod.data.Table;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class ModelFileTest {
  private static final Path SAVED = Path.of("models", "format-1");
  private static final Path MIXTURE = SAVED.resolve("mixture.synod");

  @TempDir Path folder;

  static List<String> listFormatOneModels() {
    return List.of(
        "mixture",
        "exact",
        "sghmc",
        "vi",
        "em-tree",
        "em-localized",
        "em-counts",
        "em-joint",
        "vb",
        "gp",
        "gp-inducing",
        "gibbs",
        "race",
        "folds",
        "steps-markov",
        "steps-markov-tree",
        "steps-recurrent",
        "steps-mlp-gate",
        "steps-hmm",
        "steps-s-gate");
  }

  /** These files never change: every later version must give the answers that were recorded. */
  @ParameterizedTest
  @MethodSource("listFormatOneModels")
  void formatOneOpensAndPredictsAsItDid(String name) {
    assertRecordedPredictions(SYNOD, name);
  }

  static void assertRecordedPredictions(Synod synod, String name) {
    // The last of rows.csv lacks a label, which is marginalized and was averaged.
    UnaryOperator<Table> selectRecorded =
        table -> name.startsWith("steps") ? table : table.select(0, 1, 2);
    Table expected = selectRecorded.apply(Table.read(SAVED.resolve(name + ".predictions.csv")));
    try (FittedModel model = synod.load(SAVED.resolve(name + ".synod"))) {
      Predictions predictions =
          model.predict(
              selectRecorded.apply(
                  Table.read(SAVED.resolve(name.startsWith("steps") ? "steps.csv" : "rows.csv"))));
      if (model.classes().isEmpty()) {
        String suffix = model.targets().size() == 1 ? "" : "_" + model.target();
        predictions = predictions.of(model.target());
        assertThat(predictions.mean())
            .containsExactly(expected.numbers("prediction" + suffix), within(1e-4));
        assertThat(predictions.sd()).containsExactly(expected.numbers("sd" + suffix), within(1e-4));
        assertThat(predictions.quantile(0.95))
            .containsExactly(expected.numbers("upper" + suffix), within(1e-4));
      } else {
        assertThat(predictions.labels()).isEqualTo(expected.text("prediction"));
        assertThat(Arrays.stream(predictions.probabilities()).mapToDouble(p -> p[0]).toArray())
            .containsExactly(expected.numbers("p_" + model.classes().get(0)), within(1e-5));
      }
      assertThat(model.summary().rows()).isEqualTo(300);
      assertThat(model.dataHash()).hasSize(64);
    }
  }

  @Test
  void everyReadySpecFits() throws IOException {
    try (Stream<Path> files = Files.list(Path.of("models", "specs"))) {
      assertThat(files.toList())
          .isNotEmpty()
          .allSatisfy(file -> {
            Spec spec = Spec.read(file).epochs(20);
            try (FittedModel model = SYNOD.fit(Fixtures.mixed(100, 1), "side", spec)) {
              assertThat(model.summary().logLikelihood()).isBetween(-100.0, 0.0);
            }
          });
    }
  }

  @Test
  void anOptionThatASmallTableMakesMootDoesNotSpoilTheFile() {
    Path file = folder.resolve("m.synod");
    try (FittedModel model =
        SYNOD.fit(Fixtures.mixed(40, 1), "y", Fixtures.spec("features=a patience=3 epochs=5"))) {
      model.save(file);
    }

    try (FittedModel loaded = SYNOD.load(file)) {
      assertThat(loaded.summary().validationNll()).isNull();
    }
  }

  @Test
  void aCutFileIsRefusedAndAFlippedBitNeverChangesAnAnswer() throws IOException {
    byte[] whole = Files.readAllBytes(MIXTURE);
    Table rows = Table.read(SAVED.resolve("rows.csv"));
    double[] expected = mean(MIXTURE, rows);
    Path file = folder.resolve("m.synod");
    for (int at = 0; at < whole.length; at += 7) {
      Files.write(file, Arrays.copyOf(whole, at));
      assertRefused(file, "");
      byte[] flipped = whole.clone();
      flipped[at] ^= 0x10;
      Files.write(file, flipped);
      try {
        assertThat(mean(file, rows)).isEqualTo(expected); // such as a bit of a time stamp
      } catch (InputException e) {
        assertThat(e.getMessage()).startsWith(file.toString()).hasLineCount(1);
      }
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "\"format\": 1|\"format\": 3|has model format 3",
        "\"format\": 1|\"version\": 1|gives no format version",
        "\"expert\": \"mlp\"|\"expert\": \"linear\"|is damaged",
        "\"family\": \"gaussian\"|\"family\": \"categorical\"|is damaged",
        "\"kind\": \"number\"|\"kind\": \"date\"|unknown kind",
        "\"column\": \"a\"|\"name\": \"a\"|is damaged",
        "\"encoding\"|\"other\"|no encoding",
        "\"summary\"|\"other\"|no summary",
        "\"checks\"|\"other\"|no checks",
        "\"residuals\"|\"other\"|is damaged"
      })
  void anEditedCardIsRefused(String from, String to, String message) throws IOException {
    Path file = Files.copy(MIXTURE, folder.resolve("m.synod"));
    try (FileSystem zip = FileSystems.newFileSystem(file)) {
      String card = Files.readString(zip.getPath("model.json"));
      assertThat(card).contains(from);
      Files.writeString(zip.getPath("model.json"), card.replace(from, to));
    }

    assertRefused(file, message);
  }

  private static double[] mean(Path file, Table rows) {
    try (FittedModel model = SYNOD.load(file)) {
      return model.predict(rows).mean();
    }
  }

  private static void assertRefused(Path file, String message) {
    assertThatThrownBy(() -> SYNOD.load(file))
        .isInstanceOf(InputException.class)
        .hasMessageStartingWith(file.toString())
        .hasMessageContaining(message);
  }
}
