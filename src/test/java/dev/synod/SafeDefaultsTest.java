package dev.synod;

import static dev.synod.Csv.generateTable;
import static dev.synod.Csv.join;
import static dev.synod.Csv.parse;
import static dev.synod.Fixtures.SYNOD;
import static dev.synod.Fixtures.spec;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.synod.data.MarginalScreening;
import dev.synod.data.Scale;
import dev.synod.data.Table;
import dev.synod.report.Report;
import dev.synod.select.Plausibility;
import dev.synod.tensor.Host;
import java.io.IOException;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Tables on which a plausible default would give a confident wrong answer. */
class SafeDefaultsTest {
  @ParameterizedTest
  @MethodSource("dev.synod.Csv#streamSeeds")
  void rareEventsAreData(int seed) {
    Random random = new Random(seed);
    Table table =
        generateTable(
            "a,storm,y",
            150 + 50 * seed,
            row -> {
              double a = random.nextGaussian();
              return join(
                  a,
                  row % 50 == 7 ? 1 : 0,
                  100 + 10 * a + (row % 50 == 7 ? 2_000 : 0) + 5 * random.nextGaussian());
            });
    for (String options : List.of("", "method=em experts=1")) {
      try (FittedModel model = SYNOD.fit(table, "y", spec(options))) {
        assertThat(model.summary().rows()).isEqualTo(table.rows());
        assertThat(model.predict(parse("a,storm\n0,1\n0,0")).mean())
            .as(options)
            .containsExactly(new double[] {2_100, 100}, within(30.0));
      }
    }
  }

  @ParameterizedTest
  @CsvSource({"y,method=race", "y,method=em experts=1", "x,method=em experts=1"})
  void aGlitchStaysInTheFitAndDoesNotSpoilIt(String column, String options) {
    Random random = new Random(1);
    IntFunction<String> line =
        row -> {
          double x = random.nextGaussian();
          double y = 3 * x + random.nextGaussian();
          return row != 1_007 ? join(x, y) : column.equals("x") ? join(1e6, y) : join(x, 1e6);
        };
    try (FittedModel model =
        SYNOD.fit(generateTable("x,y", 150, row -> line.apply(1_000 + row)), "y", spec(options))) {
      assertThat(model.summary().rows()).isEqualTo(150);
      Evaluation scores = model.evaluate(generateTable("x,y", 1_000, line));
      assertThat(scores.nll()).isLessThan(1.42 + 0.15);
      assertThat(scores.rmse()).isLessThan(1.15);
    }
  }

  @Test
  void aFarInputDoesNotFlattenALogit() {
    Random random = new Random(1);
    Table table =
        generateTable(
            "x,y",
            400,
            row -> {
              double x = random.nextGaussian();
              return row == 7
                  ? "999999,no"
                  : join(x, random.nextDouble() < 1 / (1 + Math.exp(-2 * x)) ? "yes" : "no");
            });
    try (FittedModel model = SYNOD.fit(table, "y", spec("method=em experts=1"))) {
      assertThat(model.summary().rows()).isEqualTo(400);
      assertThat(model.summary().coefficients().get(1).estimate()).isBetween(1.2, 2.5);
    }
  }

  @ParameterizedTest
  @MethodSource("dev.synod.Csv#streamSeeds")
  void aLevelsRateDoesNotDependOnItsName(int seed) {
    double[] rates =
        List.of("a0", "z0").stream()
            .mapToDouble(name -> {
              Random random = new Random(seed);
              Table table =
                  generateTable(
                      "item,x,y",
                      5 * (10 + 3 * seed),
                      row ->
                          join(
                              row < 5 ? name : "m" + row / 5,
                              random.nextGaussian(),
                              row < 5 ? 0 : 1 + random.nextInt(5)));
              try (FittedModel model = SYNOD.fit(table, "y", spec("family=poisson model=bma"))) {
                return model.predict(parse("item,x\n" + name + ",0")).mean()[0];
              }
            })
            .toArray();
    assertThat(rates[0]).isCloseTo(rates[1], withinPercentage(12)); // each is a mean of 256 draws
  }

  @ParameterizedTest
  @CsvSource({
    "model=bma prior-sd=0.2,1e-5",
    "method=em experts=1 prior-sd=0.2,1e-4",
    "method=em experts=1,5e-3",
    "method=em experts=1 prior=sparse,1e-4"
  })
  void renamingLevelsChangesNoPredictionAndCoefficientsReproduceThem(
      String options, double tolerance) {
    List<double[]> means = new ArrayList<>();
    for (List<String> names : List.of(List.of("a", "b", "c", "d"), List.of("d", "a", "c", "b"))) {
      Random random = new Random(1);
      int[] levels = {0, 1, 1, 1, 2, 2, 3};
      Table table =
          generateTable(
              "g,y",
              28,
              row -> join(names.get(levels[row % 7]), levels[row % 7] + random.nextGaussian()));
      try (FittedModel model = SYNOD.fit(table, "y", spec(options))) {
        means.add(model.predict(generateTable("g", 4, names::get)).mean());
        double[] restored =
            names.stream()
                .mapToDouble(name ->
                    model.summary().coefficients().stream()
                        .filter(each -> List.of("(Intercept)", "g=" + name).contains(each.term()))
                        .mapToDouble(Summary.Coefficient::estimate)
                        .sum())
                .toArray();
        assertThat(restored).containsExactly(means.getLast(), within(1e-5));
      }
    }
    assertThat(means.get(0)).containsExactly(means.get(1), within(tolerance));
  }

  private static Table generateSubjects(int subjectCount, int repeatCount, Random random) {
    double[] draws = Fixtures.normal(random, 5 * subjectCount);
    return generateTable(
        "x0,x1,x2,x3,y",
        subjectCount * repeatCount,
        row -> {
          int first = row / repeatCount * 5;
          Object[] cells =
              IntStream.range(0, 5)
                  .mapToObj(i ->
                      draws[first + i]
                          + (i < 4
                              ? 0.02 * random.nextGaussian()
                              : draws[first] + 0.1 * random.nextGaussian()))
                  .toArray();
          return join(cells);
        });
  }

  @ParameterizedTest
  @MethodSource("dev.synod.Csv#streamSeeds")
  void repeatedSubjectsDoNotFlatterAFlexibleModel(int seed) {
    Random random = new Random(seed);
    try (FittedModel model =
        SYNOD.fit(generateSubjects(36 + 4 * seed, 10 - seed / 2, random), "y", Spec.defaults())) {
      Evaluation scores = model.evaluate(generateSubjects(1_000, 1, random));
      assertThat(scores.nll()).isLessThan(1.75);
      assertThat(scores.coverage90()).isGreaterThan(0.78);
    }
  }

  @Test
  void aTableInTimeOrderIsValidatedForward() {
    Random random = new Random(1);
    double[] noise = Fixtures.normal(random, 500);
    IntStream.range(1, noise.length)
        .forEach(row -> noise[row] = 0.9 * noise[row - 1] + 0.44 * noise[row]);
    Table table =
        generateTable(
            "date,x,y",
            noise.length,
            row -> {
              double x = random.nextGaussian();
              return join(LocalDate.ofEpochDay(19_000L + row), x, 0.05 * row + x + noise[row]);
            });
    try (FittedModel model =
        SYNOD.fit(table.select(IntStream.range(0, 350).toArray()), "y", Spec.defaults())) {
      Evaluation scores = model.evaluate(table.select(IntStream.range(350, 500).toArray()));
      assertThat(scores.nll()).isLessThan(2.2);
      assertThat(scores.rmse()).isLessThan(2);
    }
  }

  @ParameterizedTest
  @MethodSource("dev.synod.Csv#streamSeeds")
  void evaluateCountsRowsByTheirWeights(int seed) {
    Random random = new Random(seed);
    int[] weights = random.ints(40 + 20 * seed, 0, 3).map(i -> i * i * i).toArray();
    Table table =
        generateTable(
            "x,w,y",
            weights.length,
            row ->
                join(
                    random.nextGaussian(),
                    weights[row],
                    random.nextGaussian() * (weights[row] == 8 ? 0.3 : 3)));
    try (FittedModel model = SYNOD.fit(table, "y", spec("weights=w experts=1"))) {
      Table copies =
          table.select(
              IntStream.range(0, weights.length)
                  .flatMap(row -> IntStream.range(0, weights[row]).map(_ -> row))
                  .toArray());
      Evaluation expected =
          model.evaluate(
              Table.builder("copies")
                  .numbers("x", copies.numbers("x"))
                  .numbers("y", copies.numbers("y"))
                  .build());
      Evaluation halves =
          Evaluation.pooled(
              List.of(
                  model.evaluate(table.select(IntStream.range(0, 20).toArray())),
                  model.evaluate(table.select(IntStream.range(20, weights.length).toArray()))));
      for (Evaluation actual : List.of(model.evaluate(table), halves)) {
        assertThat(new double[] {actual.nll(), actual.rmse(), actual.coverage90()})
            .containsExactly(
                new double[] {expected.nll(), expected.rmse(), expected.coverage90()},
                within(1e-9));
      }
    }
  }

  @Test
  void evaluateScoresLatentClassesByWholeGroups() {
    Random random = new Random(1);
    Table table =
        generateTable(
            "g,x,y",
            200,
            row ->
                join(
                    "g" + row / 5,
                    random.nextGaussian(),
                    3.0 * (row / 5 % 2) + random.nextGaussian()));
    try (FittedModel model = SYNOD.fit(table, "y", spec("group=g experts=2"))) {
      assertThat(model.evaluate(table).nll())
          .isCloseTo(-model.summary().logLikelihood() / 200, within(1e-6));
    }
  }

  @ParameterizedTest
  @MethodSource("dev.synod.Csv#streamSeeds")
  void variationalInferenceLearnsWithAWideNetwork(int seed) {
    Random random = new Random(seed);
    IntFunction<String> line =
        _ -> {
          double[] x = Fixtures.normal(random, 6);
          return join(
              x[0],
              x[1],
              x[2],
              x[3],
              x[4],
              x[5],
              20 + 4 * x[0] - 3 * x[1] + 2 * Math.abs(x[2]) + 2 * random.nextGaussian());
        };
    try (FittedModel model =
        SYNOD.fit(
            generateTable("a,b,c,d,e,f,y", 130 + 20 * seed, line),
            "y",
            spec("model=bma method=vi hidden=512"))) {
      assertThat(model.evaluate(generateTable("a,b,c,d,e,f,y", 500, line)).nll()).isLessThan(2.7);
    }
  }

  @ParameterizedTest
  @MethodSource("dev.synod.Csv#streamSeeds")
  void moreColumnsThanRowsLeaveSomeNoise(int seed) {
    Random random = new Random(seed);
    int columnCount = 30 * (seed + 1);
    String header =
        IntStream.range(0, columnCount).mapToObj(i -> "x" + i + ",").collect(Collectors.joining())
            + "y";
    IntFunction<String> line =
        _ -> {
          double[] x = Fixtures.normal(random, columnCount + 1);
          x[columnCount] = x[0] + 0.5 * x[columnCount];
          return join(Arrays.stream(x).boxed().toArray());
        };
    try (FittedModel model =
        SYNOD.fit(generateTable(header, 18 + 2 * seed, line), "y", spec("model=bma"))) {
      assertThat(model.summary().expertDetails().get(0).noiseSd()).isBetween(0.2, 1.5);
      assertThat(model.evaluate(generateTable(header, 300, line)).coverage90()).isGreaterThan(0.75);
    }
  }

  @Test
  void aSliverOfWeightOnAnAbsurdValueIsImplausible() {
    Plausibility line = new Plausibility(1, 1);
    assertThat(new Plausibility(0.1, 0.2).holdsBeside(line)).isTrue();
    assertThat(new Plausibility(30, 1).holdsBeside(line)).isFalse();
    assertThat(new Plausibility(1e-5, 100).holdsBeside(line)).isFalse();
  }

  @Test
  void aProcessWithLittleNoiseHasIntervalsNearItsErrors() {
    Random random = new Random(1);
    Table table =
        generateTable(
            "a,b,y",
            3_000,
            _ -> {
              double a = random.nextDouble();
              double y = random.nextDouble();
              return join(a, a * a + 0.01 * y, y);
            });
    try (FittedModel model =
        SYNOD.fit(table, "y", spec("expert=gp experts=1 support=means inducing=256"))) {
      assertThat(model.evaluate(table).nll()).isLessThan(-6);
    }
  }

  @Test
  void aShortBudgetScreensAWideTable() {
    Random random = new Random(1);
    Table.Builder builder = Table.builder("wide");
    IntStream.range(0, 300).forEach(i -> builder.numbers("x" + i, Fixtures.normal(random, 400)));
    double[] first = builder.build().numbers("x17");
    double[] second = builder.build().numbers("x250");
    builder.numbers(
        "y",
        IntStream.range(0, 400)
            .mapToDouble(row -> first[row] + second[row] * second[row])
            .toArray());
    TrainingSet data = TrainingSet.of(builder.build(), "y", Spec.defaults(), _ -> {});
    assertThat(MarginalScreening.selectColumns(data.encoding(), data.matrix(), 64))
        .containsExactlyInAnyOrder("x17", "x250");
  }

  @Test
  void aTargetOfAFewWholeNumbersGetsBothFamiliesNamed() {
    List<String> notices = new ArrayList<>();
    TrainingSet.of(
        generateTable("x,y", 40, row -> join(row, row % 4)), "y", Spec.defaults(), notices::add);
    assertThat(notices)
        .singleElement()
        .asString()
        .contains("--family categorical", "--family poisson");
  }

  @ParameterizedTest
  @MethodSource("dev.synod.Csv#streamSeeds")
  void aSavedModelHoldsNoTrainingCell(int seed, @TempDir Path directory) throws IOException {
    Random random = new Random(seed);
    int pointCount = 40 + 10 * seed;
    double[] a = Fixtures.normal(random, pointCount);
    double[] b = Fixtures.normal(random, pointCount);
    Table table =
        generateTable(
            "a,b,y",
            6 * pointCount,
            row ->
                join(
                    a[row / 6],
                    b[row / 6],
                    Math.sin(a[row / 6]) * b[row / 6] + 0.03 * random.nextGaussian()));
    try (FittedModel model =
        SYNOD.fit(
            table,
            "y",
            spec("expert=gp experts=1 support=means inducing=512"))) { // the race's entrant
      double[] stored =
          model.compute((predictor, _) -> Host.doubles(predictor.arrays().get("experts.points")));
      Scale scale = Scale.of(table.numbers("a"));
      assertThat(
              Arrays.stream(a)
                  .map(scale::standardize)
                  .filter(cell ->
                      Arrays.stream(stored).anyMatch(value -> Math.abs(value - cell) < 2e-6)))
          .isEmpty();
    }
    Table lone =
        generateTable(
            "a,salary,y",
            50,
            row -> join(random.nextGaussian(), row == 3 ? "83412.57" : "", random.nextGaussian()));
    try (FittedModel model = SYNOD.fit(lone, "y", spec("model=bma"))) {
      assertThat(model.encoding().toString() + model.getCard().inputs()).doesNotContain("8341");
    }
    Table distinct =
        generateTable(
            "a,b,y",
            201,
            row ->
                join(
                    random.nextGaussian(),
                    random.nextGaussian(),
                    row == 5 ? 987_654.321 : random.nextGaussian()));
    try (FittedModel model = SYNOD.fit(distinct, "y", spec("method=em experts=1 ranks=3"))) {
      model.save(directory.resolve("m.synod"));
      try (ZipFile zip = new ZipFile(directory.resolve("m.synod").toFile())) {
        String text =
            new String(zip.getInputStream(zip.getEntry("model.json")).readAllBytes(), UTF_8)
                + Report.of(model).html();
        assertThat(distinct.columns().stream().flatMap(column -> distinct.text(column).stream()))
            .noneMatch(cell -> Pattern.compile(Pattern.quote(cell) + "\\D").matcher(text).find());
      }
    }
  }
}
