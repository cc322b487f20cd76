package dev.synod;

import static dev.synod.Fixtures.SYNOD;
import static dev.synod.Fixtures.spec;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.synod.data.Table;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WholeSequenceTest {
  private interface Signal {
    double at(int label, double progress, Random random);
  }

  /** Sequences of 8 to 19 steps, in two classes by turns. */
  private static Table clips(int count, long seed, Signal a, Signal b) {
    Random random = new Random(seed);
    List<double[]> rows = new ArrayList<>();
    for (int clip = 0; clip < count; clip++) {
      int length = 8 + random.nextInt(12);
      for (int step = 0; step < length; step++) {
        double progress = (step + 0.5) / length;
        rows.add(
            new double[] {
              clip, clip % 2, a.at(clip % 2, progress, random), b.at(clip % 2, progress, random)
            });
      }
    }
    Table.Builder table = Table.builder("clips");
    List<String> names = List.of("clip", "label", "a", "b");
    names.forEach(name ->
        table.numbers(name, rows.stream().mapToDouble(row -> row[names.indexOf(name)]).toArray()));
    return table.build();
  }

  /** The classes have the same rows, in opposite orders. */
  private static Table ramps(int count, long seed) {
    return clips(
        count,
        seed,
        (label, progress, random) ->
            ((label == 0) == (progress < 0.5) ? 2 : -2) + random.nextGaussian(),
        (label, progress, random) -> random.nextGaussian());
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "states=2 experts=2", "states=2 validation=0"})
  void hiddenMarkovModelsSeeOrder(String options) {
    try (FittedModel model = SYNOD.fit(ramps(60, 1), "label", spec("sequence=clip " + options))) {
      Evaluation scores = model.evaluate(ramps(200, 2));
      assertThat(scores.rows()).isEqualTo(200);
      assertThat(scores.accuracy()).isGreaterThan(0.97);
      assertThat(scores.nll()).isLessThan(0.12);
      assertThat(model.summary().sequences()).isEqualTo(60);
    }
  }

  /** Only the rows with a high {@code b} tell the class. */
  @Test
  void theSGateFindsTheRowsThatMatter() {
    Signal a =
        (label, progress, random) ->
            progress > 0.8
                ? 2 * label - 1 + 0.3 * random.nextGaussian()
                : 1.5 * random.nextGaussian();
    Signal b = (label, progress, random) -> (progress > 0.8 ? 3 : 0) + 0.5 * random.nextGaussian();
    Table train = clips(120, 1, a, b);
    try (FittedModel model =
        SYNOD.fit(train, "label", spec("sequence=clip expert=linear experts=1"))) {
      assertThat(model.evaluate(clips(200, 2, a, b)).accuracy()).isGreaterThan(0.97);
      assertThat(-120 * model.evaluate(train).nll())
          .isCloseTo(model.summary().logLikelihood(), within(1e-6));
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "states=2",
        "states=1",
        "experts=2x2 restarts=2",
        "expert=linear experts=1,2 restarts=2 criterion=cv folds=2"
      })
  void everyRowGetsItsSequencesAnswerWhateverElseIsInTheFile(String options, @TempDir Path folder) {
    Table test = ramps(9, 2);
    double[][] expected;
    try (FittedModel fitted = SYNOD.fit(ramps(30, 1), "label", spec("sequence=clip " + options))) {
      expected = fitted.predict(test).probabilities();
      fitted.save(folder.resolve("m.synod"));
    }
    try (FittedModel model = SYNOD.load(folder.resolve("m.synod"))) {
      double[] clips = test.numbers("clip");
      int[] rows = IntStream.range(0, clips.length).filter(row -> clips[row] == 4).toArray();
      Table.Builder alone = Table.builder("alone");
      List.of("clip", "a", "b")
          .forEach(name -> alone.numbers(name, test.select(rows).numbers(name)));
      for (double[] row : model.predict(alone.build()).probabilities()) {
        assertThat(row).containsExactly(expected[rows[0]], within(1e-9));
      }
      assertThat(Arrays.stream(model.responsibilities(test)[rows[1]]).sum())
          .isCloseTo(1, within(1e-9));
    }
  }

  @Test
  void aClassMayBeGivenOnceOrNotAtAll() {
    Table table = ramps(21, 1);
    double[] clips = table.numbers("clip");
    double[] once = table.numbers("label");
    Arrays.setAll(
        once, row -> clips[row] < 20 && clips[row + 1] != clips[row] ? once[row] : Double.NaN);
    Table sparse =
        Table.builder("t")
            .numbers("clip", clips)
            .numbers("label", once)
            .numbers("a", table.numbers("a"))
            .numbers("b", table.numbers("b"))
            .build();
    try (FittedModel full = SYNOD.fit(ramps(20, 1), "label", spec("sequence=clip states=2"));
        FittedModel model = SYNOD.fit(sparse, "label", spec("sequence=clip states=2"))) {
      assertThat(model.dataHash()).isEqualTo(full.dataHash());
      assertThat(model.evaluate(sparse)).isEqualTo(full.evaluate(ramps(20, 1)));
    }
  }

  @Test
  void lagsOfTheClassAreRefusedAsALeak() {
    assertThatThrownBy(() -> SYNOD.fit(ramps(10, 1), "label", spec("sequence=clip lags=1")))
        .hasMessageContaining("earlier rows would give it away");
    assertThatThrownBy(() -> SYNOD.fit(ramps(10, 1), "label", spec("sequence=clip hidden=8")))
        .hasMessageContaining("whole sequences are classified by");
  }
}
