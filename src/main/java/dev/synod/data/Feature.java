package dev.synod.data;

import java.io.Serializable;
import java.util.List;
import java.util.function.Consumer;

/** How one column becomes terms. Everything in it is learned from the training rows. */
public sealed interface Feature extends Serializable
    permits NumberFeature, RankFeature, CategoryFeature {
  /** What a column holds. */
  enum Kind {
    NUMBERS,
    DATES,
    LABELS
  }

  String column();

  Kind kind();

  List<Term> terms();

  Axis axis();

  /** Writes the terms of every row, and tells {@code notices} what it had to fill in. */
  void encode(Table table, Cursor out, Consumer<String> notices);

  /** A feature's place in a matrix that is laid out row by row. */
  @FunctionalInterface
  interface Cursor {
    void set(int row, int term, double value);
  }
}
