package dev.synod.spark;

import static dev.synod.data.InputException.quote;

import dev.synod.data.Format;
import dev.synod.data.InputException;
import dev.synod.report.PredictionColumns;
import java.io.Serializable;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/**
 * What {@link SynodParams} ask for, with the defaults filled in.
 *
 * @param readsText whether numbers may come as text
 */
record Output(
    PredictionColumns columns, String prediction, String prefix, Format format, boolean readsText)
    implements Serializable {
  static void setDefaults(SynodParams<?> params) {
    params.setDefault(params.predictionCol(), "prediction");
    params.setDefault(params.outputPrefix(), "");
    params.setDefault(params.level(), 0.9);
    params.setDefault(params.uncertainty(), false);
    params.setDefault(params.explain(), false);
  }

  static Output of(SynodParams<?> params) {
    boolean readsText = params.isSet(params.decimal());
    return new Output(
        new PredictionColumns(
            (Double) params.getOrDefault(params.level()),
            (Boolean) params.getOrDefault(params.uncertainty()),
            (Boolean) params.getOrDefault(params.explain())),
        params.getOrDefault(params.predictionCol()),
        params.getOrDefault(params.outputPrefix()),
        // No batch is left to guess a decimal mark for itself.
        Format.of(
            null,
            readsText ? params.getOrDefault(params.decimal()) : "point",
            params.isSet(params.dates()) ? params.getOrDefault(params.dates()) : null,
            null),
        readsText);
  }

  /** With the new columns last. They are doubles, but for a prediction that is {@code text}. */
  StructType added(StructType schema, List<String> names, boolean text) {
    StructType all = schema;
    Map<String, Integer> seen = new HashMap<>();
    for (String usual : names) {
      boolean first = usual.equals("prediction");
      String name = first ? prediction : prefix + usual;
      if (Arrays.stream(schema.fieldNames()).anyMatch(name::equalsIgnoreCase)) {
        throw new InputException(
            "the table already has a column "
                + quote(name)
                + "; leave it out, or set the parameter "
                + (first ? "predictionCol" : "outputPrefix"));
      }
      int alike =
          seen.merge(
              name.toLowerCase(Locale.ROOT), 1, Integer::sum); // Spark does not tell p_a from p_A
      all =
          all.add(
              alike == 1 ? name : name + "_" + alike,
              first && text ? DataTypes.StringType : DataTypes.DoubleType,
              false);
    }
    return all;
  }
}
