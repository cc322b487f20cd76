package dev.synod.data;

import java.util.Arrays;
import java.util.List;

/**
 * One input of a model.
 *
 * @param polynomial the term in the raw value: a constant, then a factor for each power. The lower
 *     powers are the terms just before it.
 * @param siblings what it adds of its column's other raw values
 */
public record Term(String name, List<Double> polynomial, Siblings siblings) {
  /**
   * A term adds {@code factor} times each of {@code count} raw terms, of which it is at {@code
   * index}.
   */
  public record Siblings(int index, int count, double factor) {}

  Term(String name, List<Double> polynomial) {
    this(name, polynomial, new Siblings(0, 0, 0));
  }

  public static final Term INTERCEPT = new Term("(Intercept)", List.of(1.0));

  /** A standardised value. */
  static Term of(String name, Scale scale) {
    return power(name, scale, 1, Scale.NONE);
  }

  /** A power of a value that {@code base} has standardised, standardised again by {@code scale}. */
  static Term power(String name, Scale base, int power, Scale scale) {
    double[] factors = new double[power + 1];
    factors[0] = 1;
    for (int times = 1; times <= power; times++) {
      for (int i = times; i >= 0; i--) {
        factors[i] = ((i > 0 ? factors[i - 1] : 0) - base.center() * factors[i]) / base.sd();
      }
    }
    factors[0] -= scale.center();
    return new Term(name, Arrays.stream(factors).mapToObj(factor -> factor / scale.sd()).toList());
  }

  public int power() {
    return polynomial.size() - 1;
  }
}
