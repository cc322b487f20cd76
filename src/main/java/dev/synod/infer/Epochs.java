package dev.synod.infer;

/** Converts between passes over the rows and steps. */
public final class Epochs {
  private Epochs() {}

  /** The steps in one pass. */
  public static int steps(int rows, int batch) {
    return (rows - 1) / batch + 1;
  }

  /** The fewest passes that hold at least {@code steps} steps. */
  public static int holding(long steps, int rows, int batch) {
    return Math.toIntExact((steps - 1) / steps(rows, batch) + 1);
  }
}
