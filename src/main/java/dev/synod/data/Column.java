package dev.synod.data;

import java.io.Serializable;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The cells of one column, as they were given. What they mean is decided by an encoding. */
sealed interface Column extends Serializable {
  String text(int row);

  /** NaN if the cell is not a number. */
  double number(int row);

  boolean isMissing(int row);

  /** A cell without the spaces around it, and empty if it is spelled as a missing one. */
  default String cell(int row) {
    return text(row);
  }

  /** The same cells, read as a model's training column was. */
  default Column readAs(Notation trained) {
    return this;
  }

  /** What a model stores, to read a later column as this one. */
  default Notation findNotation() {
    return Notation.ofNumbers(null, false);
  }

  /** How its text was read; null if it never was text. */
  default @Nullable Reading reading() {
    return null;
  }

  /** Another column's cells, in another order. */
  @SuppressWarnings("ArrayRecordComponent")
  record Picked(Column cells, int[] rows) implements Column {
    @Override
    public String text(int row) {
      return cells.text(rows[row]);
    }

    @Override
    public double number(int row) {
      return cells.number(rows[row]);
    }

    @Override
    public boolean isMissing(int row) {
      return cells.isMissing(rows[row]);
    }

    @Override
    public String cell(int row) {
      return cells.cell(rows[row]);
    }

    @Override
    public Column readAs(Notation trained) {
      return new Picked(cells.readAs(trained), rows);
    }

    @Override
    public Notation findNotation() {
      return cells.findNotation();
    }

    @Override
    public @Nullable Reading reading() {
      return cells.reading();
    }
  }

  /** Numbers from a program; NaN is a missing value. */
  final class Numbers implements Column {
    private static final long serialVersionUID = 1L;

    private final double[] values;

    Numbers(double[] values) {
      this.values = values.clone();
    }

    @Override
    public String text(int row) {
      return Cells.text(values[row]);
    }

    @Override
    public double number(int row) {
      return values[row];
    }

    @Override
    public boolean isMissing(int row) {
      return Double.isNaN(values[row]);
    }
  }

  /** Text packed end to end, which takes a fifth of the memory of a string for each cell. */
  final class Text implements Column {
    private static final long serialVersionUID = 1L;

    private final Reading.Custom custom;
    private final StringBuilder characters;
    private final @Nullable List<String> missing; // null for the default spellings
    private final List<Double> missingNumbers; // so that -999 also matches -999.0
    private BitSet quoted = new BitSet();
    private int[] starts = new int[16];
    private int size;
    private transient volatile @Nullable Text lastReadAs; // so that repeated calls parse once
    private volatile @Nullable Reading reading; // when first asked for

    Text(Reading.Custom custom) {
      this(custom, new StringBuilder());
    }

    private Text(Reading.Custom custom, StringBuilder characters) {
      this.custom = custom;
      this.characters = characters;
      missing = custom.findMissing();
      missingNumbers =
          missing == null
              ? List.of()
              : missing.stream().map(Cells::number).filter(Double::isFinite).toList();
    }

    void add(String cell) {
      characters.append(cell);
      close();
    }

    void add(char[] text, int start, int end, boolean isQuoted) {
      if (isQuoted) {
        quoted.set(size);
      }
      characters.append(text, start, end - start);
      close();
    }

    private void close() {
      if (size + 1 == starts.length) {
        starts = Arrays.copyOf(starts, size + size / 2);
      }
      starts[++size] = characters.length();
    }

    Reading.Custom custom() {
      return custom;
    }

    @Override
    public Text readAs(Notation trained) {
      Text same = lastReadAs;
      if (trained.equals(custom.trained())) {
        return this;
      }
      if (same != null && trained.equals(same.custom.trained())) {
        return same;
      }
      same = copy(custom.withTrained(trained));
      lastReadAs = same;
      return same;
    }

    /**
     * Takes {@code read} as its reading, as part of a longer column that may be {@code numeric}.
     */
    Text withReading(Reading read, boolean numeric) {
      Text same = copy(custom);
      same.reading = new Reading(read.values(), numeric, read.doubt(), read.notation());
      return same;
    }

    private Text copy(Reading.Custom other) {
      Text same = new Text(other, characters);
      same.starts = starts;
      same.size = size;
      same.quoted = quoted;
      return same;
    }

    @Override
    public String cell(int row) {
      String cell = Cells.trimmed(text(row));
      boolean isMissing =
          missing == null
              ? Cells.isMissing(cell) && !quoted.get(row)
              : missing.contains(cell) || missingNumbers.contains(Cells.number(cell));
      return isMissing ? "" : cell;
    }

    /** A default spelling that occurs only in quotes is a label, in later files too. */
    @Override
    public Notation findNotation() {
      if (missing != null || quoted.isEmpty() || reading().numeric()) {
        return reading().notation().withMissing(missing);
      }
      Set<String> labels =
          quoted.stream()
              .mapToObj(this::cell)
              .filter(Cells::isMissing)
              .collect(Collectors.toCollection(HashSet::new));
      labels.remove("");
      IntStream.range(0, labels.isEmpty() ? 0 : size)
          .filter(row -> !quoted.get(row))
          .forEach(row -> labels.remove(Cells.trimmed(text(row))));
      List<String> spellings =
          Cells.MISSING.stream().filter(each -> !labels.contains(each)).toList();
      return reading().notation().withMissing(labels.isEmpty() ? null : spellings);
    }

    int length() {
      return characters.length();
    }

    @Override
    public String text(int row) {
      return characters.substring(starts[row], starts[row + 1]);
    }

    @Override
    public double number(int row) {
      return reading().values()[row];
    }

    @Override
    public boolean isMissing(int row) {
      if (!Double.isNaN(number(row))) {
        return false;
      }
      return reading().numeric() ? Cells.isMissingNumber(cell(row)) : cell(row).isEmpty();
    }

    @Override
    public Reading reading() {
      Reading known = reading;
      if (known == null) {
        double[] plain = new double[size];
        Arrays.setAll(plain, this::plain);
        known = Reading.of(plain, this::cell, custom);
        reading = known;
      }
      return known;
    }

    private double plain(int row) {
      int start = starts[row];
      int end = starts[row + 1];
      while (start < end && characters.charAt(start) == ' ') {
        start++;
      }
      return missing != null && cell(row).isEmpty()
          ? Double.NaN
          : Cells.number(characters, start, end);
    }
  }
}
