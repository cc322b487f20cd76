package dev.synod;

import dev.synod.data.Encoding;
import dev.synod.nn.Tree;
import dev.synod.select.Criterion;
import dev.synod.select.Search;
import java.util.stream.IntStream;

/** What {@link Defaults} are for EM. */
final class EmDefaults {
  private static final int MOST_EXPERTS = 8;

  private static final int MOST_COEFFICIENTS = 1_000; // of all the experts, unless asked for more
  private static final int MANY_TERMS = 64;

  private EmDefaults() {}

  /**
   * Whether EM reaches a better fit sooner than Adam on a table of this shape, or with these far
   * outliers.
   */
  static boolean beatsAdam(Spec spec, TrainingSet data) {
    Encoding encoding = data.encoding();
    int terms = Math.max(encoding.expertInputs().size(), encoding.gateInputs().size());
    int rows = data.matrix().rows();
    boolean classical =
        spec.is(Option.GATE, Choices.Gate.LOCALIZED) || spec.is(Option.PRIOR, Choices.Prior.NONE);
    if (spec.is(Option.PRIOR, Choices.Prior.CAUCHY)
        || (classical && spec.mostExperts() <= 4 * MOST_EXPERTS)) {
      return true;
    }
    if (!encoding.target().isNumber()
        || terms > MANY_TERMS
        || spec.mostExperts() > 2 * MOST_EXPERTS
        || rows < 4L * spec.mostExperts() * terms) {
      return false;
    }
    // To choose the count, Adam can afford more experts, and can stop early.
    boolean suits =
        spec.has(Option.EXPERTS) ? terms <= 16 : terms <= 6 && rows <= 2 * Search.SAMPLE_ROWS;
    // A log link magnifies the stray coefficients that early stopping leaves in seldom used
    // experts.
    return suits
        || (encoding.target().logCount() != null && rows <= 2 * Search.SAMPLE_ROWS)
        || !encoding.resistant(data.table(), data.weights(), false, notice -> {}).equals(encoding);
  }

  /** Whether EM would hold a comparison up: a sweep's cost grows with the square of the terms. */
  static boolean isSlow(TrainingSet data) {
    return data.encoding().allTerms().size() > 2 * MANY_TERMS;
  }

  static Spec fill(Spec settled, TrainingSet data) {
    return search(withPriors(settled, data).orDefault(Option.CRITERION, Criterion.BIC), data, 8, 64)
        .orDefault(Option.TOLERANCE, 1e-9)
        .orDefaultIfApplies(Option.FOLDS, 5);
  }

  /**
   * Counts of experts with so many rows for each coefficient, and at most so many starts of each.
   */
  static Spec search(Spec settled, TrainingSet data, int rowsEach, int mostStarts) {
    Encoding encoding = data.encoding();
    int outputs =
        settled.is(Option.FAMILY, Choices.Family.CATEGORICAL)
            ? encoding.target().classes().size()
            : encoding.targets().size();
    int perExpert = encoding.expertInputs().size() * outputs;
    int supported =
        (int)
            Math.min(
                MOST_EXPERTS, Math.min(MOST_COEFFICIENTS, data.total() / rowsEach) / perExpert);
    int most = settled.has(Option.GROW) ? 1 : Math.max(1, supported);
    Spec spec =
        settled
            .orDefault(Option.EXPERTS, IntStream.rangeClosed(1, most).mapToObj(Tree::flat).toList())
            .orDefault(Option.EPOCHS, 1_000);
    long rows = Math.min(data.matrix().rows(), Search.SAMPLE_ROWS);
    long perStart =
        rows
            * spec.get(Option.EXPERTS).size()
            * Math.max(2, spec.mostExperts())
            * Math.max(1, perExpert / 16);
    return spec.orDefault(
        Option.RESTARTS, (int) Math.max(3, Math.min(mostStarts, 200_000 / perStart)));
  }

  private static Spec withPriors(Spec settled, TrainingSet data) {
    int terms = data.encoding().expertInputs().size();
    int gateTerms = data.encoding().gateInputs().size();
    boolean numeric = data.encoding().target().isNumber();
    boolean cauchy = numeric && !settled.has(Option.PRIOR_SD) && !data.hasMoreTermsThanRows();
    // More rows can place a sharper boundary.
    double sharpness = Math.max(1, Math.min(10, data.total() / 500));
    double ofGate = numeric ? logitSd(40, gateTerms) * sharpness : logitSd(12, gateTerms);
    double ofNumbers = data.total() < 2 * terms ? 0.5 / Math.sqrt(terms) : 3;
    return settled
        .orDefault(Option.PRIOR, cauchy ? Choices.Prior.CAUCHY : Choices.Prior.NORMAL)
        .orDefaultIfApplies(Option.GATE_PRIOR_SD, settled.getOr(Option.PRIOR_SD, ofGate))
        .orDefaultIfApplies(Option.PRIOR_SD, numeric ? ofNumbers : logitSd(12, terms));
  }

  /**
   * A logit is a sum over the terms: few need large weights to be sharp, and many would overfit
   * with them.
   */
  static double logitSd(double scale, int terms) {
    return Math.max(scale / 24, scale / Math.max(2, terms));
  }
}
