package dev.synod.inspect;

import java.util.Arrays;
import java.util.List;

/** Lists of numbers, for records that are saved or drawn. */
final class Numbers {
  private Numbers() {}

  static List<Double> list(double[] values) {
    return Arrays.stream(values).boxed().toList();
  }

  /** As precise as a chart needs, which halves its text in a saved model. */
  static double brief(double value) {
    return Double.parseDouble(Float.toString((float) value));
  }
}
