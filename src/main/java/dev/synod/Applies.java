package dev.synod;

import dev.synod.nn.Tree;
import dev.synod.select.Criterion;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * The models that an option means something for.
 *
 * @param models completes "applies only to ..."
 * @param test takes a spec whose structure is settled
 */
record Applies(String models, Predicate<Spec> test) {
  static final Applies ALWAYS = new Applies("any model", spec -> true);
  static final Applies RACE =
      new Applies(
          "--method race, the default with no other model option",
          spec -> spec.is(Option.METHOD, Method.RACE));
  static final Applies CHOSEN = new Applies("a --method other than race", RACE.test.negate());
  static final Applies MIXTURES =
      new Applies("--model moe", spec -> spec.is(Option.MODEL, Choices.Model.MOE));
  static final Applies TOP_K =
      new Applies(
          "--gate topk or two-level",
          spec ->
              spec.is(Option.GATE, Choices.Gate.TOPK)
                  || spec.is(Option.GATE, Choices.Gate.TWO_LEVEL));
  static final Applies MLP =
      new Applies("--expert mlp", spec -> spec.is(Option.EXPERT, Choices.Expert.MLP));
  static final Applies PROCESSES =
      new Applies("--expert gp", spec -> spec.is(Option.EXPERT, Choices.Expert.GP));
  static final Applies CHAINS =
      new Applies("--expert hmm", spec -> spec.is(Option.EXPERT, Choices.Expert.HMM));
  static final Applies WEIGHTED =
      new Applies("linear or MLP experts", PROCESSES.test.or(CHAINS.test).negate());
  static final Applies GATED =
      new Applies(
          "--model moe with an --expert other than hmm", MIXTURES.test.and(CHAINS.test.negate()));
  static final Applies MARKOV =
      new Applies("--gate markov", spec -> spec.is(Option.GATE, Choices.Gate.MARKOV));
  static final Applies NETWORK_GATE =
      new Applies(
          "--gate mlp or recurrent",
          spec ->
              spec.is(Option.GATE, Choices.Gate.MLP)
                  || spec.is(Option.GATE, Choices.Gate.RECURRENT));
  static final Applies ORDERED =
      new Applies("--lags, --sequence, or --gate markov or recurrent", Spec::isOrdered);
  static final Applies GAUSSIAN =
      new Applies("--family gaussian", spec -> spec.is(Option.FAMILY, Choices.Family.GAUSSIAN))
          .and(WEIGHTED);
  static final Applies DENSE =
      new Applies(
          "a --prior other than sparse", spec -> !spec.is(Option.PRIOR, Choices.Prior.SPARSE));
  static final Applies WITH_PRIOR =
      new Applies(
              "a --prior other than none or sparse",
              DENSE.test.and(spec -> !spec.is(Option.PRIOR, Choices.Prior.NONE)))
          .and(WEIGHTED);
  static final Applies EXPONENTIAL =
      new Applies(
          "--schedule exponential", spec -> spec.is(Option.SCHEDULE, Choices.Schedule.EXPONENTIAL));
  static final Applies VALIDATED =
      new Applies(
          "--method adam with validation rows",
          spec -> spec.is(Option.METHOD, Method.ADAM) && !spec.is(Option.VALIDATION, 0.0));
  static final Applies ADAM = to(Method.ADAM);
  static final Applies FINITE =
      MIXTURES.and(
          new Applies(
              "a --gate other than dirichlet-process",
              spec -> !spec.is(Option.GATE, Choices.Gate.DIRICHLET_PROCESS)));
  // Of a method that takes no MLP.
  private static final Applies LINES = new Applies("linear experts", WEIGHTED.test);
  static final Applies SWEPT = to(Method.EM, Method.VB);
  static final Applies SWEPT_LINES = SWEPT.and(LINES);
  static final Applies GROUPED =
      new Applies("--method race, or " + SWEPT_LINES.models, RACE.test.or(SWEPT_LINES.test));
  static final Applies SWEPT_PROCESSES = SWEPT.and(PROCESSES);
  static final Applies CLASSICAL = to(Method.EM).and(LINES).and(DENSE);
  static final Applies MEAN_FIELD = to(Method.VB).and(LINES);
  static final Applies RESTARTED = to(Method.ADAM, Method.EM, Method.VB);
  static final Applies POINTS = to(Method.ADAM, Method.EM).and(WEIGHTED);
  static final Applies HELD_OUT =
      new Applies(
          POINTS.and(DENSE).models + ", or --expert hmm", POINTS.and(DENSE).test.or(CHAINS.test));
  static final Applies SWEPT_MARKOV = to(Method.EM).and(MARKOV);
  static final Applies PRIORS = RESTARTED.and(WEIGHTED);
  static final Applies ITERATIVE =
      new Applies("a --method other than exact", spec -> !spec.is(Option.METHOD, Method.EXACT));
  static final Applies GIBBS = to(Method.GIBBS);
  static final Applies SAMPLERS = to(Method.SGHMC, Method.GIBBS);
  static final Applies SCREENED = to(Method.EM, Method.VB, Method.GIBBS, Method.RACE);
  static final Applies DRAWN =
      new Applies(
          "--method sghmc, vi or gibbs, or vb with linear experts",
          to(Method.SGHMC, Method.VI, Method.GIBBS).test.or(MEAN_FIELD.test));
  static final Applies STUDENT =
      new Applies("--family student-t", spec -> spec.is(Option.FAMILY, Choices.Family.STUDENT_T));
  static final Applies FOLDED =
      new Applies(
          "--criterion cv or --method adam",
          ADAM.test.or(spec -> spec.is(Option.CRITERION, Criterion.CV)));
  static final Applies SOLE_PROCESS =
      SWEPT_PROCESSES.and(
          new Applies("--experts 1", spec -> spec.is(Option.EXPERTS, List.of(Tree.EXPERT))));
  static final Applies SOFTMAX =
      new Applies("--gate softmax", spec -> spec.is(Option.GATE, Choices.Gate.SOFTMAX));
  static final Applies GROWN = SWEPT_LINES.and(SOFTMAX);
  static final Applies GATE_PRIOR =
      to(Method.EM, Method.VB, Method.SGHMC, Method.VI)
          .and(new Applies("--gate softmax or markov", SOFTMAX.test.or(MARKOV.test)))
          .and(
              new Applies(
                  "a --prior other than none or sparse", WITH_PRIOR.test.or(PROCESSES.test)));
  static final Applies SGHMC = to(Method.SGHMC);
  static final Applies OPTIMIZED = to(Method.ADAM, Method.VI);
  static final Applies APPROXIMATE = to(Method.SGHMC, Method.VI);
  static final Applies GRADIENT = to(Method.ADAM, Method.SGHMC, Method.VI);

  boolean holds(Spec settled) {
    return test.test(settled);
  }

  private Applies and(Applies other) {
    return new Applies(
        models + (models.contains(" with ") ? " and " : " with ") + other.models,
        test.and(other.test));
  }

  private static Applies to(Method... methods) {
    List<Method> list = List.of(methods);
    String names = list.stream().map(Choices::name).collect(Collectors.joining(" or "));
    return new Applies("--method " + names, spec -> list.contains(spec.get(Option.METHOD)));
  }
}
