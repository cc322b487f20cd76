import dev.synod.FittedModel;
import dev.synod.Spec;
import dev.synod.Summary;
import dev.synod.Synod;
import dev.synod.data.Generated;
import dev.synod.data.Table;
import java.util.Arrays;

/**
 * Model-steps a second for a stack of mixtures with 4 linear experts, a noisy top-2 gate and batch
 * 64, through the public API: whole fits, with their validation and choice of a winner.
 *
 * <p>Arguments: the replicas, and the weight of the load loss. Prints the median of five fits.
 */
final class StackedStep {
  private StackedStep() {}

  public static void main(String[] arguments) {
    Table table = Generated.regimes(7_111, 1); // 6,400 after the validation rows
    Spec spec =
        Spec.mixture()
            .experts(4)
            .topK(2)
            .batch(64)
            .epochs(100)
            .with("patience", 100)
            .with("restarts", arguments[0])
            .with("load-loss", arguments[1]);
    double[] rates = new double[5];
    for (int i = 0; i < rates.length; i++) {
      try (FittedModel model = new Synod().fit(table, "y", spec)) {
        Summary summary = model.summary();
        rates[i] = summary.modelSteps() / summary.seconds();
      }
    }
    Arrays.sort(rates);
    System.out.println(Math.round(rates[2]));
  }
}
