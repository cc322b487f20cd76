package dev.synod.data;

import de.siegmar.fastcsv.reader.CsvCallbackHandler;
import de.siegmar.fastcsv.reader.RecordType;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;

/** The record that was last read, without a string for each cell. */
final class Line extends CsvCallbackHandler<Line> {
  /** The most cells in one. */
  static final int MOST_CELLS = Table.MOST_COLUMNS;

  private final String source;
  private char[] text = new char[256];
  private int[] starts = new int[16];
  private int size;
  private long number;
  private final BitSet quoted = new BitSet();

  Line(String source) {
    this.source = source;
  }

  /** As an editor counts it. */
  long number() {
    return number;
  }

  int size() {
    return size;
  }

  /** Without the spaces around it. */
  String cell(int index) {
    return Cells.trimmed(new String(text, starts[index], starts[index + 1] - starts[index]));
  }

  List<String> cells() {
    return IntStream.range(0, size).mapToObj(this::cell).toList();
  }

  /** Whether the cells from this one on hold nothing. */
  boolean isBlankFrom(int index) {
    for (int i = starts[Math.min(index, size)]; i < starts[size]; i++) {
      if (text[i] > ' ') {
        return false;
      }
    }
    return true;
  }

  /** Whether it is nothing but a pair of quotation marks, as a lone empty cell is written. */
  boolean isQuotedBlank() {
    return size == 1 && quoted.get(0) && isBlankFrom(0);
  }

  /** Whether a cell begins with a digit or a minus sign, and so is no heading. */
  boolean startsLikeNumber(int index) {
    char first = starts[index] == starts[index + 1] ? ' ' : text[starts[index]];
    return first == '-' || (first >= '0' && first <= '9');
  }

  /** The first cell whose bytes could not be decoded; -1 if all were. */
  int undecodable() {
    for (int i = 0; i < starts[size]; i++) {
      if (text[i] == '\uFFFD') {
        int at = i;
        return IntStream.range(0, size)
            .filter(cell -> starts[cell + 1] > at)
            .findFirst()
            .orElseThrow();
      }
    }
    return -1;
  }

  void copy(int index, Column.Text into) {
    into.add(text, starts[index], starts[index + 1], quoted.get(index));
  }

  @Override
  protected void beginRecord(long line) {
    number = line;
    size = 0;
    quoted.clear();
  }

  @Override
  protected void addField(char[] buffer, int offset, int length, boolean inQuotes) {
    if (size == MOST_CELLS) {
      throw new InputException(
          source + ", row " + number + " has more cells than the limit, " + MOST_CELLS);
    }
    if (size + 1 == starts.length) {
      starts = Arrays.copyOf(starts, 2 * starts.length);
    }
    if (starts[size] + length > text.length) {
      text = Arrays.copyOf(text, 2 * (starts[size] + length));
    }
    System.arraycopy(buffer, offset, text, starts[size], length);
    starts[size + 1] = starts[size] + length;
    quoted.set(size++, inQuotes);
  }

  @Override
  protected void setComment(char[] buffer, int offset, int length) {
    addField(buffer, offset, length, false);
  }

  @Override
  protected void setEmpty() {
    size = 0;
  }

  @Override
  protected RecordType getRecordType() {
    return RecordType.DATA;
  }

  @Override
  protected int getFieldCount() {
    return size;
  }

  @Override
  protected Line buildRecord() {
    return this;
  }
}
