package dev.synod;

import static dev.synod.Option.EXPERT;
import static dev.synod.Option.FAMILY;
import static dev.synod.Option.GATE;
import static dev.synod.Option.METHOD;
import static dev.synod.Option.MODEL;
import static dev.synod.Option.PRIOR;

import dev.synod.Choices.Expert;
import dev.synod.Choices.Family;
import dev.synod.Choices.Gate;
import dev.synod.Choices.Model;
import dev.synod.Choices.Prior;
import dev.synod.data.Encoding;
import dev.synod.nn.MarkovGate;
import dev.synod.select.Criterion;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The parts of a settled spec that do not go together, each with the nearest thing that does. */
record Conflicts(Spec spec, Encoding encoding) {
  private static final int MOST_SEQUENCE_TERMS = 200;

  /** Null if there is none. */
  static @Nullable String of(Spec spec, Encoding encoding) {
    if (spec.is(METHOD, Method.RACE) || spec.has(Option.BUDGET)) {
      return spec.is(METHOD, Method.RACE)
          ? ofRace(spec, encoding)
          : "--budget applies only to " + Applies.RACE.models();
    }
    Conflicts conflicts = new Conflicts(spec, encoding);
    return Stream.<Supplier<@Nullable String>>of(
            conflicts::ofSequences,
            conflicts::ofGates,
            conflicts::ofModel,
            conflicts::ofProcesses,
            conflicts::ofMeanField,
            conflicts::ofMethod,
            conflicts::ofRest)
        .map(Supplier::get)
        .filter(Objects::nonNull)
        .findFirst()
        .orElse(null);
  }

  /** A race chooses its own models, of one target. */
  static @Nullable String ofRace(Spec spec, Encoding encoding) {
    for (Option<?> option : spec.given()) {
      if (!Entrants.OF_DATA.contains(option) && !List.of(METHOD, Option.BUDGET).contains(option)) {
        return "--budget and --method race leave the model open, so they do not go with " + option;
      }
    }
    boolean usual =
        Stream.of(Family.POISSON, Family.STUDENT_T, Family.LOG_NORMAL)
            .noneMatch(family -> spec.is(FAMILY, family));
    return usual && encoding.targets().size() == 1
        ? null
        : "--budget and --method race need one target, and --family gaussian, bernoulli or categorical";
  }

  private @Nullable String ofSequences() {
    boolean chains = Applies.CHAINS.holds(spec);
    if (!spec.isWhole()) {
      return chains
          ? "--expert hmm classifies whole sequences, so it needs --sequence, and takes no --lags or --gate; for regimes within a series use --gate markov"
          : null;
    }
    boolean pooled =
        spec.is(EXPERT, Expert.LINEAR) && Applies.DENSE.holds(spec) && spec.is(GATE, Gate.SOFTMAX);
    if (!spec.is(MODEL, Model.MOE) || !spec.is(METHOD, Method.EM) || !(chains || pooled)) {
      return "whole sequences are classified by --method em, with --expert hmm or with --expert linear under --gate softmax; to predict each row, pass --lags";
    }
    for (Option<?> option : List.of(Option.WEIGHTS, Option.GROUP, Option.OUTLIERS, Option.GROW)) {
      if (spec.has(option)) {
        return option + " does not apply to whole sequences";
      }
    }
    int terms = encoding.expertInputs().size() - 1;
    if (terms == 0 || terms > MOST_SEQUENCE_TERMS) {
      return "whole sequences need from 1 to "
          + MOST_SEQUENCE_TERMS
          + " terms, not "
          + terms
          + "; choose some with --features";
    }
    if (chains && (spec.hasNestedGates() || spec.getOr(Option.EXPERTS, List.of()).size() > 1)) {
      return "with --expert hmm, --experts is one count: the models for each class";
    }
    return chains && spec.mostExperts() * spec.getOr(Option.STATES, 1) > MarkovGate.MOST_EXPERTS
        ? "--experts times --states must be at most " + MarkovGate.MOST_EXPERTS
        : null;
  }

  private @Nullable String ofGates() {
    if (!spec.is(MODEL, Model.MOE) || !(spec.hasMemory() || Applies.NETWORK_GATE.holds(spec))) {
      return null;
    }
    String gate = "--gate " + Choices.name(spec.get(GATE));
    if (spec.is(EXPERT, Expert.GP)) {
      return gate + " needs linear or MLP experts; --expert gp takes --lags under --gate softmax";
    }
    if (spec.is(GATE, Gate.MLP)) {
      return !Applies.GRADIENT.holds(spec)
          ? gate + " is trained by gradient: use --method adam, sghmc or vi"
          : encoding.gateInputs().size() == 1 ? gate + " needs a feature or --lags" : null;
    }
    for (Option<?> option : List.of(Option.WEIGHTS, Option.GROUP)) {
      if (spec.has(option)) {
        return option + " does not apply to " + gate + "; to keep sequences apart use --sequence";
      }
    }
    boolean markov = Applies.MARKOV.holds(spec);
    if (!spec.is(METHOD, Method.ADAM)
        && !(markov && spec.is(METHOD, Method.EM) && Applies.DENSE.holds(spec))) {
      return gate
          + " needs --method "
          + (markov ? "em or adam, and a --prior other than sparse" : "adam");
    }
    if (spec.is(Option.COMBINE, Choices.Combine.BLEND)) {
      return gate + " needs --combine mix";
    }
    return markov && spec.mostExperts() > MarkovGate.MOST_EXPERTS
        ? gate + " takes at most " + MarkovGate.MOST_EXPERTS + " experts"
        : null;
  }

  private @Nullable String ofModel() {
    if (spec.is(MODEL, Model.MOE)) {
      return spec.is(METHOD, Method.EXACT)
          ? method() + " fits --model bma; for a Bayesian mixture use --method vb, sghmc or vi"
          : null;
    }
    if (spec.is(EXPERT, Expert.GP)) {
      return "--expert gp fits --model moe, by --method em, vb or gibbs; --experts 1 gives a plain Gaussian process";
    }
    if (spec.is(METHOD, Method.EXACT)) {
      return Structure.isConjugate(spec)
          ? null
          : "--method exact needs a linear model and --family gaussian; use --method sghmc or vi";
    }
    return Applies.APPROXIMATE.holds(spec)
        ? null
        : method() + " fits --model moe; for an average use --method sghmc or vi";
  }

  private @Nullable String ofProcesses() {
    boolean gibbs = spec.is(METHOD, Method.GIBBS);
    if (gibbs != spec.is(GATE, Gate.DIRICHLET_PROCESS)) {
      return "--gate dirichlet-process and --method gibbs go only with each other";
    }
    if (!spec.is(EXPERT, Expert.GP)) {
      return gibbs
          ? "--method gibbs needs --expert gp; to average over the number of linear experts, use --method vb"
          : null;
    }
    if (gibbs && spec.has(Option.EXPERTS)) {
      return "--method gibbs infers the number of experts, so it takes no --experts";
    }
    if (!gibbs && !Applies.SWEPT.holds(spec)) {
      return "--expert gp needs --method em, vb or gibbs";
    }
    if (!spec.is(FAMILY, Family.GAUSSIAN) || encoding.targets().size() > 1) {
      return "--expert gp needs one numeric target and --family gaussian; for others use --expert mlp";
    }
    return encoding.expertInputs().size() == 1 ? "--expert gp needs a feature" : null;
  }

  private @Nullable String ofMeanField() {
    boolean sparse = spec.is(PRIOR, Prior.SPARSE);
    if (sparse && !Applies.SWEPT_LINES.holds(spec)) {
      return "--prior sparse needs linear experts and --method em or vb";
    }
    if (!sparse && !Applies.MEAN_FIELD.holds(spec)) {
      return null;
    }
    String asked = sparse ? "--prior sparse" : method();
    if (!spec.is(GATE, Gate.SOFTMAX) || spec.is(EXPERT, Expert.MLP)) {
      return asked
          + " needs linear experts under --gate softmax; for others use --method sghmc or vi";
    }
    if (spec.is(FAMILY, Family.STUDENT_T) || encoding.targets().size() > 1) {
      return asked
          + " needs one target and a --family other than student-t; for those use --method sghmc or vi";
    }
    if (spec.is(Option.DRAWS, 2)) {
      return "--method vb needs at least 3 --draws: its mean, and a mirrored pair";
    }
    return spec.is(PRIOR, Prior.NONE) || spec.is(PRIOR, Prior.CAUCHY)
        ? "--method vb needs --prior normal or sparse; for others use --method em"
        : null;
  }

  private @Nullable String ofMethod() {
    if ((Applies.SWEPT.holds(spec) || spec.is(METHOD, Method.SGHMC)) && Applies.TOP_K.holds(spec)) {
      return (spec.is(EXPERT, Expert.GP) ? "--expert gp" : method())
          + " needs a smooth gate; use --gate softmax or localized"
          + (spec.is(EXPERT, Expert.GP)
              ? ""
              : ", or --method " + (spec.is(METHOD, Method.SGHMC) ? "vi" : "adam"));
    }
    if (spec.is(METHOD, Method.EM) && spec.is(EXPERT, Expert.MLP)) {
      return "--method em needs linear experts or --expert gp; use --poly for curves, or --method adam";
    }
    if (spec.is(PRIOR, Prior.CAUCHY)
        && !(spec.is(METHOD, Method.EM) && encoding.target().isNumber())) {
      return "--prior cauchy needs --method em and a numeric target";
    }
    return null;
  }

  private @Nullable String ofRest() {
    if (spec.is(FAMILY, Family.LOG_NORMAL)
        && (encoding.target().ofLogs() == null || !Applies.GRADIENT.holds(spec))) {
      return "--family log-normal needs a target that is always above 0, and --method adam, sghmc or vi";
    }
    if (spec.has(Option.RANKS) && spec.has(Option.POLY)) {
      return "--ranks and --poly are two ways to bend a feature; choose one";
    }
    if (spec.has(Option.FOLDS)
        && spec.is(METHOD, Method.ADAM)
        && (spec.isOrdered()
            || spec.getOr(Option.EXPERTS, List.of()).size() > 1
            || spec.has(Option.RESTARTS)
            || spec.has(Option.VALIDATION))) {
      return "--folds under --method adam needs rows in no order and one count of --experts, and takes no --restarts or --validation";
    }
    if (spec.hasNestedGates()
        && spec.is(MODEL, Model.MOE)
        && !spec.is(GATE, Gate.SOFTMAX)
        && !Applies.MARKOV.holds(spec)) {
      return "a tree in --experts needs --gate softmax or markov";
    }
    if (spec.hasRegions() && encoding.gateInputs().size() == 1) {
      return "--gate "
          + Choices.name(spec.get(GATE))
          + " needs a feature; for fixed shares use --gate softmax";
    }
    if (spec.has(Option.GROW) && spec.is(Option.CRITERION, Criterion.CV)) {
      return "--grow needs --criterion bic, aic or icl";
    }
    if (spec.has(Option.GROUP) && spec.isSeries() && spec.is(Option.CRITERION, Criterion.CV)) {
      return "folds of --group would not respect time; use --criterion bic, aic or icl";
    }
    if (spec.has(Option.GROUP) && spec.getOr(Option.VALIDATION, 0.0) > 0) {
      return "--validation would part a group's rows; use --criterion cv";
    }
    boolean joint =
        spec.is(MODEL, Model.MOE) && spec.is(FAMILY, Family.GAUSSIAN) && !spec.has(Option.NOISE_SD);
    return encoding.targets().size() > 1 && !joint
        ? "several targets need --model moe and --family gaussian, with no --noise-sd"
        : null;
  }

  private String method() {
    return "--method " + Choices.name(spec.get(METHOD));
  }
}
