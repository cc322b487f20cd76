import dev.synod.FittedModel;
import dev.synod.Predictions;
import dev.synod.Synod;
import dev.synod.data.Table;
import java.nio.file.Path;
import java.util.Arrays;

/**
 * Prints the median microseconds to build one row, and get its mean and sd from the model in a
 * file.
 */
public final class OneRow {
  private OneRow() {}

  public static void main(String[] args) {
    double[] micros = new double[20_000];
    try (FittedModel model = new Synod().load(Path.of(args[0]))) {
      for (int i = 0; i < micros.length; i++) {
        double value = Math.sin(i);
        long began = System.nanoTime();
        Table.Builder row = Table.builder("one row");
        model.features().forEach(column -> row.numbers(column, value));
        Predictions predictions = model.predict(row.build());
        if (!Double.isFinite(predictions.mean()[0] + predictions.sd()[0])) {
          throw new IllegalStateException("no prediction");
        }
        micros[i] = (System.nanoTime() - began) / 1e3;
      }
    }
    Arrays.sort(micros);
    System.out.println(Math.round(micros[micros.length / 2]));
  }
}
