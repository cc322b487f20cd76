import java.io.IOException;
import java.io.PrintWriter;
import java.util.Locale;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/**
 * Writes FILE with ROWS from 8 linear experts and a softmax gate on 10 columns, drawn from SEED.
 */
class EmRows {
  private static final int EXPERTS = 8;
  private static final int COLUMNS = 10;

  private final double[][] gate = new double[EXPERTS][];
  private final double[][] experts = new double[EXPERTS][];
  private final double[] noise = new double[EXPERTS];

  EmRows(Random random) {
    for (int i = 0; i < EXPERTS; i++) {
      gate[i] = normal(random, COLUMNS + 1);
      experts[i] = normal(random, COLUMNS + 1);
      noise[i] = 0.5 * Math.exp(random.nextDouble() - 0.5);
    }
  }

  public static void main(String[] args) throws IOException {
    Random random = new Random(Long.parseLong(args[2]));
    EmRows source = new EmRows(random);
    try (PrintWriter out = new PrintWriter(args[0], "UTF-8")) {
      IntStream.rangeClosed(1, COLUMNS).forEach(i -> out.print("x" + i + ","));
      out.println("y");
      for (int row = Integer.parseInt(args[1]); row > 0; row--) {
        out.println(
            DoubleStream.of(source.draw(random))
                .mapToObj(value -> String.format(Locale.ROOT, "%.6f", value))
                .collect(Collectors.joining(",")));
      }
    }
  }

  /** The columns, and then the target. */
  double[] draw(Random random) {
    double[] x = normal(random, COLUMNS);
    int chosen = choose(gate, x, random);
    double y = line(experts[chosen], x) + noise[chosen] * random.nextGaussian();
    return DoubleStream.concat(DoubleStream.of(x), DoubleStream.of(y)).toArray();
  }

  /** A draw from the softmax, as the greatest logit with Gumbel noise. */
  private static int choose(double[][] gate, double[] x, Random random) {
    int chosen = 0;
    double best = Double.NEGATIVE_INFINITY;
    for (int i = 0; i < gate.length; i++) {
      double logit = line(gate[i], x) - Math.log(-Math.log(random.nextDouble()));
      chosen = logit > best ? i : chosen;
      best = Math.max(best, logit);
    }
    return chosen;
  }

  private static double line(double[] coefficients, double[] x) {
    return coefficients[x.length]
        + IntStream.range(0, x.length).mapToDouble(i -> coefficients[i] * x[i]).sum();
  }

  private static double[] normal(Random random, int size) {
    return DoubleStream.generate(random::nextGaussian).limit(size).toArray();
  }
}
