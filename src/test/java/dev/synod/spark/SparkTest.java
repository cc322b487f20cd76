package dev.synod.spark;

import static dev.synod.Fixtures.SYNOD;
import static dev.synod.Fixtures.spec;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import com.google.gson.JsonParser;
import dev.synod.FittedModel;
import dev.synod.Fixtures;
import dev.synod.Summary;
import dev.synod.data.Feature;
import dev.synod.data.Table;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.MapPartitionsFunction;
import org.apache.spark.ml.Pipeline;
import org.apache.spark.ml.PipelineModel;
import org.apache.spark.ml.PipelineStage;
import org.apache.spark.ml.feature.HashingTF;
import org.apache.spark.ml.feature.StringIndexer;
import org.apache.spark.ml.feature.VectorAssembler;
import org.apache.spark.resource.ResourceInformation;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** One class, so that one JVM starts Spark once. */
class SparkTest {
  private static final String OPTIONS = "method=em experts=2 restarts=2 features=a,b,group";
  private static final Table TRAIN = Fixtures.mixed(600, 1);
  private static final Set<Long> FAILED = ConcurrentHashMap.newKeySet();
  private static SparkSession spark;

  @TempDir Path folder;

  @BeforeAll
  static void start() {
    spark =
        SparkSession.builder()
            .master("local[2,3]")
            .config("spark.driver.host", "127.0.0.1")
            .config("spark.driver.bindAddress", "127.0.0.1")
            .config("spark.ui.enabled", false)
            .config("spark.sql.shuffle.partitions", 2)
            .getOrCreate();
  }

  @AfterAll
  static void stop() {
    spark.stop();
  }

  private static Dataset<Row> frame(Table table, int partitions) {
    double[] a = table.numbers("a");
    double[] b = table.numbers("b");
    double[] y = table.numbers("y");
    List<String> group = table.text("group");
    List<String> side = table.text("side");
    List<Row> rows =
        IntStream.range(0, table.rows())
            .mapToObj(i -> RowFactory.create(a[i], b[i], group.get(i), side.get(i), y[i]))
            .toList();
    return spark.createDataFrame(
        JavaSparkContext.fromSparkContext(spark.sparkContext()).parallelize(rows, partitions),
        StructType.fromDDL("a double, b double, group string, side string, y double"));
  }

  private static SynodEstimator estimator(String options) {
    return new SynodEstimator().setLabelCol("y").setSpec(spec(options));
  }

  private static Summary summary(SynodModel model) {
    try (FittedModel fitted = model.open(SYNOD)) {
      return fitted.summary();
    }
  }

  private static double[] doubles(Dataset<Row> frame, String column) {
    return frame.select(column).collectAsList().stream()
        .mapToDouble(row -> row.getDouble(0))
        .toArray();
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 7, 64})
  void theFitIsTheLocalOne(int partitions) {
    try (FittedModel local = SYNOD.fit(TRAIN, "y", spec(OPTIONS))) {
      assertThat(summary(estimator(OPTIONS).fit(frame(TRAIN, partitions))).logLikelihood() / 600)
          .isCloseTo(local.summary().logLikelihood() / 600, within(1e-8));
    }
    assertThat(spark.sparkContext().getPersistentRDDs().size()).isZero();
  }

  @Test
  void emptyAndSkewedPartitionsNullsAndFailedTasksChangeNothing() {
    Dataset<Row> gappy =
        frame(TRAIN, 1)
            .selectExpr(
                "if(abs(a) < 0.1, null, a) as a",
                "b",
                "if(b > 1.5, null, group) as group",
                "if(b < -1.5, null, y) as y");
    Dataset<Row> skewed = gappy.repartition(9, functions.expr("int(b > 1.2)"));
    MapPartitionsFunction<Row, Row> failOnce =
        rows -> {
          if (FAILED.add((long) TaskContext.getPartitionId())) {
            throw new IllegalStateException("lost");
          }
          return rows;
        };
    Summary even = summary(estimator("method=exact").fit(gappy));
    Summary uneven =
        summary(
            estimator("method=exact")
                .fit(skewed.mapPartitions(failOnce, Encoders.row(skewed.schema()))));

    assertThat(FAILED).hasSize(9);
    assertThat(uneven.rows())
        .isEqualTo(Arrays.stream(TRAIN.numbers("b")).filter(b -> !(b < -1.5)).count());
    assertThat(uneven.coefficients().stream().map(Summary.Coefficient::term))
        .contains("a (missing)", "group (missing)");
    assertThat(uneven.logEvidence()).isCloseTo(even.logEvidence(), within(1e-6));
  }

  @Test
  void aPipelineOfVectorsIsSavedAndLoaded() throws IOException {
    Pipeline pipeline =
        new Pipeline()
            .setStages(
                new PipelineStage[] {
                  new VectorAssembler()
                      .setInputCols(new String[] {"a", "b"})
                      .setHandleInvalid("keep")
                      .setOutputCol("features"),
                  estimator("method=exact features=features")
                      .setPredictionCol("guess")
                      .setLevel(0.5)
                });
    pipeline.save(folder.resolve("recipe").toString());
    Pipeline.load(folder.resolve("recipe").toString())
        .fit(frame(TRAIN, 2))
        .save(folder.resolve("fitted").toString());

    Dataset<Row> scored =
        PipelineModel.load(folder.resolve("fitted").toString()).transform(frame(TRAIN, 3));

    assertThat(scored.columns()).endsWith("features", "guess", "sd", "lower", "upper");
    try (FittedModel local = SYNOD.fit(TRAIN, "y", spec("method=exact features=a,b"))) {
      assertThat(doubles(scored, "lower"))
          .containsExactly(local.predict(TRAIN).quantile(0.25), within(1e-6));
    }
  }

  @Test
  void anyTableModelScoresAsItDoesLocally() {
    try (FittedModel local =
        SYNOD.fit(TRAIN, "side", spec("hidden=4 experts=2 epochs=5 features=a,b,group"))) {
      SynodModel model = SynodModel.of(local).setExplain(true);
      Dataset<Row> scored = model.transform(frame(TRAIN, 5).union(frame(TRAIN.select(), 2)));

      assertThat(scored.columns())
          .endsWith("prediction", "p_other", "p_same", "expert_1", "expert_2");
      assertThat(scored.select("prediction").as(Encoders.STRING()).collectAsList())
          .isEqualTo(local.predict(TRAIN).labels());
      assertThat(doubles(scored, "p_same"))
          .containsExactly(
              Arrays.stream(local.predict(TRAIN).probabilities()).mapToDouble(p -> p[1]).toArray(),
              within(1e-6));
      assertThat(model.evaluate(frame(TRAIN, 5)).nll())
          .isCloseTo(local.evaluate(TRAIN).nll(), within(1e-6));
    }
  }

  @Test
  void datesAndBooleansAreReadAsAFileWouldBe() {
    Dataset<Row> typed =
        frame(TRAIN, 2)
            .selectExpr(
                "date_add(date'2024-01-31', int(40 * a)) as `the.day`",
                "b > 0 as up",
                "timestamp_seconds(int(1e5 * a * a)) as at",
                "y");
    SynodModel model = estimator("method=exact").fit(typed);
    Row first = model.transform(typed.where("up")).first();
    Table file =
        Table.builder("t")
            .text("the.day", first.get(0).toString())
            .text("up", "TRUE")
            .text("at", first.getTimestamp(2).toInstant().toString())
            .build();

    try (FittedModel local = model.open(SYNOD)) {
      assertThat(local.features().stream().map(local::kindOf))
          .containsExactly(Feature.Kind.DATES, Feature.Kind.LABELS, Feature.Kind.DATES);
      assertThat(local.predict(file).mean()[0])
          .isCloseTo(first.<Double>getAs("prediction"), within(1e-9));
    }
  }

  @Test
  void textIsReadOneWayInEveryPartition() {
    Dataset<Row> sorted =
        spark
            .range(0, 300, 1, 6)
            .selectExpr(
                "date_format(date_add(date'2024-01-01', int(id / 10)), 'MM/dd/yyyy') as day",
                "if(id >= 250, 'None', string(id + sin(id))) as y");
    SynodModel model = estimator("method=exact").fit(sorted);

    assertThat(summary(model).rows()).isEqualTo(250);
    assertThat(summary(model).coefficients().get(1).estimate()).isCloseTo(10, within(0.1));
    assertThat(model.evaluate(sorted).rows()).isEqualTo(250);
  }

  @Test
  void codesStayExactAndOtherColumnsMayShareAName() {
    Dataset<Row> codes =
        spark
            .range(90)
            .selectExpr(
                "id as i",
                "id as i",
                "1234567890123456789L + id % 3 as code",
                "float(id % 2 / 10) as size",
                "10 * (id % 3) + 5 * (id % 2) + sin(id) / 10 as y");
    SynodModel model =
        estimator("method=exact features=code,size categorical=code,size").fit(codes);

    assertThat(
            model.evaluate(codes.withColumn("size", functions.expr("double(string(size))"))).rmse())
        .isLessThan(0.1);
    assertThat(model.transform(codes).first().size()).isEqualTo(9);
  }

  @Test
  void aVectorOfAnotherSizeIsRefused() {
    Dataset<Row> plain = frame(TRAIN, 2).selectExpr("a", "a * a as c", "y");
    Dataset<Row> two =
        new VectorAssembler()
            .setInputCols(new String[] {"a", "c"})
            .setOutputCol("v")
            .transform(plain);
    Dataset<Row> three =
        new VectorAssembler()
            .setInputCols(new String[] {"c", "a", "c"})
            .setOutputCol("v")
            .transform(plain);
    SynodModel model = estimator("method=exact features=v").fit(two);
    Dataset<Row> wide =
        new HashingTF()
            .setInputCol("words")
            .setOutputCol("v")
            .transform(plain.selectExpr("y", "array('a') as words"));

    assertThatThrownBy(() -> model.transform(three))
        .hasMessageContaining("have 3 elements, and the model's had 2");
    assertThatThrownBy(() -> estimator("method=exact features=v").fit(two.union(three)))
        .hasMessageContaining("has 3 elements, and not 2");
    assertThatThrownBy(() -> estimator("method=exact features=v").fit(wide))
        .hasMessageContaining("262145 columns to read");
  }

  @Test
  void anIndexedLabelIsAClassAndItsColumnsAreKnownAhead() {
    Dataset<Row> indexed =
        new StringIndexer()
            .setInputCol("group")
            .setOutputCol("label")
            .fit(frame(TRAIN, 1))
            .transform(frame(TRAIN, 1));
    SynodModel model = new SynodEstimator().setSpec(spec("experts=1 features=y")).fit(indexed);

    assertThat(model.transform(indexed).schema().toDDL())
        .endsWith(
            "prediction DOUBLE NOT NULL,p_0 DOUBLE NOT NULL,p_1 DOUBLE NOT NULL,p_2 DOUBLE NOT NULL");
    assertThat(estimator("family=bernoulli").transformSchema(indexed.schema()).fieldNames())
        .endsWith("prediction", "p_0", "p_1");
    assertThat(model.getOrDefault(model.predictionCol())).isEqualTo("prediction");
  }

  @Test
  void anAssembledVectorIsTheOnlyFeatureAndKeepsItsLabels() {
    Pipeline pipeline =
        new Pipeline()
            .setStages(
                new PipelineStage[] {
                  new StringIndexer()
                      .setInputCols(new String[] {"group", "side"})
                      .setOutputCols(new String[] {"code", "label"}),
                  new VectorAssembler()
                      .setInputCols(new String[] {"a", "code"})
                      .setOutputCol("features"),
                  new SynodEstimator().setSpec(spec("experts=1"))
                });

    SynodModel model = (SynodModel) pipeline.fit(frame(TRAIN, 2)).stages()[2];

    assertThat(summary(model).coefficients().stream().map(Summary.Coefficient::term))
        .containsExactly("(Intercept)", "features_0", "features_1=1", "features_1=2");
  }

  @Test
  void aWrongSchemaIsNamedBeforeAnyJobStarts() {
    Dataset<Row> frame = frame(TRAIN, 2);
    SynodModel model;
    try (FittedModel local = SYNOD.fit(TRAIN, "y", spec("method=exact features=a,b"))) {
      model = SynodModel.of(local);
    }
    int jobs = spark.sparkContext().dagScheduler().numTotalJobs();

    assertThatThrownBy(() -> estimator(OPTIONS).fit(frame.drop("y")))
        .hasMessageContaining("has no column 'y'");
    assertThatThrownBy(() -> estimator(OPTIONS).fit(frame.withColumnRenamed("group", "groups")))
        .hasMessageContaining("'group'; did you mean 'groups'");
    assertThatThrownBy(() -> estimator("experts=2").fit(frame.selectExpr("y", "array(a) as list")))
        .hasMessageContaining("column 'list' is of type array<double>");
    assertThatThrownBy(() -> estimator("method=sghmc").fit(frame))
        .hasMessageStartingWith("--method sghmc does not run on Spark");
    assertThatThrownBy(() -> model.transform(frame.drop("b")))
        .hasMessageContaining("has no column 'b'");
    assertThatThrownBy(() -> model.transform(frame.selectExpr("a", "group as b")))
        .hasMessageContaining("column 'b' is of type string");
    assertThatThrownBy(() -> model.transform(frame.selectExpr("*", "1 as SD")))
        .hasMessageContaining("already has a column 'sd'");
    assertThat(spark.sparkContext().dagScheduler().numTotalJobs()).isEqualTo(jobs);
  }

  @Test
  void theEntryPointFitsCsvAndWritesParquetOrInertCsv() {
    Fixtures.write(folder.resolve("train.csv"), TRAIN);
    Fixtures.write(folder.resolve("new.csv"), ",id,a,b,group,\n0,=1+1,0.5,1, \"purple\" ,\n");

    assertThat(
            run("fit @train.csv --target y --features a,b,group --model bma --out @m.synod --json")
                .out())
        .contains("\"rows\": 600");
    assertThat(run("predict @m.synod @new.csv --keep id --out @p.csv").err())
        .contains("1 cell in 'group' with a label not seen");
    assertThat(run("predict @m.synod @train.csv --keep a,b,group,y --out @p.parquet").status())
        .isZero();
    try (FittedModel model = SYNOD.load(folder.resolve("m.synod"))) {
      Row written =
          spark.read().option("header", true).csv(folder.resolve("p.csv").toString()).first();
      assertThat(written.getString(0)).isEqualTo("'=1+1");
      assertThat(Double.parseDouble(written.getString(1)))
          .isEqualTo(model.predict(Table.read(folder.resolve("new.csv"))).mean()[0]);
      assertThat(
              JsonParser.parseString(run("evaluate @m.synod @p.parquet --json").out())
                  .getAsJsonObject()
                  .get("nll")
                  .getAsDouble())
          .isCloseTo(model.evaluate(TRAIN).nll(), within(1e-9));
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '!',
      value = {
        "a,y|1,2|two,3|3,5|4,1!bad.csv, row 3, column 'a': 'two' is not a number",
        "a,y|1,2|2,3,4|3,5!bad.csv: [MALFORMED_CSV_RECORD]",
        "a,y!bad.csv has no rows",
        "a;y|1;2!with --delimiter",
        "a,a,y|1,2,3!two columns are named 'a'",
        "a,y|1,2|y,a|2,1!columns in different orders",
        "a,y|M\ufffdller,2!is not UTF-8"
      })
  void badInputIsExitTwo(String text, String message) {
    Fixtures.write(folder.resolve("bad.csv"), text.replace('|', '\n'));

    Fixtures.Exit exit = run("fit @bad.csv --target y --out @m.synod");

    assertThat(exit.err()).contains(message).hasLineCount(1);
    assertThat(exit.status()).isEqualTo(2);
  }

  @Test
  void aTaskUsesTheGpuAndTheCoresThatItWasGiven() {
    assertThat(Grant.device(Map.of("gpu", new ResourceInformation("gpu", new String[] {"3"}))))
        .isEqualTo("cuda:3");
    assertThat(
            frame(TRAIN, 1)
                .javaRDD()
                .map(row -> Grant.ofTask().threads() + " " + Grant.ofTask().device())
                .first())
        .isEqualTo("1 cpu");
  }

  private Fixtures.Exit run(String command) {
    return Fixtures.command(new SparkMain(), folder, command);
  }
}
