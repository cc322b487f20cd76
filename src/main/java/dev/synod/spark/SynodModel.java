package dev.synod.spark;

import dev.synod.Evaluation;
import dev.synod.FittedModel;
import dev.synod.Listener;
import dev.synod.Synod;
import dev.synod.data.Cells;
import dev.synod.data.Feature;
import dev.synod.data.InputException;
import dev.synod.data.Notices;
import dev.synod.data.Target;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.SparkContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.MapPartitionsFunction;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.ml.Model;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.param.StringArrayParam;
import org.apache.spark.ml.util.DefaultParamsReader;
import org.apache.spark.ml.util.DefaultParamsWriter;
import org.apache.spark.ml.util.Identifiable;
import org.apache.spark.ml.util.MLReader;
import org.apache.spark.ml.util.MLWritable;
import org.apache.spark.ml.util.MLWriter;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.NullType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * Scores a DataFrame with any model of a table, whether or not Spark fitted it. It adds the columns
 * that {@code synod predict} writes. Each executor opens the model once.
 */
public final class SynodModel extends Model<SynodModel>
    implements SynodParams<SynodModel>, MLWritable {
  private static final long serialVersionUID = 1L;
  private static final String FILE = "/model.synod";

  private final String uid;
  private @Nullable ModelBytes bytes;
  private transient @Nullable Broadcast<ModelBytes> sent;
  private transient @Nullable SparkContext sentThrough;

  /** For Spark, which calls it as it loads or copies one. */
  public SynodModel(String uid) {
    this.uid = uid;
    Output.setDefaults(this);
    setDefault(vectorSizes(), new String[0]);
  }

  /** With a copy of a model, which the caller may then close. */
  public static SynodModel of(FittedModel model) {
    return fresh(ModelBytes.of(model));
  }

  /** Opens a file that {@code synod fit} wrote, at any path that Spark can read. */
  public static SynodModel readFile(SparkSession spark, String path) {
    return fresh(new Storage(spark, path).read());
  }

  public static MLReader<SynodModel> read() {
    return new DefaultParamsReader<>() {
      @Override
      public SynodModel load(String path) {
        return super.load(path).holding(new Storage(sparkSession(), path + FILE).read());
      }
    };
  }

  public static SynodModel load(String path) {
    return read().load(path);
  }

  /** Writes a folder that holds the parameters and {@code model.synod}, an ordinary model file. */
  @Override
  public MLWriter write() {
    return new DefaultParamsWriter(this) {
      @Override
      public void saveImpl(String path) {
        super.saveImpl(path);
        writeFile(sparkSession(), path + FILE);
      }
    };
  }

  /** Writes the model file alone. */
  public void writeFile(SparkSession spark, String path) {
    new Storage(spark, path).write(bytes());
  }

  /** The model on this machine, for its summary or for single rows. Close it when done. */
  public FittedModel open(Synod synod) {
    return bytes().open(synod);
  }

  /**
   * The vector columns that it was fitted to, each as {@code name=size}. Other sizes are refused.
   */
  public StringArrayParam vectorSizes() {
    return new StringArrayParam(this, "vectorSizes", "name=size of each vector column in the fit");
  }

  @Override
  public String uid() {
    return uid;
  }

  @Override
  public SynodModel copy(ParamMap extra) {
    return copyValues(new SynodModel(uid), extra).holding(bytes()).setParent(parent());
  }

  @Override
  public StructType transformSchema(StructType schema) {
    fields(SynodEstimator.FRAME, schema, List.of());
    return Output.of(this)
        .added(schema, Output.of(this).columns().names(described()), hasTextClasses());
  }

  /**
   * A prediction of classes is a double if they are all numbers, as Spark's evaluators expect, and
   * otherwise text.
   */
  @Override
  public Dataset<Row> transform(Dataset<?> frame) {
    return transform(
        frame,
        SynodEstimator.FRAME,
        IntStream.range(0, frame.columns().length).toArray(),
        !hasTextClasses(),
        SynodModel::logNotices);
  }

  /** Scores the rows that have a target. */
  public Evaluation evaluate(Dataset<?> frame) {
    return evaluate(frame, SynodEstimator.FRAME, SynodModel::logNotices);
  }

  /** With only the {@code kept} columns before the new ones. */
  Dataset<Row> transform(
      Dataset<?> frame, String source, int[] kept, boolean numeric, Scorer.Hearer told) {
    Output output = Output.of(this);
    Scorer scorer = new Scorer(send(frame), fields(source, frame.schema(), List.of()), told);
    StructType copied =
        new StructType(
            Arrays.stream(kept)
                .mapToObj(i -> frame.schema().fields()[i])
                .toArray(StructField[]::new));
    StructType schema =
        output.added(
            copied,
            output.columns().names(described()),
            !numeric && !described().classes().isEmpty());
    MapPartitionsFunction<Row, Row> score =
        partition ->
            scorer.over(
                partition,
                (model, rows, table) -> {
                  List<IntFunction<Object>> cells =
                      output.columns().cells(model, model.predict(table));
                  return IntStream.range(0, rows.size())
                      .mapToObj(row -> {
                        Object[] values = new Object[kept.length + cells.size()];
                        Arrays.setAll(
                            values,
                            i ->
                                i < kept.length
                                    ? rows.get(row).get(kept[i])
                                    : cells.get(i - kept.length).apply(row));
                        if (numeric && values[kept.length] instanceof String label) {
                          values[kept.length] = Cells.number(label);
                        }
                        return RowFactory.create(values);
                      });
                });
    StructType placed =
        new StructType(
            IntStream.range(0, schema.size())
                .mapToObj(i ->
                    new StructField(
                        "c" + i,
                        schema.fields()[i].dataType(),
                        schema.fields()[i].nullable(),
                        schema.fields()[i].metadata()))
                .toArray(StructField[]::new));
    return Fields.byPosition(frame)
        .mapPartitions(score, Encoders.row(placed))
        .toDF(schema.fieldNames());
  }

  Evaluation evaluate(Dataset<?> frame, String source, Scorer.Hearer told) {
    List<String> scored = new ArrayList<>(described().targets());
    described()
        .findWeightColumn()
        .filter(List.of(frame.columns())::contains)
        .ifPresent(scored::add);
    Fields fields = fields(source, frame.schema(), scored);
    Scorer scorer = new Scorer(send(frame), fields.selected(), told);
    JavaRDD<Evaluation> parts =
        fields
            .select(frame)
            .javaRDD()
            .mapPartitions(partition ->
                scorer.over(partition, (model, rows, table) -> model.evaluateAny(table).stream()));
    Evaluation all =
        Faults.unwrapping(() ->
            RddPartitions.reduce(parts, (some, more) -> Evaluation.pooled(List.of(some, more))));
    if (all == null) {
      throw Target.none(source, described().targets());
    }
    return all;
  }

  SynodModel holding(ModelBytes file) {
    bytes = file;
    return this;
  }

  SynodModel withVectors(Map<String, Integer> sizes) {
    set(
        vectorSizes(),
        sizes.entrySet().stream()
            .map(each -> each.getKey() + "=" + each.getValue())
            .toArray(String[]::new));
    return this;
  }

  /** The model here, which is not to be closed. */
  FittedModel described() {
    return bytes().shared(new Synod().withDevice("cpu"));
  }

  private static SynodModel fresh(ModelBytes file) {
    return new SynodModel(Identifiable.randomUID("synod")).holding(file);
  }

  private ModelBytes bytes() {
    return Objects.requireNonNull(bytes, "the model has not been loaded");
  }

  private boolean hasTextClasses() {
    return described().classes().stream().anyMatch(label -> Double.isNaN(Cells.number(label)));
  }

  /**
   * The features and some more columns. Fails unless each feature's type can hold what it held in
   * training.
   */
  private Fields fields(String source, StructType schema, List<String> more) {
    FittedModel model = described();
    if (model.forecasts() || model.wholeSequences().isPresent()) {
      throw new InputException(
          "this model reads rows in order, which a DataFrame does not keep; use synod predict");
    }
    Output output = Output.of(this);
    Map<String, Integer> sizes =
        Arrays.stream(getOrDefault(vectorSizes()))
            .collect(
                Collectors.toMap(
                    each -> StringUtils.substringBeforeLast(each, "="),
                    each -> Integer.valueOf(StringUtils.substringAfterLast(each, "="))));
    Fields fields =
        Fields.named(
            source,
            output.format(),
            schema,
            Stream.concat(model.features().stream(), more.stream()).toList(),
            sizes);
    for (int i = 0; i < model.features().size(); i++) {
      Field field = fields.fields().get(i);
      Feature.Kind kind = model.kindOf(model.features().get(i));
      boolean suits =
          switch (kind) {
            case NUMBERS ->
                field.isNumber()
                    || (field.isText() && output.readsText())
                    || field.type() instanceof NullType;
            case DATES -> field.isDate() || field.isText();
            case LABELS -> true;
          };
      if (!suits) {
        throw field.error(
            source,
            "the model was fitted to "
                + kind.name().toLowerCase(Locale.ROOT)
                + (field.isText() ? "; cast it, or set decimal to read them from text" : ""));
      }
    }
    return fields.labelling(
        Stream.concat(
                model.features().stream().filter(name -> model.kindOf(name) == Feature.Kind.LABELS),
                model.classes().isEmpty() ? Stream.empty() : more.stream())
            .toList());
  }

  private synchronized Broadcast<ModelBytes> send(Dataset<?> frame) {
    SparkContext spark = frame.sparkSession().sparkContext();
    if (sent == null || !spark.equals(sentThrough)) {
      sent = JavaSparkContext.fromSparkContext(spark).broadcast(bytes());
      sentThrough = spark;
    }
    return sent;
  }

  private static void logNotices(Notices notices) {
    notices.tell(Listener.LOG::notice);
  }
}
