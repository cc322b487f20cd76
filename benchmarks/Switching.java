import dev.synod.FittedModel;
import dev.synod.Spec;
import dev.synod.Synod;
import dev.synod.data.Generated;
import dev.synod.data.Table;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Locale;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * With FILE ROWS SEED, writes a switching series. With nothing, measures how often forecasts cover
 * one.
 */
public final class Switching {
  private static final int SEEN = 50;
  private static final int AHEAD = 10;
  private static final int SEQUENCES = 2_000;

  private Switching() {}

  public static void main(String[] args) throws IOException {
    if (args.length > 0) {
      Table series = Generated.switching(Integer.parseInt(args[1]), Long.parseLong(args[2]));
      Files.write(
          Path.of(args[0]), Stream.concat(Stream.of("y"), series.text("y").stream()).toList());
      return;
    }
    boolean met = true;
    for (String gate : new String[] {"markov", "recurrent", "mlp"}) {
      for (int seed = 1; seed <= 3; seed++) {
        double[] covered = coverage(gate, seed);
        System.out.printf(
            Locale.ROOT,
            "%-9s seed %d: %.3f at one step, %.3f at ten%n",
            gate,
            seed,
            covered[0],
            covered[AHEAD - 1]);
        met &= Math.max(Math.abs(covered[0] - 0.9), Math.abs(covered[AHEAD - 1] - 0.9)) <= 0.04;
      }
    }
    System.exit(met ? 0 : 1);
  }

  private static double[] coverage(String gate, int seed) {
    int length = SEEN + AHEAD;
    Table test = sequences(SEQUENCES * length, length, -seed);
    double[] y = test.numbers("y");
    Spec spec = Spec.mixture().lags(1).sequence("s").with("gate", gate);
    try (FittedModel model =
        new Synod().withListener(notice -> {}).fit(sequences(2_000, 2_000, seed), "y", spec)) {
      Table seen =
          test.select(IntStream.range(0, y.length).filter(row -> row % length < SEEN).toArray());
      double[] future =
          IntStream.range(0, y.length)
              .filter(row -> row % length >= SEEN)
              .mapToDouble(row -> y[row])
              .toArray();
      double[] levels = model.forecast(seen, AHEAD, 1_000, seed).predictions().cdf(future);
      double[] covered = new double[AHEAD];
      Arrays.setAll(
          covered,
          step ->
              IntStream.range(0, SEQUENCES)
                      .filter(i -> Math.abs(levels[i * AHEAD + step] - 0.5) < 0.45)
                      .count()
                  / (double) SEQUENCES);
      return covered;
    }
  }

  private static Table sequences(int rows, int length, long seed) {
    return Table.builder("switching")
        .numbers("y", Generated.switching(rows, seed).numbers("y"))
        .numbers(
            "s", IntStream.range(0, rows).mapToDouble(row -> Math.floorDiv(row, length)).toArray())
        .build();
  }
}
