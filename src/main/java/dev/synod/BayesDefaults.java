package dev.synod;

import dev.synod.gp.Kernel;
import dev.synod.nn.Tree;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What {@link Defaults} are for variational Bayes, the sparse prior and Gaussian processes. */
final class BayesDefaults {
  private static final int ROWS_PER_PROCESS =
      800; // of a large table, which leaves most experts exact
  private static final int MANY_TERMS = 16; // from which fewer counts are tried
  private static final int MOST_PROCESSES = 32;
  private static final List<Tree> BINARY_TREES =
      Stream.of("(1+2)", "2x2", "(1+(1+2))")
          .map(text -> Tree.parse(text, Tree.MOST_NESTED))
          .toList();

  private BayesDefaults() {}

  static Spec fill(Spec settled, TrainingSet data) {
    if (!Applies.PROCESSES.holds(settled)) {
      return forMeanField(settled, data);
    }
    Spec spec = settled.orDefault(Option.KERNEL, Kernel.RBF);
    return spec.is(Option.METHOD, Method.GIBBS)
        ? forGibbs(spec, data.matrix().rows())
        : forProcesses(spec, data);
  }

  private static Spec forMeanField(Spec settled, TrainingSet data) {
    Spec spec =
        EmDefaults.search(settled.orDefault(Option.PRIOR, Choices.Prior.NORMAL), data, 4, 12);
    int most = spec.mostExperts();
    if (!settled.has(Option.EXPERTS) && data.encoding().expertInputs().size() > MANY_TERMS) {
      spec =
          spec.set(
              Option.EXPERTS,
              IntStream.iterate(1, count -> count <= most, count -> 2 * count)
                  .mapToObj(Tree::flat)
                  .toList());
    } else if (!settled.has(Option.EXPERTS)
        && spec.is(Option.METHOD, Method.VB)
        && data.encoding().gateInputs().size() > 1) {
      spec =
          spec.set(
              Option.EXPERTS,
              Stream.concat(
                      spec.get(Option.EXPERTS).stream(),
                      BINARY_TREES.stream().filter(tree -> tree.experts() <= most))
                  .sorted(Comparator.comparingInt(Tree::experts))
                  .toList());
    }
    spec =
        spec.has(Option.PRIOR_SD)
            ? spec.orDefaultIfApplies(Option.GATE_PRIOR_SD, spec.get(Option.PRIOR_SD))
            : spec;
    return spec.orDefault(Option.TOLERANCE, 1e-7)
        .orDefaultIfApplies(Option.DRAWS, data.matrix().rows() < 10_000 ? 128 : 32);
  }

  private static Spec forProcesses(Spec settled, TrainingSet data) {
    int rows = data.matrix().rows();
    IntStream counts =
        rows > 2.5 * ROWS_PER_PROCESS
            ? IntStream.of(Math.min(MOST_PROCESSES, (rows - 1) / ROWS_PER_PROCESS + 1))
            : IntStream.rangeClosed(
                1,
                Math.max(
                    1,
                    Math.min(
                        rows <= 500 ? 5 : 4,
                        rows / (7 * (data.encoding().expertInputs().size() + 1)))));
    Spec spec = settled.orDefault(Option.EXPERTS, counts.mapToObj(Tree::flat).toList());
    return spec.orDefault(
            Option.INDUCING, spec.get(Option.EXPERTS).contains(Tree.EXPERT) ? 1_024 : 512)
        .orDefault(Option.RESTARTS, rows <= 300 ? 6 : rows <= 1_000 ? 3 : 2)
        .orDefault(Option.EPOCHS, Math.max(3, Math.min(5, 6_000 / rows)))
        .orDefaultIfApplies(
            Option.GATE_PRIOR_SD, EmDefaults.logitSd(40, data.encoding().gateInputs().size()));
  }

  private static Spec forGibbs(Spec spec, int rows) {
    return spec.orDefault(Option.CHAINS, rows <= 500 ? 4 : 2)
        .orDefault(
            Option.EPOCHS, (int) Math.max(60, Math.min(2_000, 1e8 / rows / Math.max(rows, 400))))
        .orDefault(Option.BURN_IN, 0.4)
        .orDefault(Option.DRAWS, rows <= 500 ? 64 : 16);
  }
}
