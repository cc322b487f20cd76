package dev.synod;

import dev.synod.data.Table;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import org.apache.commons.statistics.distribution.PoissonDistribution;

/** Tables from two known regimes, for the tests of EM. */
public final class Regimes {
  private Regimes() {}

  /**
   * Inputs {@code a} and {@code b}, of which {@code a} leans a row to one regime. The targets are
   * {@code y} (1 + 2b or -2 - b, with noise of sd 0.3 or 0.6), {@code z} (b or 3, and half of y's
   * noise), the count {@code n}, and the classes {@code two} and {@code three}. There are also the
   * weights {@code w}, and groups {@code g} with a value {@code h} each.
   */
  public static Table table(int rows, long seed) {
    Random random = new Random(seed);
    Map<String, double[]> columns = new LinkedHashMap<>();
    for (int row = 0; row < rows; row++) {
      double a = random.nextGaussian();
      double b = random.nextGaussian();
      boolean first = random.nextDouble() < 1 / (1 + Math.exp(-1 - 2 * a));
      double noise = (first ? 0.3 : 0.6) * random.nextGaussian();
      double lean = (first ? 2 : -2) * b + random.nextGaussian();
      double[] values = {
        a,
        b,
        (first ? 1 + 2 * b : -2 - b) + noise,
        (first ? b : 3) + noise / 2 + 0.2 * random.nextGaussian(),
        PoissonDistribution.of(Math.exp(first ? 2.5 + 0.3 * b : 0.5 - 0.4 * b))
            .inverseCumulativeProbability(random.nextDouble()),
        lean > 0 ? 1 : 0,
        lean > 1 ? 2 : lean > -1 ? 1 : 0,
        1 + random.nextInt(3),
        row % (rows / 3),
        Math.sin(row % (rows / 3))
      };
      List<String> names = List.of("a", "b", "y", "z", "n", "two", "three", "w", "g", "h");
      for (int i = 0; i < values.length; i++) {
        columns.computeIfAbsent(names.get(i), name -> new double[rows])[row] = values[i];
      }
    }
    Table.Builder table = Table.builder("regimes");
    columns.forEach(table::numbers);
    return table.build();
  }

  /** A table with one more column, or with one changed. */
  public static Table with(Table table, String column, IntToDoubleFunction value) {
    Table.Builder copy = Table.builder(table.source());
    table.columns().stream()
        .filter(name -> !name.equals(column))
        .forEach(name -> copy.numbers(name, table.numbers(name)));
    return copy.numbers(column, IntStream.range(0, table.rows()).mapToDouble(value).toArray())
        .build();
  }

  /** By EM from a few starts, on {@code a} and {@code b} unless the options say otherwise. */
  public static Spec em(String options) {
    return Fixtures.spec("method=em restarts=6 features=a,b " + options);
  }

  public static Summary.Coefficient coefficient(
      Summary summary, String part, int expert, String term) {
    return summary.coefficients().stream()
        .filter(c -> c.part().equals(part) && c.expert() == expert && c.term().equals(term))
        .findFirst()
        .orElseThrow();
  }
}
