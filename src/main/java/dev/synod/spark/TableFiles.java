package dev.synod.spark;

import static dev.synod.data.InputException.quote;

import dev.synod.data.InputException;
import dev.synod.report.Sheet;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.expressions.UserDefinedFunction;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StringType;
import org.jspecify.annotations.Nullable;

/** Tables in files: CSV if the name says so, and otherwise Parquet. */
final class TableFiles {
  private static final Pattern TEXT = Pattern.compile("(?i).*\\.(csv|tsv|txt)(\\.gz)?/?");
  private static final String UNDECODABLE = "\ufffd";

  private TableFiles() {}

  static boolean isText(String path) {
    return TEXT.matcher(path).matches();
  }

  /** A CSV file's cells stay text, for Synod to read. Columns with no name are left out. */
  static Dataset<Row> read(SparkSession spark, String path, @Nullable Character delimiter) {
    if (!isText(path)) {
      return spark.read().parquet(path);
    }
    // The header is read as a row, since Spark would rename columns that are unnamed or alike.
    Dataset<Row> lines =
        spark
            .read()
            .option("mode", "FAILFAST")
            .option("escape", "\"")
            .option("ignoreLeadingWhiteSpace", true)
            .option("ignoreTrailingWhiteSpace", true)
            .option("sep", delimiter == null ? separator(path) : delimiter.toString())
            .csv(path);
    List<String> names = lines.takeAsList(1).stream().flatMap(row -> cells(row).stream()).toList();
    if (names.isEmpty()) {
      throw new InputException(path + " is empty");
    }
    if (delimiter == null && names.size() == 1 && StringUtils.containsAny(names.get(0), ";\t|")) {
      throw new InputException(
          path
              + " has one column, "
              + quote(names.get(0))
              + "; name what is between its cells with --delimiter");
    }
    Column[] all = Arrays.stream(lines.columns()).map(functions::col).toArray(Column[]::new);
    Column suspect =
        functions
            .coalesce(all[0], functions.lit(""))
            .isin(names.toArray())
            .or(functions.concat_ws("", all).contains(UNDECODABLE));
    UDF1<Row, Boolean> isData = row -> isData(path, names, cells(row));
    return lines
        .filter(
            functions
                .when(
                    suspect,
                    functions.udf(isData, DataTypes.BooleanType).apply(functions.struct(all)))
                .otherwise(true))
        .select(
            IntStream.range(0, names.size())
                .filter(i -> !names.get(i).isEmpty())
                .mapToObj(i -> all[i].as(names.get(i)))
                .toArray(Column[]::new));
  }

  /** Makes a new folder. In CSV, text that a spreadsheet would run stays text. */
  static void write(Dataset<Row> table, String path) {
    if (!isText(path)) {
      table.write().parquet(path);
      return;
    }
    UserDefinedFunction inert =
        functions.udf(
            (UDF1<String, String>) text -> text == null ? null : Sheet.inert(text),
            DataTypes.StringType);
    table
        .select(
            Arrays.stream(table.schema().fields())
                .map(field ->
                    (field.dataType() instanceof StringType
                            ? inert.apply(Fields.column(field))
                            : Fields.column(field))
                        .as(Sheet.inert(field.name())))
                .toArray(Column[]::new))
        .write()
        .option("header", true)
        .option("sep", separator(path))
        .option("compression", path.matches("(?i).*\\.gz/?") ? "gzip" : "none")
        .option("escape", "\"")
        .option("emptyValue", "")
        .option("ignoreLeadingWhiteSpace", false)
        .option("ignoreTrailingWhiteSpace", false)
        .csv(path);
  }

  /** Whether a row is not the header of one of the files. */
  private static boolean isData(String path, List<String> names, List<String> cells) {
    for (int i = 0; i < cells.size(); i++) {
      if (cells.get(i).contains(UNDECODABLE)) {
        throw new InputException(
            "%s, column %s: %s is not UTF-8; save the file as CSV UTF-8"
                .formatted(path, quote(names.get(i)), quote(cells.get(i))));
      }
    }
    if (!cells.equals(names) && Set.copyOf(cells).equals(Set.copyOf(names))) {
      throw new InputException(path + ": its files have their columns in different orders");
    }
    return !cells.equals(names);
  }

  private static List<String> cells(Row row) {
    return IntStream.range(0, row.size())
        .mapToObj(i -> Objects.requireNonNullElse(row.getString(i), ""))
        .toList();
  }

  private static String separator(String path) {
    return path.matches("(?i).*\\.tsv(\\.gz)?/?") ? "\t" : ",";
  }
}
