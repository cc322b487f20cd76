package dev.synod.spark;

import dev.synod.ClusterFit;
import dev.synod.FittedModel;
import dev.synod.Spec;
import dev.synod.Synod;
import dev.synod.data.Feature;
import dev.synod.data.Format;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.ml.Estimator;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.ml.param.Param;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.ml.util.DefaultParamsReader;
import org.apache.spark.ml.util.DefaultParamsWritable;
import org.apache.spark.ml.util.Identifiable;
import org.apache.spark.ml.util.MLReader;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * Fits a mixture of linear experts by EM, or exact Bayesian linear regression, to a DataFrame.
 *
 * <pre>{@code
 * SynodModel model = new SynodEstimator().setLabelCol("y").setSpec(Spec.mixture().experts(8)).fit(train);
 * Dataset<Row> scored = model.transform(test);
 * }</pre>
 *
 * <p>Unless the spec names the features, they are the vector column {@code features} or, if there
 * is none, every column but the label.
 */
public final class SynodEstimator extends Estimator<SynodModel>
    implements SynodParams<SynodEstimator>, DefaultParamsWritable {
  private static final long serialVersionUID = 1L;
  private static final String FEATURES = "features";
  static final String FRAME = "the DataFrame";

  private final String uid;

  public SynodEstimator() {
    this(Identifiable.randomUID("synod"));
  }

  public SynodEstimator(String uid) {
    this.uid = uid;
    Output.setDefaults(this);
    setDefault(labelCol(), "label");
    setDefault(spec(), "{}");
  }

  public static MLReader<SynodEstimator> read() {
    return new DefaultParamsReader<>();
  }

  public static SynodEstimator load(String path) {
    return read().load(path);
  }

  /** The column to predict, or several numeric ones with commas between. Default: {@code label}. */
  public Param<String> labelCol() {
    return new Param<>(uid, "labelCol", "the column to predict");
  }

  /** The model options, as in a spec file: {@code {"experts": 4}}. */
  public Param<String> spec() {
    return new Param<>(uid, "spec", "the model options, as a JSON object");
  }

  public SynodEstimator setLabelCol(String name) {
    set(labelCol(), name);
    return this;
  }

  public SynodEstimator setSpec(Spec options) {
    set(spec(), options.toJson());
    return this;
  }

  @Override
  public String uid() {
    return uid;
  }

  @Override
  public SynodEstimator copy(ParamMap extra) {
    return defaultCopy(extra);
  }

  /**
   * A numeric label is taken for a number, unless its metadata or the spec says otherwise. Classes
   * that only the rows can show have no {@code p_} columns yet.
   */
  @Override
  public StructType transformSchema(StructType schema) {
    Output output = Output.of(this);
    Fields fields = Fields.of(FRAME, output.format(), schema, SynodEstimator::sizeSoFar);
    ClusterFit fit = plan(fields, schema);
    Field label = fields.only(fit.columns()).only(fit.targets()).fields().get(0);
    if (fit.targets().size() > 1 || (label.isNumber() && !fit.labels().contains(label.name()))) {
      return output.added(schema, output.columns().names(fit.targets(), List.of(), 0), false);
    }
    List<String> classes =
        label.isBoolean()
            ? List.of("false", "true")
            : label.isNumber() && fit.isBinary() ? List.of("0", "1") : List.of();
    return output.added(
        schema,
        classes.isEmpty()
            ? List.of("prediction")
            : output.columns().names(fit.targets(), classes, 0),
        !label.isNumber());
  }

  @Override
  public SynodModel fit(Dataset<?> frame) {
    return fit(
        frame,
        Grant.ofDriver(JavaSparkContext.fromSparkContext(frame.sparkSession().sparkContext())),
        FRAME,
        1);
  }

  /**
   * With the {@code driver}'s device, threads and listener. Messages name {@code source}, and count
   * from {@code firstRow}.
   */
  SynodModel fit(Dataset<?> frame, Synod driver, String source, int firstRow) {
    Format format = Output.of(this).format();
    StructType schema = frame.schema();
    Fields stated = Fields.of(source, format, schema, SynodEstimator::sizeSoFar);
    Set<StructField> read =
        stated.only(plan(stated, schema).columns()).fields().stream()
            .map(field -> schema.fields()[field.ordinal()])
            .collect(Collectors.toSet());
    Map<String, Integer> sizes = new TreeMap<>();
    read.stream()
        .filter(Fields::isVector)
        .forEach(vector ->
            sizes.put(
                vector.name(),
                Fields.statedSize(vector) < 0
                    ? firstSize(frame, vector)
                    : Fields.statedSize(vector)));
    Fields all =
        Fields.of(
            source, format, schema, vector -> sizes.getOrDefault(vector.name(), sizeSoFar(vector)));
    ClusterFit fit = plan(all, schema);
    Fields fields = all.only(fit.columns()).labelling(fit.labels());
    List<JavaRDD<?>> persisted = new ArrayList<>();
    try {
      Stored stored = Faults.unwrapping(() -> Stored.of(frame, fields, firstRow, persisted));
      try (FittedModel fitted = Faults.unwrapping(() -> fit.run(driver, stored.batches()))) {
        return model(fitted, fields).withVectors(sizes);
      }
    } finally {
      persisted.forEach(rdd -> rdd.unpersist(false));
    }
  }

  /** It reads text as this fit did, so that it can score the DataFrame that it was fitted to. */
  private SynodModel model(FittedModel fitted, Fields fields) {
    SynodModel model =
        copyValues(
            new SynodModel(uid).holding(ModelBytes.of(fitted)).setParent(this), ParamMap.empty());
    if (!isSet(decimal())
        && fields.only(fitted.features()).fields().stream()
            .anyMatch(
                field -> field.isText() && fitted.kindOf(field.name()) == Feature.Kind.NUMBERS)) {
      model.setDecimal("point");
    }
    return model;
  }

  private static int sizeSoFar(StructField vector) {
    return Math.max(1, Fields.statedSize(vector));
  }

  /** A vector's name in a list of columns stands for all of its elements. */
  private ClusterFit plan(Fields fields, StructType schema) {
    Spec given = Spec.parse(getOrDefault(spec()));
    // The other columns are then its raw material, and often the label's too.
    boolean assembled =
        Arrays.stream(schema.fields())
            .anyMatch(column -> column.name().equals(FEATURES) && Fields.isVector(column));
    Spec options =
        (assembled ? given.featuresByDefault(FEATURES) : given)
            .alsoCategorical(Fields.nominal(schema))
            .mapColumns(name -> {
              List<String> elements =
                  fields.fields().stream()
                      .filter(field ->
                          field.element() >= 0
                              && schema.fields()[field.ordinal()].name().equals(name))
                      .map(Field::name)
                      .toList();
              return elements.isEmpty() ? List.of(name) : elements;
            });
    return new ClusterFit(fields.header(), getOrDefault(labelCol()), options);
  }

  private static int firstSize(Dataset<?> frame, StructField vector) {
    Column column = Fields.column(vector);
    return frame.select(column).filter(column.isNotNull()).takeAsList(1).stream()
        .mapToInt(row -> row.<Vector>getAs(0).size())
        .findAny()
        .orElse(1);
  }
}
