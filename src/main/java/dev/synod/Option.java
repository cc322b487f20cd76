package dev.synod;

import static dev.synod.data.InputException.quote;

import com.google.gson.JsonElement;
import dev.synod.data.InputException;
import dev.synod.data.LetterCase;
import dev.synod.gp.Kernel;
import dev.synod.gp.Supports;
import dev.synod.nn.MarkovGate;
import dev.synod.nn.Tree;
import dev.synod.part.Solver;
import dev.synod.select.Criterion;
import dev.synod.select.Start;
import java.util.ArrayList;
import java.util.List;

/**
 * One option of a {@link Spec}. This table is the only list of them: flags, their help, spec files
 * and {@link Spec#with(String, Object)} all come from it.
 */
public final class Option<T> {
  private static final List<Option<?>> ALL = new ArrayList<>();

  static final Option<Choices.Model> MODEL =
      define(
          "model",
          Values.oneOf(Choices.Model.values()),
          Applies.ALWAYS,
          "A mixture of experts (default) or a Bayesian model average.");
  static final Option<Method> METHOD =
      define(
          "method",
          Values.oneOf(Method.values()),
          Applies.ALWAYS,
          "Default: race, if no other model option is given; for moe, em or adam, to suit the model and the table; for bma, exact where it applies and otherwise sghmc.");
  static final Option<Double> BUDGET =
      define(
          "budget",
          Values.number("of seconds, from 1 to 1e6", x -> x >= 1 && x <= 1e6),
          Applies.RACE,
          "Seconds after which a race settles for what has finished. Default: no limit.");
  static final Option<List<Tree>> EXPERTS =
      define(
          "experts",
          Values.layouts(),
          Applies.FINITE,
          "A count, a tree such as 2x3, or a range or list to choose from. Default: chosen from the data.");
  static final Option<Choices.Gate> GATE =
      define(
          "gate",
          Values.oneOf(Choices.Gate.values()),
          Applies.GATED,
          "Noisy top-k, dense softmax, a normal region for each expert, top-k on a grid of very many experts, regions without number, a hidden Markov chain, an MLP, or an MLP with a memory. Default: softmax, or topk if --top-k is given.");
  static final Option<List<Integer>> GATE_HIDDEN =
      define(
          "gate-hidden",
          Values.widths(),
          Applies.NETWORK_GATE,
          "Widths of the gate's hidden layers. Default: 16.");
  static final Option<Choices.Initial> INITIAL =
      define(
          "initial",
          Values.oneOf(Choices.Initial.values()),
          Applies.SWEPT_MARKOV,
          "How a Markov chain's first expert is chosen. Default: learned from 20 sequences or more, and otherwise stationary.");
  static final Option<Integer> TOP_K =
      define(
          "top-k",
          Values.whole(1, Values.MOST_EXPERTS),
          Applies.TOP_K,
          "Experts that take each row. Default: 2.");
  static final Option<Choices.Expert> EXPERT =
      define(
          "expert",
          Values.oneOf(Choices.Expert.values()),
          Applies.ALWAYS,
          "Each expert, or the averaged model. Default: linear; mlp if --hidden is given; hmm to classify sequences.");
  static final Option<Integer> STATES =
      define(
          "states",
          Values.whole(1, MarkovGate.MOST_EXPERTS),
          Applies.CHAINS,
          "Of each hidden Markov model. Default: chosen on validation sequences.");
  static final Option<Kernel> KERNEL =
      define(
          "kernel",
          Values.oneOf(Kernel.values()),
          Applies.PROCESSES,
          "Of Gaussian-process experts. Default: rbf.");
  static final Option<Integer> INDUCING =
      define(
          "inducing",
          Values.whole(4, Supports.MOST_POINTS / 2),
          Applies.SWEPT_PROCESSES,
          "Inducing points of an expert that has over twice as many rows. Default: 512, or 1024 if one expert is a candidate.");
  static final Option<Choices.Support> SUPPORT =
      define(
          "support",
          Values.oneOf(Choices.Support.values()),
          Applies.SOLE_PROCESS,
          "What the saved process holds: training rows (default), or only means of five or more.");
  static final Option<Double> CONCENTRATION =
      define(
          "concentration",
          Values.number("from 0.001 to 100", x -> x >= 0.001 && x <= 100),
          Applies.GIBBS,
          "Of the Dirichlet process: more gives more experts. Default: sampled.");
  static final Option<List<Integer>> HIDDEN =
      define("hidden", Values.widths(), Applies.MLP, "Widths of the hidden layers.");
  static final Option<Choices.Combine> COMBINE =
      define(
          "combine",
          Values.oneOf(Choices.Combine.values()),
          Applies.ADAM,
          "Mix the experts' densities (default) or blend their outputs.");
  static final Option<Choices.Family> FAMILY =
      define(
          "family",
          Values.oneOf(Choices.Family.values()),
          Applies.ALWAYS,
          "Default: from the target.");
  static final Option<Double> DEGREES =
      define(
          "degrees",
          Values.number("above 2 and at most 1e6", x -> x > 2 && x <= 1e6),
          Applies.STUDENT,
          "Known degrees of freedom. Default: learned for each expert.");
  static final Option<List<String>> FEATURES =
      define(
          "features",
          Values.columns(),
          Applies.ALWAYS,
          "Input columns, or none for an intercept only. Default: all but the target.");
  static final Option<List<String>> GATE_FEATURES =
      define(
          "gate-features",
          Values.columns(),
          Applies.GATED,
          "The gate's columns, or none for fixed shares or transitions. Default: the experts' terms; for markov, without the lags.");
  static final Option<Integer> LAGS =
      define(
          "lags",
          Values.whole(0, 1_000),
          Applies.ALWAYS,
          "Rows are steps in time, and so many earlier targets are inputs, named like y.lag1.");
  static final Option<String> SEQUENCE =
      define(
          "sequence",
          Values.column(),
          Applies.ALWAYS,
          "The column that names each sequence. Without --lags or a gate with a memory, sequences are classified whole.");
  static final Option<String> TIME =
      define(
          "time",
          Values.column(),
          Applies.ORDERED,
          "A column of numbers or dates to sort each sequence by. Default: the order of the file.");
  static final Option<Integer> POLY =
      define(
          "poly",
          Values.whole(1, 10),
          Applies.WEIGHTED,
          "Powers of each numeric feature, up to this degree.");
  static final Option<Integer> RANKS =
      define(
          "ranks",
          Values.whole(1, 64),
          Applies.CHOSEN,
          "Read each numeric feature by its rank and, if N is above 1, in N bins too.");
  static final Option<String> WEIGHTS =
      define(
          "weights",
          Values.column(),
          Applies.SWEPT_LINES,
          "A column that says how many times each row counts.");
  static final Option<String> GROUP =
      define(
          "group",
          Values.column(),
          Applies.GROUPED,
          "Rows with the same label in this column share a fold in a race, and otherwise an expert.");
  static final Option<List<String>> IGNORE =
      define("ignore", Values.columns(), Applies.ALWAYS, "Columns to leave out.");
  static final Option<List<String>> CATEGORICAL =
      define("categorical", Values.columns(), Applies.ALWAYS, "Columns whose numbers are labels.");
  static final Option<LetterCase> LABEL_CASE =
      define(
          "label-case",
          Values.oneOf(LetterCase.values()),
          Applies.ALWAYS,
          "Whether labels that differ only in letter case are kept apart or folded into one. Default: by the column.");
  static final Option<Choices.Prior> PRIOR =
      define(
          "prior",
          Values.oneOf(Choices.Prior.values()),
          Applies.PRIORS,
          "sparse learns which weights to prune, and none gives plain maximum likelihood. Default: normal; under em, cauchy for a numeric target unless --prior-sd is given.");
  static final Option<Double> PRIOR_SD =
      define(
          "prior-sd",
          Values.number("from 1e-6 to 1e6", sd -> sd >= 1e-6 && sd <= 1e6),
          Applies.WITH_PRIOR,
          "Of the normal prior on standardised weights, intercept included.");
  static final Option<Double> GATE_PRIOR_SD =
      define(
          "gate-prior-sd",
          PRIOR_SD.values,
          Applies.GATE_PRIOR,
          "The same for the gate. Default: --prior-sd if that is given.");
  static final Option<Double> NOISE_SD =
      define(
          "noise-sd",
          Values.positive(),
          Applies.GAUSSIAN,
          "Known noise, in the target's units. Default: learned.");
  static final Option<Integer> RESTARTS =
      define(
          "restarts",
          Values.whole(1, 4_096),
          Applies.RESTARTED,
          "Starts for each number of experts, trained as one stack.");
  static final Option<Integer> EPOCHS =
      define(
          "epochs",
          Values.whole(1, 100_000_000),
          Applies.ITERATIVE,
          "The most passes over the rows, burn-in included; for em and vb, in each climb; for gp, rounds or sweeps.");
  static final Option<Integer> BATCH =
      define(
          "batch",
          Values.whole(1, Integer.MAX_VALUE),
          Applies.GRADIENT,
          "Rows in a step; the row count or more is full batch.");
  static final Option<Double> LEARNING_RATE =
      define(
          "learning-rate",
          Values.positive(),
          Applies.GRADIENT,
          "Adam's first rate, or SGHMC's step size, which it otherwise finds.");
  static final Option<Choices.Schedule> SCHEDULE =
      define(
          "schedule",
          Values.oneOf(Choices.Schedule.values()),
          Applies.OPTIMIZED,
          "How the rate falls. Default: cosine, or exponential if --decay is given.");
  static final Option<Double> DECAY =
      define(
          "decay",
          Values.number("above 0 and at most 1", x -> x > 0 && x <= 1),
          Applies.EXPONENTIAL,
          "The rate's factor for each epoch. Default: to a hundredth by the last.");
  static final Option<Double> VALIDATION =
      define(
          "validation",
          Values.number("from 0 to 0.9", x -> x >= 0 && x <= 0.9),
          Applies.HELD_OUT,
          "Share of rows held out to stop early and choose; 0 chooses by BIC.");
  static final Option<Integer> PATIENCE =
      define(
          "patience",
          Values.whole(1, 100_000_000),
          Applies.VALIDATED,
          "Epochs that a start may go without improving on validation rows.");
  static final Option<Double> IMPORTANCE_LOSS =
      define(
          "importance-loss",
          Values.nonNegative(),
          Applies.TOP_K,
          "Weight of the loss that evens the experts' total weights. Default: 0.1.");
  static final Option<Double> LOAD_LOSS =
      define(
          "load-loss",
          Values.nonNegative(),
          Applies.TOP_K,
          "Weight of the loss that evens the experts' row counts. Default: 0.");
  static final Option<Start> START =
      define(
          "start",
          Values.oneOf(Start.values()),
          Applies.SWEPT_LINES,
          "How a start first shares out the rows. Default: each way in turn.");
  static final Option<Solver> SOLVER =
      define(
          "solver",
          Values.oneOf(Solver.values()),
          Applies.CLASSICAL,
          "The M-step of gates and classifiers. Default: newton, or irls for a large one.");
  static final Option<Choices.Acceleration> ACCELERATION =
      define(
          "acceleration",
          Values.oneOf(Choices.Acceleration.values()),
          Applies.SWEPT_LINES,
          "none gives plain EM.");
  static final Option<Double> TOLERANCE =
      define(
          "tolerance",
          Values.number("from 0 to 1", x -> x >= 0 && x <= 1),
          Applies.SWEPT_LINES,
          "A sweep's gain for each row, under which a climb has converged. Default: 1e-9, or 1e-7 for vb or a sparse prior.");
  static final Option<Criterion> CRITERION =
      define(
          "criterion",
          Values.oneOf(Criterion.values()),
          Applies.CLASSICAL,
          "What chooses among --experts. Default: bic.");
  static final Option<Integer> FOLDS =
      define(
          "folds",
          Values.whole(2, 100),
          Applies.FOLDED,
          "Of --criterion cv (default: 5). Under adam, average a fit for each fold, stopped early on it.");
  static final Option<Integer> GROW =
      define(
          "grow",
          Values.whole(2, Tree.MOST_NESTED),
          Applies.GROWN,
          "Split one expert at a time while the criterion improves, up to this many.");
  static final Option<Double> MIN_SHARE =
      define(
          "min-share",
          Values.number("from 0 to 0.5", x -> x >= 0 && x <= 0.5),
          Applies.SWEPT_LINES,
          "Prune experts with a smaller share of the rows.");
  static final Option<Choices.Outliers> OUTLIERS =
      define(
          "outliers",
          Values.oneOf(Choices.Outliers.values()),
          Applies.SCREENED,
          "What becomes of rows with one of a handful of far outliers. Default: keep, under a Student-t likelihood where one applies.");
  static final Option<Choices.Errors> STANDARD_ERRORS =
      define(
          "standard-errors",
          Values.oneOf(Choices.Errors.values()),
          Applies.CLASSICAL,
          "auto finds them from the observed information unless that would be slow.");
  static final Option<Integer> CHAINS =
      define("chains", Values.whole(1, 256), Applies.SAMPLERS, "Independent chains.");
  static final Option<Double> BURN_IN =
      define(
          "burn-in",
          Values.number("above 0 and under 1", x -> x > 0 && x < 1),
          Applies.SAMPLERS,
          "Share of the epochs that tune the sampler and are discarded.");
  static final Option<Double> FRICTION =
      define(
          "friction",
          Values.number("above 0 and at most 1", x -> x > 0 && x <= 1),
          Applies.SGHMC,
          "Share of the momentum lost in a step. Default: 0.1.");
  static final Option<Double> NOISE_ESTIMATE =
      define(
          "noise-estimate",
          Values.nonNegative(),
          Applies.SGHMC,
          "The part of the friction that minibatch noise balances. Default: measured.");
  static final Option<Double> TEMPERATURE =
      define(
          "temperature",
          Values.positive(),
          Applies.APPROXIMATE,
          "Targets the posterior to the power 1/X. Default: 1.");
  static final Option<Integer> DRAWS =
      define(
          "draws",
          Values.whole(2, 10_000),
          Applies.DRAWN,
          "Posterior draws that are saved and averaged.");
  static final Option<Long> SEED =
      define(
          "seed", Values.seed(), Applies.ALWAYS, "The same seed gives the same model. Default: 1.");

  /** Those that name a column with a part to play, which is then no feature. */
  static final List<Option<String>> ROLES = List.of(WEIGHTS, GROUP, SEQUENCE, TIME);

  private final String name;
  private final Values<T> values;
  private final Applies applies;
  private final String help;

  private Option(String name, Values<T> values, Applies applies, String help) {
    this.name = name;
    this.values = values;
    this.applies = applies;
    this.help = help;
  }

  /** Every option, in the order of the help text. */
  public static List<Option<?>> all() {
    return List.copyOf(ALL);
  }

  /** The flag without its dashes, which is also the key in a spec file. */
  public String name() {
    return name;
  }

  /** A placeholder for the value, such as {@code N}. */
  public String label() {
    return values.label();
  }

  public String help() {
    return help;
  }

  Applies applies() {
    return applies;
  }

  boolean appliesTo(Spec settled) {
    return applies.holds(settled);
  }

  static Option<?> named(String name) {
    for (Option<?> option : ALL) {
      if (option.name.equals(name)) {
        return option;
      }
    }
    String hint =
        InputException.nearest(name, ALL.stream().map(Option::name).toList())
            .map(near -> "; did you mean " + quote(near) + "?")
            .orElse("");
    throw new InputException("there is no model option " + quote(name) + hint);
  }

  T read(JsonElement json) {
    T value = values.read(json);
    if (value == null) {
      throw new InputException(
          this + " must be " + values.expected() + ", not " + quote(Values.text(json)));
    }
    return value;
  }

  @Override
  public String toString() {
    return "--" + name;
  }

  private static <T> Option<T> define(String name, Values<T> values, Applies applies, String help) {
    Option<T> option = new Option<>(name, values, applies, help);
    ALL.add(option);
    return option;
  }
}
