package dev.synod;

import static dev.synod.Option.BATCH;
import static dev.synod.Option.BURN_IN;
import static dev.synod.Option.CHAINS;
import static dev.synod.Option.COMBINE;
import static dev.synod.Option.DRAWS;
import static dev.synod.Option.EPOCHS;
import static dev.synod.Option.EXPERT;
import static dev.synod.Option.EXPERTS;
import static dev.synod.Option.FRICTION;
import static dev.synod.Option.HIDDEN;
import static dev.synod.Option.IMPORTANCE_LOSS;
import static dev.synod.Option.LEARNING_RATE;
import static dev.synod.Option.LOAD_LOSS;
import static dev.synod.Option.PATIENCE;
import static dev.synod.Option.PRIOR_SD;
import static dev.synod.Option.RESTARTS;
import static dev.synod.Option.TEMPERATURE;
import static dev.synod.Option.TOP_K;
import static dev.synod.Option.VALIDATION;

import dev.synod.data.Encoding;
import dev.synod.infer.Epochs;
import dev.synod.infer.Sampler;
import dev.synod.model.Mixture;
import dev.synod.nn.Tree;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Fills in the options that a settled spec leaves open. They depend on the table's shape alone,
 * never on a clock, so the same seed gives the same model.
 */
final class Defaults {

  private static final int LEAST_EPOCHS = 6;
  private static final int FEW_ROWS = 100;
  private static final int AFFORDABLE_UNITS = 64;

  private final Encoding encoding;
  private final int rows;
  private Spec spec;

  private Defaults(Spec spec, Encoding encoding, int rows) {
    this.spec = spec;
    this.encoding = encoding;
    this.rows = rows;
  }

  static Spec fill(Spec given, TrainingSet data) {
    Spec settled = SeriesDefaults.fill(given, data);
    if (Applies.CHAINS.holds(settled)) {
      return settled;
    }
    Defaults defaults = new Defaults(settled, data.encoding(), data.matrix().rows());
    switch (settled.get(Option.METHOD)) {
      case ADAM -> defaults.forAdam();
      case EM, VB, GIBBS ->
          defaults.spec =
              Applies.CLASSICAL.holds(settled)
                  ? EmDefaults.fill(settled, data)
                  : BayesDefaults.fill(settled, data);
      case EXACT ->
          defaults.spec =
              data.hasMoreTermsThanRows()
                  ? settled
                  : settled.orDefault(PRIOR_SD, 1.0); // else see ExactFit
      case SGHMC -> defaults.forSghmc();
      case VI -> defaults.forVi();
      case RACE -> {}
    }
    defaults.put(Option.DECAY, Math.pow(0.01, 1.0 / defaults.spec.getOr(EPOCHS, 1)));
    return defaults.spec;
  }

  private void forAdam() {
    put(HIDDEN, rows < 10_000 ? List.of(32, 32) : List.of(64, 64));
    put(COMBINE, Choices.Combine.MIX);
    boolean folded = spec.has(Option.FOLDS);
    if (folded) {
      put(EXPERTS, List.of(Tree.flat(isMlp() ? 1 : 4)));
    }
    put(EXPERTS, expertCounts().stream().map(Tree::flat).toList());
    double reach = spec.mostExperts() > 1 ? fewTerms(encoding) : 1;
    put(PRIOR_SD, isMlp() ? 0.5 : 3 * reach);
    forSparseGate();
    if (!folded) {
      put(RESTARTS, restarts());
      put(VALIDATION, validationShare());
    }
    int training = (int) Math.ceil(rows * (1 - spec.getOr(VALIDATION, 0.2)));
    put(BATCH, rows < 4_096 ? Math.max(64, Integer.highestOneBit(rows / 16)) : batch(1_024));
    put(EPOCHS, epochs(3_000, training));
    put(PATIENCE, Math.max(5, spec.get(EPOCHS) / 3));
    if (!PATIENCE.appliesTo(spec)) {
      spec = spec.without(PATIENCE); // given, but the table is too small to hold rows out
    }
    put(LEARNING_RATE, isMlp() ? 0.02 : 0.04 * reach);
  }

  /**
   * From 1 for 9 terms or more, to 2.1 for 2. A logit is a sum over the terms, so with few, a gate
   * needs larger weights and longer steps if it is ever to grow sharp.
   */
  static double fewTerms(Encoding encoding) {
    return Math.sqrt(9.0 / clamp(encoding.gateInputs().size(), 2, 9));
  }

  /** Several counts are already several starts, and a few small linear experts cost little. */
  private int restarts() {
    List<Integer> counts = spec.get(EXPERTS).stream().map(Tree::experts).toList();
    if (counts.size() > 1) {
      return rows < 2_000 ? 2 : 1;
    }
    return !isMlp() && counts.get(0) > 1 && counts.get(0) * outputs() <= 32 ? 8 : 2;
  }

  /** Doubling counts, as far as the rows support. A top-k gate starts where it is sparse. */
  private List<Integer> expertCounts() {
    int most = Math.min(supportedExperts(), isMlp() ? 4 : outputs() > 4 ? 16 : 32);
    int least = 1;
    if (spec.is(Option.GATE, Choices.Gate.TOPK)) {
      int k = spec.getOr(TOP_K, 2);
      least = clamp(most, k, Math.min(2 * k, Values.MOST_EXPERTS));
    }
    int last = Math.max(least, most);
    return IntStream.iterate(least, count -> count <= last, count -> 2 * count).boxed().toList();
  }

  /**
   * Linear experts with four rows for each coefficient; eight where nothing will stop a fit early.
   */
  private int supportedExperts() {
    return rows / ((rows < FEW_ROWS ? 8 : 4) * encoding.terms().size());
  }

  /** A few held-out rows say little, so a small table does without them if it safely can. */
  private double validationShare() {
    boolean safe = !isMlp() && spec.mostExperts() <= supportedExperts();
    if (rows < 10 || (rows < FEW_ROWS && safe)) {
      return 0;
    }
    return rows < 2_000 ? 0.2 : Math.min(0.1, 10_000.0 / rows);
  }

  private void forSparseGate() {
    put(TOP_K, Math.min(2, spec.mostExperts()));
    put(IMPORTANCE_LOSS, 0.1);
    put(LOAD_LOSS, 0.0);
  }

  private void forAverage() {
    put(HIDDEN, List.of(32, 32));
    put(EXPERTS, List.of(Tree.flat(4)));
    forSparseGate();
    put(
        Option.GATE_PRIOR_SD,
        spec.getOr(PRIOR_SD, EmDefaults.logitSd(16, encoding.gateInputs().size())));
    put(PRIOR_SD, isMlp() ? 0.5 : spec.mostExperts() > 1 ? 1.5 * fewTerms(encoding) : 1.0);
    put(TEMPERATURE, 1.0);
    put(DRAWS, member().freeParameters(spec.mostExperts()) <= 100 ? 256 : 64);
  }

  private void forSghmc() {
    forAverage();
    put(FRICTION, Sampler.USUAL_FRICTION);
    if (isMlp() || spec.mostExperts() > 1) {
      put(CHAINS, isMlp() ? 4 : 8);
      put(BURN_IN, 0.5);
      put(BATCH, batch(1_024));
      put(EPOCHS, epochs(4_000, rows));
      return;
    }
    int perRow = outputs() + encoding.terms().size() / 16;
    put(BATCH, (long) rows * perRow <= 1 << 15 ? rows : clamp((1 << 13) / perRow, 256, rows));
    long perChain = (long) perRow * Math.min(rows, spec.get(BATCH));
    put(CHAINS, clamp((1 << 15) / perChain, 4, 16));
    put(BURN_IN, 0.2);
    // With minibatches, a chain forgets where it was about once in three passes.
    long wanted = Math.max(3_000, 1_000L * Epochs.steps(rows, spec.get(BATCH)));
    long affordable = Math.max(3_000, (1L << 28) / (4_000 + perChain * spec.get(CHAINS)));
    put(EPOCHS, epochs(Math.min(wanted, affordable), rows));
  }

  private void forVi() {
    // At temperature 1, the divergence that a wide network pays to silence its spare units exceeds
    // all that the rows could gain, and the bound prefers noise. Cooling scales that price down.
    int unitCount = spec.getOr(HIDDEN, List.of()).stream().mapToInt(Integer::intValue).sum();
    put(TEMPERATURE, Math.min(1, Math.max(AFFORDABLE_UNITS, rows / 10.0) / unitCount));
    forAverage();
    put(BATCH, batch(4_096));
    put(EPOCHS, epochs(isMlp() ? 2_000 : 3_000, rows));
    put(LEARNING_RATE, isMlp() ? 0.02 : 0.05);
  }

  /** 256 rows, and on a large table enough to keep a pass to a few hundred steps. */
  private int batch(int most) {
    return Math.min(rows, clamp(Integer.highestOneBit(rows / 256), 256, most));
  }

  /** Enough passes to hold the steps, and on a large table more. */
  private int epochs(long steps, int trainingRows) {
    return Math.max(LEAST_EPOCHS, Epochs.holding(steps, trainingRows, spec.get(BATCH)));
  }

  private Mixture member() {
    return new Architecture(spec, encoding).mixture(1);
  }

  private int outputs() {
    return spec.is(Option.FAMILY, Choices.Family.CATEGORICAL)
        ? encoding.target().classes().size()
        : 1;
  }

  private boolean isMlp() {
    return spec.is(EXPERT, Choices.Expert.MLP);
  }

  private <T> void put(Option<T> option, T value) {
    spec = spec.orDefaultIfApplies(option, value);
  }

  private static int clamp(long value, int least, int most) {
    return (int) Math.min(most, Math.max(least, value));
  }
}
