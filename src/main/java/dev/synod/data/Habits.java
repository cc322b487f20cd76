package dev.synod.data;

import java.io.Serializable;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.commons.lang3.ObjectUtils;

/**
 * How a long table's text columns are written, as its batches show between them. A batch alone may
 * hold no number, or no date that shows its order.
 */
public final class Habits implements Serializable {
  private static final long serialVersionUID = 1L;

  /**
   * Of one column.
   *
   * @param numbers cells that are, less those that are words
   * @param dates the same for dates, less other numbers
   * @param notation with the date order of the first batch that shows one
   */
  private record Votes(long numbers, long dates, Notation notation) implements Serializable {
    Votes plus(Votes other) {
      return new Votes(
          numbers + other.numbers,
          dates + other.dates,
          Notation.ofDates(
              ObjectUtils.firstNonNull(notation.dateOrder(), other.notation.dateOrder()),
              ObjectUtils.min(notation.baseYear(), other.notation.baseYear())));
    }
  }

  private final Map<String, Votes> columns = new HashMap<>();

  /** Counts a batch in. */
  public void add(Table batch) {
    for (String name : batch.columns()) {
      Reading reading = batch.column(name).reading();
      if (reading != null) {
        long numbers =
            IntStream.range(0, batch.rows())
                .map(row ->
                    !Double.isNaN(reading.values()[row]) || reading.doubt() != null
                        ? 1
                        : Cells.isMissingNumber(batch.cell(name, row)) ? 0 : -1)
                .sum();
        long dates = reading.notation().isDate() ? numbers : -Math.abs(numbers);
        columns.merge(name, new Votes(numbers, dates, reading.notation()), Votes::plus);
      }
    }
  }

  /** Counts in the batches of another. */
  public void add(Habits other) {
    other.columns.forEach((name, votes) -> columns.merge(name, votes, Votes::plus));
  }

  /** One of the batches, read as the whole table is. */
  public Table applyTo(Table batch) {
    Map<String, Column> settled = new HashMap<>();
    columns.forEach((name, votes) -> {
      Column.Text text = (Column.Text) batch.column(name);
      Notation notation = votes.dates > 0 ? votes.notation : Notation.UNSETTLED;
      boolean isUnchanged = !notation.isDate() && !text.reading().notation().isDate();
      Column.Text read = text.readAs(notation);
      settled.put(
          name, read.withReading(isUnchanged ? text.reading() : read.reading(), votes.numbers > 0));
    });
    return batch.with(settled);
  }
}
