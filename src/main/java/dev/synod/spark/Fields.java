package dev.synod.spark;

import static dev.synod.data.InputException.quote;

import dev.synod.data.Format;
import dev.synod.data.InputException;
import dev.synod.data.Table;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.ToIntFunction;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.ml.attribute.Attribute;
import org.apache.spark.ml.attribute.AttributeGroup;
import org.apache.spark.ml.linalg.SQLDataTypes;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * Reads a DataFrame's rows as tables. Element {@code i} of a vector column {@code v} is the column
 * {@code v_i}.
 *
 * @param source names the DataFrame in messages
 */
record Fields(String source, Format format, List<Field> fields) implements Serializable {
  private static final int BATCH_CELLS = 400_000;
  private static final int MOST_BATCH_ROWS = 32_768;
  private static final Pattern ELEMENT = Pattern.compile("(.+)_(\\d{1,7})");

  /** Every column. {@code sizes} gives a vector's. */
  static Fields of(
      String source, Format format, StructType schema, ToIntFunction<StructField> sizes) {
    return of(source, format, schema, sizes, sizes);
  }

  private static Fields of(
      String source,
      Format format,
      StructType schema,
      ToIntFunction<StructField> elements,
      ToIntFunction<StructField> sizes) {
    List<Field> fields = new ArrayList<>();
    for (int ordinal = 0; ordinal < schema.size(); ordinal++) {
      StructField column = schema.fields()[ordinal];
      if (!isVector(column)) {
        fields.add(new Field(column.name(), ordinal, column.dataType(), -1, -1, false));
        continue;
      }
      int count = elements.applyAsInt(column);
      int size = sizes.applyAsInt(column);
      for (int i = 0; i < count; i++) {
        fields.add(new Field(column.name() + "_" + i, ordinal, column.dataType(), i, size, false));
      }
    }
    return new Fields(source, format, fields);
  }

  /**
   * The columns that some names mean. A vector must have any size that {@code sizes} gives for it.
   */
  static Fields named(
      String source,
      Format format,
      StructType schema,
      List<String> names,
      Map<String, Integer> sizes) {
    ToIntFunction<StructField> needed =
        vector ->
            names.stream()
                .map(ELEMENT::matcher)
                .filter(name -> name.matches() && name.group(1).equals(vector.name()))
                .mapToInt(name -> Integer.parseInt(name.group(2)) + 1)
                .max()
                .orElse(0);
    Fields fields =
        of(source, format, schema, needed, vector -> sizes.getOrDefault(vector.name(), -1))
            .only(names);
    for (Field field : fields.fields) {
      int stated = field.element() < 0 ? -1 : statedSize(schema.fields()[field.ordinal()]);
      if (stated >= 0
          && (stated <= field.element() || (field.size() >= 0 && stated != field.size()))) {
        throw field.error(
            source,
            "its vectors have %d elements, and the model's had %d"
                .formatted(stated, Math.max(field.size(), field.element() + 1)));
      }
    }
    return fields;
  }

  static Column column(StructField field) {
    return functions.col("`" + field.name().replace("`", "``") + "`");
  }

  static boolean isVector(StructField column) {
    return column.dataType().equals(SQLDataTypes.VectorType());
  }

  /** Of a vector column; -1 if its metadata does not say. */
  static int statedSize(StructField vector) {
    return AttributeGroup.fromStructField(vector).size();
  }

  /** The numbers that Spark's indexers have marked as labels, in columns or in vectors. */
  static List<String> nominal(StructType schema) {
    List<String> names = new ArrayList<>();
    for (StructField column : schema.fields()) {
      if (column.dataType() instanceof NumericType
          && Attribute.fromStructField(column).isNominal()) {
        names.add(column.name());
      } else if (isVector(column)
          && AttributeGroup.fromStructField(column).attributes().isDefined()) {
        Attribute[] elements = AttributeGroup.fromStructField(column).attributes().get();
        IntStream.range(0, elements.length)
            .filter(i -> elements[i].isNominal())
            .forEach(i -> names.add(column.name() + "_" + i));
      }
    }
    return names;
  }

  /** The columns, with no rows. */
  Table header() {
    Table.Builder header = Table.builder(source);
    fields.stream().map(Field::name).distinct().forEach(header::numbers);
    return header.build();
  }

  /** Fails unless each of them is there, and of a type that can be read. */
  Fields only(List<String> names) {
    Table header = header();
    names.forEach(header::require);
    Map<String, List<Field>> byName = fields.stream().collect(Collectors.groupingBy(Field::name));
    List<Field> kept = new ArrayList<>();
    for (String name : names.stream().map(header::resolve).distinct().toList()) {
      List<Field> found = Objects.requireNonNull(byName.get(name));
      Field field = found.get(0);
      if (found.size() > 1) {
        throw new InputException(source + ": two columns are named " + quote(name));
      }
      if (!field.isNumber() && !field.isDate() && !field.isText() && !field.isBoolean()) {
        throw field.error(
            source,
            "Synod reads numbers, text, booleans, dates and vectors; convert it, or leave it out");
      }
      kept.add(field);
    }
    return new Fields(source, format, kept);
  }

  /** With the numbers in some of them as labels. */
  Fields labelling(Collection<String> names) {
    Set<String> own = names.stream().map(header()::resolve).collect(Collectors.toSet());
    return new Fields(
        source,
        format,
        fields.stream()
            .map(field -> own.contains(field.name()) ? field.ofLabels() : field)
            .toList());
  }

  /** The DataFrame's columns that these read. */
  Dataset<Row> select(Dataset<?> frame) {
    return byPosition(frame)
        .select(ordinals().stream().map(i -> functions.col("c" + i)).toArray(Column[]::new));
  }

  /** With the names c0, c1 and so on, since its own may hold dots or be repeated. */
  static Dataset<Row> byPosition(Dataset<?> frame) {
    return frame.toDF(
        IntStream.range(0, frame.columns().length).mapToObj(i -> "c" + i).toArray(String[]::new));
  }

  /** These, for the rows of {@link #select}. */
  Fields selected() {
    List<Integer> ordinals = ordinals();
    return new Fields(
        source,
        format,
        fields.stream().map(field -> field.at(ordinals.indexOf(field.ordinal()))).toList());
  }

  /** The same under another name. */
  Fields of(String other) {
    return new Fields(other, format, fields);
  }

  /** Runs of rows, each of which makes a table of modest size. */
  Stream<List<Row>> batches(Iterator<Row> rows) {
    int size = Math.max(64, Math.min(MOST_BATCH_ROWS, BATCH_CELLS / Math.max(1, fields.size())));
    return Stream.generate(
            () -> {
              List<Row> batch = new ArrayList<>();
              while (batch.size() < size && rows.hasNext()) {
                batch.add(rows.next());
              }
              return batch;
            })
        .takeWhile(batch -> !batch.isEmpty());
  }

  Table table(List<Row> rows) {
    Table.Builder table = Table.builder(source, format);
    fields.forEach(field -> field.addTo(table, rows, source));
    // A model with no features still needs to know how many rows there are.
    return (fields.isEmpty() ? table.numbers("", new double[rows.size()]) : table).build();
  }

  private List<Integer> ordinals() {
    return fields.stream().map(Field::ordinal).distinct().toList();
  }
}
