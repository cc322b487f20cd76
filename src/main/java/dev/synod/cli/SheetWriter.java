package dev.synod.cli;

import dev.synod.report.Sheet;

/** Joins sheets into one CSV file or JSON object. */
final class SheetWriter {
  private final boolean json;
  private long rows;
  private long guardedCells;

  SheetWriter(boolean json) {
    this.json = json;
  }

  /** On any thread. */
  Sheet.Text format(Sheet sheet) {
    return json ? sheet.json() : sheet.csv();
  }

  /** What to write for the next one. */
  String next(Sheet.Text text) {
    String before = rows > 0 ? json ? "," : "" : json ? "{\"predictions\":[" : text.header();
    rows += text.rows();
    guardedCells += text.guardedCells();
    return before.isEmpty() ? text.body() : before + text.body();
  }

  /** What to write after the last. */
  String end() {
    return json ? "],\"rows\":" + rows + "}\n" : "";
  }

  long rows() {
    return rows;
  }

  long guardedCells() {
    return guardedCells;
  }
}
