package dev.synod;

import dev.synod.Choices.Expert;
import dev.synod.Choices.Gate;
import dev.synod.data.InputException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The models that a comparison fits. */
final class Lineup {
  private static final List<Option<?>> NARROWING =
      List.of(Option.MODEL, Option.METHOD, Option.GATE, Option.EXPERT);

  // They say what the rows mean, so a model that cannot take them is left out.
  private static final List<Option<?>> SHARED = List.of(Option.WEIGHTS, Option.GROUP);

  private Lineup() {}

  /** Settled specs by name, in the order of the results. */
  static Map<String, Spec> of(Spec given, TrainingSet data) {
    Map<String, Spec> lineup = new LinkedHashMap<>(narrowed(given, data));
    // One mixture is chosen over another on validation rows, so they must all have the same ones.
    double share =
        lineup.values().stream()
            .map(spec -> Defaults.fill(spec, data))
            .mapToDouble(spec -> spec.getOr(Option.VALIDATION, 0.0))
            .max()
            .orElseThrow();
    lineup.replaceAll((name, spec) ->
        Option.VALIDATION.appliesTo(spec) ? spec.set(Option.VALIDATION, share) : spec);
    return lineup;
  }

  private static Map<String, Spec> narrowed(Spec given, TrainingSet data) {
    Spec asked = Structure.settle(given, data);
    if (given.is(Option.METHOD, Method.RACE) || given.has(Option.BUDGET)) {
      Structure.check(asked, data.encoding());
      return Map.of("race", asked);
    }
    Map<String, Spec> lineup = new LinkedHashMap<>();
    List<Option<?>> unused = new ArrayList<>(given.given());
    standard(given)
        .forEach((name, kind) -> {
          Spec spec = Structure.settle(overlay(kind, given), data);
          boolean possible =
              Conflicts.of(spec, data.encoding()) == null
                  && SHARED.stream().filter(given::has).allMatch(o -> o.appliesTo(kind));
          boolean wanted =
              !spec.is(Option.METHOD, Method.EM)
                  || !EmDefaults.isSlow(data)
                  || Structure.settle(given.orDefault(Option.MODEL, Choices.Model.MOE), data)
                      .is(Option.METHOD, Method.EM);
          if (possible && wanted && NARROWING.stream().allMatch(o -> agree(kind, given, o))) {
            for (Option<?> option : spec.given()) {
              spec = option.appliesTo(spec) ? spec : spec.without(option);
            }
            Structure.check(spec, data.encoding());
            unused.removeAll(spec.given());
            lineup.put(name, spec);
          }
        });
    // A Bayesian or Gaussian-process mixture is in no standard row.
    if (lineup.isEmpty()
        || Applies.PROCESSES.holds(asked)
        || (asked.is(Option.MODEL, Choices.Model.MOE) && Applies.APPROXIMATE.holds(asked))) {
      Structure.check(asked, data.encoding()); // says what is wrong with it
      return Map.of(Choices.name(asked.get(Option.MODEL)) + "-custom", asked);
    }
    if (!unused.isEmpty()) {
      throw new InputException(
          unused.get(0) + " applies only to " + unused.get(0).applies().models());
    }
    return Collections.unmodifiableMap(lineup);
  }

  private static Map<String, Spec> standard(Spec given) {
    Map<String, Spec> kinds = new LinkedHashMap<>();
    Spec em = Spec.mixture().method(Method.EM);
    if (given.isWhole()) {
      kinds.put("moe-hmm", em.set(Option.EXPERT, Expert.HMM));
      kinds.put("moe-s-gate", em.set(Option.EXPERT, Expert.LINEAR).set(Option.GATE, Gate.SOFTMAX));
      return kinds;
    }
    if (given.isSeries()) {
      kinds.put("moe-markov", em.set(Option.EXPERT, Expert.LINEAR).set(Option.GATE, Gate.MARKOV));
    }
    if (given.hasMemory()) {
      return kinds;
    }
    kinds.put("moe-em", em.set(Option.EXPERT, Expert.LINEAR));
    kinds.put("moe-softmax", mixture(Gate.SOFTMAX, Expert.LINEAR));
    kinds.put("moe-topk", mixture(Gate.TOPK, Expert.LINEAR));
    kinds.put("moe-topk-mlp", mixture(Gate.TOPK, Expert.MLP));
    kinds.put("bma-exact", average(Method.EXACT, Expert.LINEAR));
    kinds.put("bma-sghmc", average(Method.SGHMC, Expert.LINEAR));
    kinds.put("bma-vi", average(Method.VI, Expert.LINEAR));
    kinds.put("bma-sghmc-mlp", average(Method.SGHMC, Expert.MLP));
    kinds.put("bma-vi-mlp", average(Method.VI, Expert.MLP));
    return kinds;
  }

  private static Spec mixture(Gate gate, Expert expert) {
    return Spec.mixture().method(Method.ADAM).set(Option.GATE, gate).set(Option.EXPERT, expert);
  }

  private static Spec average(Method method, Expert expert) {
    return Spec.bayesianAverage().method(method).set(Option.EXPERT, expert);
  }

  private static boolean agree(Spec kind, Spec given, Option<?> option) {
    return !kind.has(option) || !given.has(option) || kind.get(option).equals(given.get(option));
  }

  private static Spec overlay(Spec kind, Spec given) {
    Spec spec = given;
    for (Option<?> option : kind.given()) {
      spec = copy(option, kind, spec);
    }
    return spec;
  }

  private static <T> Spec copy(Option<T> option, Spec from, Spec to) {
    return to.set(option, from.get(option));
  }
}
