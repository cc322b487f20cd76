package dev.synod;

import static dev.synod.Csv.generate;
import static dev.synod.Csv.generateTable;
import static dev.synod.Csv.join;
import static dev.synod.Csv.parse;
import static dev.synod.Fixtures.SYNOD;
import static dev.synod.Fixtures.spec;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.synod.data.Format;
import dev.synod.data.InputException;
import dev.synod.data.Source;
import dev.synod.data.Table;
import java.io.ByteArrayInputStream;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.format.DateTimeFormatter;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A file means the same to a saved model as its training file did, and no row is lost. */
class LaterFileTest {
  private static final Spec EXACT = spec("model=bma method=exact");

  @TempDir Path directory;

  private FittedModel fitAndReload(Table table, Spec spec) {
    try (FittedModel model = SYNOD.fit(table, "y", spec)) {
      model.save(directory.resolve("m.synod"));
    }
    return SYNOD.load(directory.resolve("m.synod"));
  }

  @ParameterizedTest
  @MethodSource("dev.synod.Csv#streamSeeds")
  void aColumnThatIsConstantUpToRoundingIsLeftOut(int seed) {
    Random random = new Random(seed);
    Table table =
        generateTable(
            "a,dose,y",
            60 + 40 * seed,
            row -> {
              double a = random.nextGaussian();
              return join(
                  a,
                  random.nextBoolean() ? "0.3" : String.valueOf(0.1 + 0.2),
                  2 * a + 0.3 * random.nextGaussian());
            });
    try (FittedModel model = fitAndReload(table, EXACT)) {
      assertThat(model.predict(parse("a,dose\n1,0.3000001")).mean()[0]).isCloseTo(2, within(0.2));
    }
  }

  @ParameterizedTest
  @MethodSource("dev.synod.Csv#streamSeeds")
  void oneColumnNeverFillsTwoFeatures(int seed) {
    Random random = new Random(seed);
    Table table =
        generateTable(
            "T,t,y",
            30 * seed,
            _ -> join(random.nextGaussian(), random.nextGaussian(), random.nextGaussian()));
    try (FittedModel model = fitAndReload(table, EXACT)) {
      assertThatThrownBy(() -> model.predict(parse("T\n1")))
          .isInstanceOf(InputException.class)
          .hasMessageContaining("no column 't'");
    }
  }

  @ParameterizedTest
  @MethodSource("dev.synod.Csv#streamSeeds")
  void aQuotedNaIsALabelInLaterFilesToo(int seed) {
    Random random = new Random(seed);
    List<String> labels = List.of("\"AS\"", "\"EU\"", "\"NA\"");
    Table table =
        generateTable(
            "x,y",
            60 + 30 * seed,
            row -> join(row % 3 + 0.2 * random.nextGaussian(), labels.get(row % 3)));
    try (FittedModel model = fitAndReload(table, spec("model=moe experts=1"))) {
      assertThat(model.classes()).containsExactly("AS", "EU", "NA");
      assertThat(model.evaluate(parse("x,y\n2,NA\n0,AS")).rows()).isEqualTo(2);
    }
  }

  @ParameterizedTest
  @MethodSource("dev.synod.Csv#streamSeeds")
  void yearFirstCompactAndBirthDatesAreReadInOrder(int seed) {
    Random random = new Random(seed);
    for (String pattern :
        List.of("yy/MM/dd", "yyyyMMdd", "dd/MM/yy", "dd.MM.yy", "ddMMyy", "MMddyy")) {
      boolean isBirth = pattern.equals("dd/MM/yy");
      LocalDate first =
          LocalDate.of(
              isBirth ? 1930 + seed : 2008 + seed, 1 + random.nextInt(12), 1 + random.nextInt(28));
      int rowCount = 100 + 20 * seed;
      int step = isBirth ? 20_000 / rowCount : 2 + random.nextInt(4);
      DateTimeFormatter format = DateTimeFormatter.ofPattern(pattern, Locale.ROOT);
      IntFunction<String> date = row -> first.plusDays((long) row * step).format(format);
      try (FittedModel model =
          fitAndReload(
              generateTable(
                  "date,y",
                  rowCount,
                  row -> join(date.apply(row), 0.5 * row + random.nextGaussian())),
              EXACT)) {
        assertThat(model.summary().expertDetails().get(0).noiseSd())
            .as(pattern)
            .isBetween(0.8, 1.2);
        for (int row = 0;
            row < 20;
            row++) { // each alone, where some could be read in another order
          assertThat(model.predict(parse("date\n" + date.apply(row))).mean()[0])
              .as(date.apply(row))
              .isCloseTo(0.5 * row, within(0.7));
        }
      }
    }
  }

  @Test
  void aSlipAmongCompactDatesIsRefused() {
    Table table =
        generateTable(
            "date,y",
            60,
            row ->
                join(
                    row == 0
                        ? "20230231"
                        : LocalDate.ofEpochDay(19_400L + row)
                            .format(DateTimeFormatter.BASIC_ISO_DATE),
                    row));
    assertThatThrownBy(() -> SYNOD.fit(table, "y", EXACT).close())
        .hasMessageContaining("row 2, column 'date': '20230231' is not a date");
  }

  @Test
  void aDateThatContradictsTheTrainingFileIsRefused() {
    Table table = generateTable("date,y", 28, row -> join((row + 1) + "/03/2024", row));
    try (FittedModel model = fitAndReload(table, EXACT)) {
      assertThatThrownBy(() -> model.predict(parse("date\n03/25/2024")))
          .hasMessageContaining("row 2, column 'date'")
          .hasMessageContaining("--dates");
    }
  }

  @ParameterizedTest
  @MethodSource("dev.synod.Csv#streamSeeds")
  void aRowOfSumsIsLeftOutWhateverItsLabel(int seed) {
    Random random = new Random(seed);
    int rowCount = 10 + 25 * seed;
    double[] x = random.doubles(rowCount, 1, 9).toArray();
    double[] y = Arrays.stream(x).map(value -> 5 + 2 * value + random.nextGaussian()).toArray();
    String rows = generate("shop,x,y", rowCount, row -> join("s" + row, x[row], y[row]));
    for (String label : List.of("", "Gesamt", "All shops", "Total")) {
      String text = rows + join(label, Arrays.stream(x).sum(), Arrays.stream(y).sum());
      try (FittedModel model = fitAndReload(parse(text), EXACT.with("features", "x"));
          Source source = Csv.open(text, Format.AUTO)) {
        assertThat(model.summary().rows()).isEqualTo(rowCount);
        assertThat(model.evaluate(source)).isEqualTo(model.evaluate(parse(rows)));
        assertThat(model.predict(parse(text)).rows()).isEqualTo(rowCount + 1);
      }
    }
  }

  @ParameterizedTest
  @MethodSource("dev.synod.Csv#streamSeeds")
  void aBrandNamedTotalIsARow(int seed) {
    Random random = new Random(seed);
    List<String> brands = List.of("Shell", "Esso", "Total");
    Table table =
        generateTable(
            "brand,x,y",
            30 * seed,
            row ->
                join(
                    brands.get(row % 3),
                    random.nextGaussian(),
                    4 + row % 3 + 0.1 * random.nextGaussian()));
    try (FittedModel model = fitAndReload(table, EXACT)) {
      assertThat(model.summary().rows()).isEqualTo(30 * seed);
      assertThat(model.predict(parse("brand,x\nShell,0\nEsso,0\nShell,0\nTotal,0")).mean())
          .containsExactly(new double[] {4, 5, 4, 6}, within(0.2));
    }
  }

  @ParameterizedTest
  @MethodSource("dev.synod.Csv#streamSeeds")
  void aPercentSignCannotComeOrGo(int seed) {
    Random random = new Random(seed);
    for (String sign : List.of("", "%")) {
      Table table =
          generateTable(
              "rate,y", 30 * seed, row -> join(row % 50 + sign, row % 50 + random.nextGaussian()));
      try (FittedModel model = fitAndReload(table, EXACT)) {
        assertThat(model.predict(parse("rate\n20" + sign)).mean()[0]).isCloseTo(20, within(1.0));
        assertThatThrownBy(() -> model.predict(parse("rate\n20" + (sign.isEmpty() ? "%" : ""))))
            .hasMessageContaining("percent sign");
      }
    }
  }

  @ParameterizedTest
  @MethodSource("dev.synod.Csv#streamSeeds")
  void theTrainingFilesDecimalCommaSettlesAnAmbiguousCell(int seed) {
    Random random = new Random(seed);
    Table table =
        generateTable(
            "x;z;y",
            40 * seed,
            row -> {
              double x = 3 * random.nextDouble();
              return String.format(
                  Locale.GERMANY, "%.2f;%d;%.2f", x, row % 3, 10 * x + 0.1 * random.nextGaussian());
            });
    try (FittedModel model = fitAndReload(table, EXACT)) {
      assertThat(model.predict(parse("x;z\n1,234;1")).mean()[0]).isCloseTo(12.34, within(0.1));
    }
  }

  @Test
  void spellingsOfMissingAreStoredAndAnEncodingIsHonored() {
    byte[] bytes =
        generate("größe,y", 40, row -> join(row == 3 ? "-999" : row, row))
            .getBytes(Charset.forName("windows-1252"));
    Format format = Format.AUTO.withMissing(List.of("-999")).withEncoding("windows-1252");
    try (Source source = Source.open(new ByteArrayInputStream(bytes), "t.csv", format, _ -> {});
        FittedModel model = fitAndReload(source.table(), EXACT)) {
      double[] means = model.predict(parse("größe,z\n-999.0,1\n,1\n30,1")).mean();
      assertThat(means[0]).isEqualTo(means[1]);
      assertThat(means[2]).isCloseTo(30, within(0.01));
    }
  }
}
