import dev.synod.Evaluation;
import dev.synod.FittedModel;
import dev.synod.Spec;
import dev.synod.Synod;
import dev.synod.data.Table;
import java.util.Arrays;
import java.util.List;
import java.util.Random;

/**
 * Two studies on tables drawn from mixtures of 1 to 4 planes. {@code count} asks whether the bound
 * finds the number, and {@code small} fits 8 experts to 100 rows. Further arguments are the first
 * seed and model options, as {@code name=value}.
 */
public final class BayesianMixtures {
  private static final int SEEDS = 20;
  private static final int INPUTS = 2;
  private static final Synod SYNOD = new Synod().withListener(notice -> {});

  public static void main(String[] args) {
    int first = args.length > 1 ? Integer.parseInt(args[1]) : 1;
    Spec spec = Spec.mixture();
    for (int i = 2; i < args.length; i++) {
      spec = spec.with(args[i].split("=", 2)[0], args[i].split("=", 2)[1]);
    }
    System.exit((args[0].equals("count") ? count(first, spec) : small(first, spec)) ? 0 : 1);
  }

  private static boolean count(int first, Spec spec) {
    int right = 0;
    for (int seed = first; seed < first + SEEDS; seed++) {
      int experts = 1 + seed % 4;
      try (FittedModel model =
          SYNOD.fit(rows(experts, seed, 500, 0), "y", spec.with("method", "vb"))) {
        System.out.printf("%d:%d ", experts, model.summary().experts());
        right += model.summary().experts() == experts ? 1 : 0;
      }
    }
    System.out.printf("%nthe bound found the count in %d of %d%n", right, SEEDS);
    return right >= 18;
  }

  private static boolean small(int first, Spec spec) {
    Evaluation[] plain = evaluate(first, Spec.mixture().with("method", "em").with("prior", "none"));
    boolean met = true;
    System.out.println("method   median-nll  mean-nll  beats-ml  coverage90");
    for (String method : List.of("ml", "em", "vb", "sghmc", "vi")) {
      Evaluation[] scores =
          method.equals("ml")
              ? plain
              : evaluate(
                  first, (method.equals("em") ? Spec.mixture() : spec).with("method", method));
      int wins = 0;
      for (int i = 0; i < SEEDS; i++) {
        wins += scores[i].nll() < plain[i].nll() ? 1 : 0;
      }
      double[] nll = Arrays.stream(scores).mapToDouble(Evaluation::nll).sorted().toArray();
      double covered = Arrays.stream(scores).mapToDouble(Evaluation::coverage90).sum() / SEEDS;
      System.out.printf(
          "%-6s %12.3f %9.3f %9d %11.3f%n",
          method,
          (nll[SEEDS / 2 - 1] + nll[SEEDS / 2]) / 2,
          Arrays.stream(nll).sum() / SEEDS,
          wins,
          covered);
      met &=
          List.of("ml", "em").contains(method) || (wins >= 18 && Math.abs(covered - 0.9) <= 0.04);
    }
    return met;
  }

  private static Evaluation[] evaluate(int first, Spec spec) {
    Evaluation[] scores = new Evaluation[SEEDS];
    for (int seed = first; seed < first + SEEDS; seed++) {
      int experts = 2 + seed % 3;
      try (FittedModel model = SYNOD.fit(rows(experts, seed, 100, 0), "y", spec.experts(8))) {
        scores[seed - first] = model.evaluate(rows(experts, seed, 2_000, 1));
      }
    }
    return scores;
  }

  /** The gate deals the plane into soft wedges. Coefficients have sd 1.5, and noise 0.15 to 0.5. */
  private static Table rows(int experts, int seed, int rows, int stream) {
    Random model = new Random(seed * 7_919L);
    double turn = 2 * Math.PI * model.nextDouble();
    double[][] planes = new double[experts][INPUTS + 1];
    double[] noise = new double[experts];
    for (int i = 0; i < experts; i++) {
      Arrays.setAll(planes[i], term -> 1.5 * model.nextGaussian());
      noise[i] = 0.15 + 0.35 * model.nextDouble();
    }
    Random random = new Random(model.nextLong() + 1_000_003L * stream);
    double[][] columns = new double[INPUTS + 1][rows];
    for (int row = 0; row < rows; row++) {
      double a = random.nextGaussian();
      double b = random.nextGaussian();
      int expert = 0;
      double best = Double.NEGATIVE_INFINITY;
      for (int i = 0; i < experts; i++) {
        double angle = turn + 2 * Math.PI * i / experts;
        double gumbel = -Math.log(-Math.log(random.nextDouble()));
        double logit = 3 * (a * Math.cos(angle) + b * Math.sin(angle)) + gumbel;
        expert = logit > best ? i : expert;
        best = Math.max(best, logit);
      }
      double[] plane = planes[expert];
      columns[0][row] = a;
      columns[1][row] = b;
      columns[2][row] =
          plane[0] + plane[1] * a + plane[2] * b + noise[expert] * random.nextGaussian();
    }
    return Table.builder("planes")
        .numbers("a", columns[0])
        .numbers("b", columns[1])
        .numbers("y", columns[2])
        .build();
  }
}
