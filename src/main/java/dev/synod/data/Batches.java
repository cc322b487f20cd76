package dev.synod.data;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/** Tables that are runs of the rows of one long table, and that go between machines. */
public final class Batches {
  private Batches() {}

  /** With its text read as numbers now, so that no copy of it has to do that. */
  public static Table read(Table batch) {
    batch.columns().forEach(batch::isText);
    return batch;
  }

  /**
   * Their rows in turn, in a table that holds nothing else. They all have the same columns, each of
   * one kind.
   */
  public static Table join(List<Table> batches) {
    Table first = batches.get(0);
    Map<String, Column> columns = new LinkedHashMap<>();
    for (String name : first.columns()) {
      columns.put(name, join(batches, name));
    }
    return new Table(
        first.source(),
        columns,
        batches.stream()
            .flatMapToInt(batch -> IntStream.range(0, batch.rows()).map(batch::numberOf))
            .toArray());
  }

  /**
   * Without the rows that are like any of {@code unwanted}. They are known by their cells, since
   * rows that are computed again may come in another order.
   */
  public static Table without(Table batch, Table unwanted) {
    List<String> columns = batch.columns();
    double[][] own =
        columns.stream().map(name -> batch.numbersOrNaN(name)).toArray(double[][]::new);
    double[][] theirs =
        columns.stream().map(name -> unwanted.numbersOrNaN(name)).toArray(double[][]::new);
    IntPredicate wanted =
        row -> {
          for (int other = 0; other < unwanted.rows(); other++) {
            int same = 0;
            while (same < own.length && Double.compare(own[same][row], theirs[same][other]) == 0) {
              same++;
            }
            if (same == own.length) {
              return false;
            }
          }
          return true;
        };
    return batch.select(IntStream.range(0, batch.rows()).filter(wanted).toArray());
  }

  private static Column join(List<Table> batches, String name) {
    Column like = batches.get(0).column(name);
    while (like instanceof Column.Picked picked) {
      like = picked.cells();
    }
    if (!(like instanceof Column.Text text)) {
      return new Column.Numbers(
          batches.stream()
              .flatMapToDouble(batch -> Arrays.stream(batch.numbersOrNaN(name)))
              .toArray());
    }
    Column.Text joined = new Column.Text(text.custom());
    batches.forEach(batch -> batch.text(name).forEach(joined::add));
    return joined;
  }
}
