package dev.synod;

import static dev.synod.Option.DECAY;
import static dev.synod.Option.EXPERT;
import static dev.synod.Option.EXPERTS;
import static dev.synod.Option.FAMILY;
import static dev.synod.Option.FRICTION;
import static dev.synod.Option.GATE;
import static dev.synod.Option.HIDDEN;
import static dev.synod.Option.METHOD;
import static dev.synod.Option.MODEL;
import static dev.synod.Option.NOISE_ESTIMATE;
import static dev.synod.Option.SCHEDULE;
import static dev.synod.Option.SEED;
import static dev.synod.Option.TOP_K;
import static dev.synod.data.InputException.quote;

import dev.synod.Choices.Expert;
import dev.synod.Choices.Family;
import dev.synod.Choices.Gate;
import dev.synod.Choices.Model;
import dev.synod.data.Encoding;
import dev.synod.data.InputException;
import dev.synod.data.Target;
import dev.synod.infer.Sampler;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Settles which kind of model a spec asks for, and refuses one that makes no sense. */
final class Structure {
  static final long DEFAULT_SEED = 1;

  private Structure() {}

  /** Fills in the model, method, gate, expert, family, schedule and seed. */
  static Spec settle(Spec given, TrainingSet data) {
    Target target = data.encoding().target();
    if (given.is(METHOD, Method.RACE) || given.has(Option.BUDGET) || isOpen(given, data)) {
      return given
          .orDefault(METHOD, Method.RACE)
          .orDefault(FAMILY, familyOf(target))
          .orDefault(SEED, DEFAULT_SEED);
    }
    boolean infinite =
        given.is(METHOD, Method.GIBBS)
            || given.is(GATE, Gate.DIRICHLET_PROCESS)
            || given.has(Option.CONCENTRATION);
    boolean process = infinite || given.has(Option.KERNEL) || given.has(Option.INDUCING);
    Spec spec =
        given
            .orDefault(MODEL, isAverage(given) ? Model.BMA : Model.MOE)
            .orDefault(
                EXPERT,
                given.has(HIDDEN)
                    ? Expert.MLP
                    : process ? Expert.GP : wantsChains(given) ? Expert.HMM : Expert.LINEAR)
            .orDefault(FAMILY, familyOf(target))
            .orDefault(SEED, DEFAULT_SEED);
    if (spec.is(MODEL, Model.MOE)) {
      spec =
          spec.orDefaultIfApplies(
              GATE,
              infinite
                  ? Gate.DIRICHLET_PROCESS
                  : given.has(TOP_K)
                      ? Gate.TOPK
                      : given.has(Option.GATE_HIDDEN) ? Gate.MLP : Gate.SOFTMAX);
      spec =
          spec.has(METHOD)
              ? spec
              : spec.set(METHOD, infinite ? Method.GIBBS : methodFor(spec, data));
    } else {
      spec = spec.orDefault(METHOD, isConjugate(spec) ? Method.EXACT : Method.SGHMC);
    }
    if (SCHEDULE.appliesTo(spec)) {
      spec =
          spec.orDefault(
              SCHEDULE, given.has(DECAY) ? Choices.Schedule.EXPONENTIAL : Choices.Schedule.COSINE);
    }
    return needsHeavyTails(given, spec, data) ? spec.set(FAMILY, Family.STUDENT_T) : spec;
  }

  /**
   * A few far outliers are too few for an expert of their own, and enough to spoil a normal one.
   */
  private static boolean needsHeavyTails(Spec given, Spec settled, TrainingSet data) {
    Spec robust = settled.set(FAMILY, Family.STUDENT_T);
    return !given.has(FAMILY)
        && !given.has(Option.OUTLIERS)
        && !given.is(Option.PRIOR, Choices.Prior.NONE)
        && settled.is(FAMILY, Family.GAUSSIAN)
        && Applies.CLASSICAL.holds(settled)
        && given.given().stream().allMatch(option -> option.appliesTo(robust))
        && Conflicts.of(robust, data.encoding()) == null
        && !data.findOutlierRows().isEmpty();
  }

  /** Whether no option speaks of the model. */
  private static boolean isOpen(Spec given, TrainingSet data) {
    return Entrants.OF_DATA.containsAll(given.given())
        && Conflicts.ofRace(given, data.encoding()) == null;
  }

  /**
   * Whole sequences go to hidden Markov models, unless an option speaks of the experts under an
   * S-gate.
   */
  private static boolean wantsChains(Spec given) {
    Spec chains =
        given.orDefault(MODEL, Model.MOE).orDefault(METHOD, Method.EM).set(EXPERT, Expert.HMM);
    return given.has(Option.STATES)
        || (given.isWhole()
            && !given.hasNestedGates()
            && given.given().stream().allMatch(option -> option.appliesTo(chains)));
  }

  /** A method that fits either model fits an average, unless an option speaks of experts. */
  private static boolean isAverage(Spec given) {
    return given.is(METHOD, Method.EXACT)
        || (given.has(METHOD)
            && Applies.APPROXIMATE.holds(given)
            && Stream.of(EXPERTS, GATE, TOP_K, Option.GATE_FEATURES, Option.GATE_PRIOR_SD)
                .noneMatch(given::has));
  }

  /**
   * EM if an option needs it; otherwise Adam if one needs that, or if it suits the table better.
   */
  private static Method methodFor(Spec spec, TrainingSet data) {
    Spec byEm = spec.set(METHOD, Method.EM);
    Spec byAdam = spec.set(METHOD, Method.ADAM);
    if (spec.is(EXPERT, Expert.GP)
        || Applies.CHAINS.holds(spec)
        || spec.isWhole()
        || spec.is(Option.PRIOR, Choices.Prior.SPARSE)
        || spec.given().stream()
            .anyMatch(option -> option.appliesTo(byEm) && !option.appliesTo(byAdam))) {
      return Method.EM;
    }
    boolean possible =
        spec.given().stream().allMatch(option -> option.appliesTo(byEm))
            && Conflicts.of(byEm, data.encoding()) == null;
    boolean open = !spec.has(Option.EPOCHS) && !spec.has(Option.VALIDATION);
    return possible && (Applies.MARKOV.holds(spec) || (open && EmDefaults.beatsAdam(spec, data)))
        ? Method.EM
        : Method.ADAM;
  }

  /** Fails unless a settled spec can be fitted. An option that would do nothing is a mistake. */
  static void check(Spec spec, Encoding encoding) {
    Target target = encoding.target();
    String conflict = Conflicts.of(spec, encoding);
    if (conflict != null) {
      throw new InputException(conflict);
    }
    if (spec.is(FAMILY, Family.BERNOULLI) && target.classes().size() != 2) {
      throw new InputException(
          "--family bernoulli needs two classes, and %s has %d; use --family categorical"
              .formatted(quote(target.column()), target.classes().size()));
    }
    for (Option<?> option : spec.given()) {
      if (!option.appliesTo(spec)) {
        throw new InputException(option + " applies only to " + option.applies().models());
      }
    }
    if (spec.has(TOP_K) && spec.has(EXPERTS) && spec.get(TOP_K) > spec.mostExperts()) {
      throw new InputException(
          "--top-k %d is more than --experts %d".formatted(spec.get(TOP_K), spec.mostExperts()));
    }
    if (Applies.APPROXIMATE.holds(spec) && spec.getOr(EXPERTS, List.of()).size() > 1) {
      throw new InputException(
          "--method "
              + Choices.name(spec.get(METHOD))
              + " needs one count or tree in --experts; --method vb can choose among several");
    }
    if (spec.is(GATE, Gate.TWO_LEVEL) && spec.getOr(EXPERTS, List.of()).size() != 1) {
      throw new InputException(
          "--gate two-level needs one count in --experts, ideally a square such as 1024");
    }
    if (spec.getOr(NOISE_ESTIMATE, 0.0) > spec.getOr(FRICTION, Sampler.USUAL_FRICTION)) {
      throw new InputException("--noise-estimate cannot be more than --friction");
    }
  }

  /** A fitted model's spec in a few words. */
  static String describe(Spec spec) {
    if (Applies.CHAINS.holds(spec)) {
      int chains = spec.mostExperts();
      return (chains == 1 ? "an HMM" : chains + " HMMs")
          + " of "
          + counted(spec.get(Option.STATES), "state")
          + " for each class";
    }
    int lags = spec.getOr(Option.LAGS, 0);
    String extras =
        (spec.is(FAMILY, Family.LOG_NORMAL) ? ", log-normal" : "")
            + (!spec.has(Option.RANKS)
                ? ""
                : spec.get(Option.RANKS) == 1
                    ? ", on ranks"
                    : ", on ranks in " + spec.get(Option.RANKS) + " bins")
            + (spec.is(METHOD, Method.ADAM) && spec.has(Option.FOLDS)
                ? (spec.getOr(Option.PRIOR_SD, 1.0) < 0.5 && spec.has(HIDDEN) ? ", smooth, " : ", ")
                    + spec.get(Option.FOLDS)
                    + " folds"
                : "");
    return ofRows(spec)
        + extras
        + (spec.isWhole() ? ", S-gate" : lags == 0 ? "" : ", " + counted(lags, "lag"));
  }

  static String counted(int count, String noun) {
    return count + " " + noun + (count == 1 ? "" : "s");
  }

  private static String ofRows(Spec spec) {
    String member =
        spec.is(EXPERT, Expert.MLP)
            ? spec.get(HIDDEN).stream()
                .map(String::valueOf)
                .collect(Collectors.joining(",", "MLP(", ")"))
            : spec.is(EXPERT, Expert.GP)
                ? "GP(" + Choices.name(spec.get(Option.KERNEL)) + ")"
                : Applies.DENSE.holds(spec) ? "linear" : "sparse linear";
    if (spec.is(MODEL, Model.BMA)) {
      return spec.is(METHOD, Method.EXACT)
          ? "linear, exact posterior"
          : member + ", " + spec.get(Option.DRAWS) + " " + spec.get(METHOD) + " draws";
    }
    int experts = spec.mostExperts();
    String drawn =
        spec.has(Option.DRAWS)
            ? ", " + spec.get(Option.DRAWS) + " " + spec.get(METHOD) + " draws"
            : "";
    if (spec.is(METHOD, Method.GIBBS)) {
      return member
          + " experts, dirichlet-process gate, "
          + spec.get(Option.DRAWS)
          + " Gibbs draws";
    }
    if (experts == 1) {
      return "1 " + member + " expert" + drawn;
    }
    String gate =
        spec.has(TOP_K)
            ? "top-" + spec.get(TOP_K) + (spec.is(GATE, Gate.TWO_LEVEL) ? " two-level" : "")
            : Choices.name(spec.get(GATE));
    String blended = spec.is(Option.COMBINE, Choices.Combine.BLEND) ? ", blended" : "";
    return experts
        + " "
        + member
        + " experts, "
        + (spec.hasNestedGates()
            ? (spec.hasMemory() ? "markov tree " : "tree ") + spec.get(EXPERTS).get(0)
            : gate + " gate")
        + blended
        + drawn;
  }

  static boolean isConjugate(Spec spec) {
    return spec.is(FAMILY, Family.GAUSSIAN) && spec.is(EXPERT, Expert.LINEAR);
  }

  private static Family familyOf(Target target) {
    if (target.isNumber()) {
      return Family.GAUSSIAN;
    }
    return target.classes().size() == 2 ? Family.BERNOULLI : Family.CATEGORICAL;
  }
}
