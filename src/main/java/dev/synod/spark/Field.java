package dev.synod.spark;

import static dev.synod.data.InputException.quote;

import dev.synod.data.InputException;
import dev.synod.data.Table;
import java.io.Serializable;
import java.math.BigDecimal;
import java.sql.Timestamp;
import java.util.List;
import org.apache.spark.ml.linalg.Vector;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.BooleanType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.FloatType;
import org.apache.spark.sql.types.LongType;
import org.apache.spark.sql.types.NullType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.TimestampNTZType;
import org.apache.spark.sql.types.TimestampType;
import org.jspecify.annotations.Nullable;

/**
 * One column of a table, as a DataFrame's rows hold it.
 *
 * @param ordinal of the DataFrame's column
 * @param element of a vector; -1 otherwise
 * @param size that each of its vectors must have; -1 for any that has the element
 * @param labels whether its numbers are labels
 */
record Field(String name, int ordinal, DataType type, int element, int size, boolean labels)
    implements Serializable {
  boolean isNumber() {
    return element >= 0 || type instanceof NumericType;
  }

  boolean isDate() {
    return type instanceof DateType
        || type instanceof TimestampType
        || type instanceof TimestampNTZType;
  }

  boolean isText() {
    return type instanceof StringType || type instanceof NullType;
  }

  boolean isBoolean() {
    return type instanceof BooleanType;
  }

  Field at(int other) {
    return new Field(name, other, type, element, size, labels);
  }

  Field ofLabels() {
    return new Field(name, ordinal, type, element, size, true);
  }

  /** A null is a missing cell. */
  void addTo(Table.Builder table, List<Row> rows, String source) {
    // A double would merge long codes, and give a float other digits.
    boolean exact =
        labels
            && (type instanceof LongType
                || type instanceof DecimalType
                || type instanceof FloatType);
    if (isNumber() && !exact) {
      table.numbers(
          name, rows.stream().mapToDouble(row -> number(row.get(ordinal), source)).toArray());
    } else {
      table.text(name, rows.stream().map(row -> text(row.get(ordinal))).toArray(String[]::new));
    }
  }

  InputException error(String source, String problem) {
    return new InputException(
        "%s, column %s is of type %s: %s"
            .formatted(source, quote(name), type.simpleString(), problem));
  }

  private double number(@Nullable Object cell, String source) {
    if (cell instanceof Vector vector) {
      if (element >= vector.size() || (size >= 0 && size != vector.size())) {
        throw error(
            source,
            "one of its vectors has %d elements, and not %d"
                .formatted(vector.size(), Math.max(size, element + 1)));
      }
      return vector.apply(element);
    }
    return cell == null ? Double.NaN : ((Number) cell).doubleValue();
  }

  /** Dates are written as ISO 8601 has them, and instants in UTC. */
  private static String text(@Nullable Object cell) {
    if (cell instanceof Number number && Double.isFinite(number.doubleValue())) {
      return new BigDecimal(number.toString()).stripTrailingZeros().toPlainString();
    }
    return cell == null
        ? ""
        : cell instanceof Timestamp time ? time.toInstant().toString() : cell.toString();
  }
}
