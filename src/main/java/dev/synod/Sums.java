package dev.synod;

import java.io.Serializable;
import org.apache.commons.numbers.core.DD;
import org.jspecify.annotations.Nullable;

/**
 * Numbers that are added up across machines. Each keeps its rounding error beside it, so the order
 * in which answers arrive does not show in the totals.
 *
 * @param errors null until some have been added
 */
@SuppressWarnings("ArrayRecordComponent")
record Sums(double[] values, double @Nullable [] errors) implements Serializable {
  static Sums of(double... values) {
    return new Sums(values, null);
  }

  Sums plus(Sums other) {
    double[] high = new double[values.length];
    double[] low = new double[values.length];
    for (int i = 0; i < high.length; i++) {
      DD sum = at(i).add(other.at(i));
      high[i] = sum.isFinite() ? sum.hi() : values[i] + other.values[i];
      low[i] = sum.isFinite() ? sum.lo() : 0;
    }
    return new Sums(high, low);
  }

  private DD at(int index) {
    return DD.ofSum(values[index], errors == null ? 0 : errors[index]);
  }
}
