package dev.synod;

import ai.djl.ndarray.NDArray;
import dev.synod.data.Encoding;
import dev.synod.data.InputException;
import dev.synod.data.Split;
import dev.synod.data.Splitter;
import dev.synod.model.Average;
import dev.synod.model.Committee;
import dev.synod.select.Plausibility;
import dev.synod.select.Stacking;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Function;
import java.util.function.IntToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tries several kinds of model, and averages those that predict held-out rows best. On a large
 * table a short heat on a sample first drops most of them, and finds the features that matter.
 */
final class Race {
  private static final int LEAST_ROWS = 30;
  private static final int HEAT_FROM = 1_000; // rows

  private static final int FINALISTS = 4;
  private static final double LEAST_WEIGHT = 0.08;
  private static final double SLIGHT = 0.002; // of a row's log density: not worth an average
  private static final double LUCK =
      6; // in all: what choosing weights and stopping points gains by chance

  private final Job job;
  private final Spec spec;
  private final Entrants entrants;
  private final long seed;
  private final Splitter splitter;
  private final @Nullable Split latest; // null unless the rows run in time order
  private final Map<Spec, Summary.Entrant> record = new LinkedHashMap<>();

  Race(Job job, Spec spec) {
    this.job =
        new Job(
            job.data().withoutGroups(),
            job.rows(),
            job.randomness(),
            job.meter(),
            job.notices(),
            job.checkpoint());
    this.spec = spec;
    entrants = new Entrants(spec, job.data());
    seed = spec.get(Option.SEED);
    splitter = job.data().createSplitter(job.data().count() < LEAST_ROWS ? _ -> {} : job.notices());
    latest = splitter.splitForward(ForwardValidation.LATEST_SHARE).orElse(null);
  }

  Outcome run() {
    TrainingSet data = job.data();
    if (data.matrix().rows() < LEAST_ROWS) {
      return alone(entrants.plain());
    }
    List<Split> folds = FoldedFit.folds(splitter, 5, seed);
    List<Spec> field = entrants.others(data.encoding());
    Round heat = data.matrix().rows() < HEAT_FROM ? null : Heat.of(job, folds.get(0), seed);
    Round last = new Round(job, data, folds, false);
    List<Round.Result> results =
        new ArrayList<>(List.of((heat == null ? last : heat).fit(entrants.plain())));
    job.meter().limit(spec.getOr(Option.BUDGET, Double.POSITIVE_INFINITY));
    Plausibility plain = results.get(0).heldOut().measurePlausibility();
    results.addAll(keepPlausible((heat == null ? last : heat).run(field, true), plain));
    if (heat == null) {
      return decide(results, last);
    }
    job.meter().report(0.2);
    int wide = results.size();
    List<String> used =
        Heat.features(
            heat,
            results.get(ranked(results, stacking(results)::score).get(0)),
            results.get(0),
            seed);
    results.addAll(
        keepPlausible(
            heat.run(
                used.isEmpty() ? List.of() : entrants.others(data.encoding().only(used)), true),
            plain));
    Stacking stacking = stacking(results);
    note(results, stacking, new double[results.size()], heat.name());
    if (ranked(results, stacking::score).get(0) >= wide) {
      results.subList(1, wide).clear(); // the features that they add are no help
    }
    return runFinal(results, heat, last);
  }

  /** If the heat's best fails on all the rows, the others go on without it. */
  private Outcome runFinal(List<Round.Result> results, Round heat, Round last) {
    Map<Spec, Optional<Round.Result>> attempts = new HashMap<>();
    Function<Round.Result, Optional<Round.Result>> finish =
        result ->
            attempts.computeIfAbsent(
                result.entrant(), entrant -> last.run(List.of(entrant), false).stream().findAny());
    // Classes have no mean to check, and their linear model is slow.
    Optional<Plausibility> plain =
        Optional.of(results.get(0))
            .filter(_ -> job.data().encoding().target().isNumber())
            .flatMap(finish)
            .map(result -> result.heldOut().measurePlausibility());
    List<Round.Result> remaining = new ArrayList<>(results);
    while (true) {
      List<Round.Result> finalists = finalists(remaining);
      List<Round.Result> finished = new ArrayList<>();
      for (int i = 0; i < finalists.size(); i++) {
        job.meter().report(0.3 + 0.7 * i / finalists.size());
        finish.apply(finalists.get(i)).ifPresent(finished::add);
      }
      if (finish.apply(finalists.get(0)).isEmpty()) {
        return decide(finalists, heat);
      }
      List<Round.Result> plausible =
          plain.isEmpty() ? finished : keepPlausible(finished, plain.get());
      if (plausible.contains(finished.get(0))) {
        return plausible.stream().allMatch(Race::isLogNormal)
            ? decide(finalists, heat)
            : decide(plausible, last);
      }
      remaining.remove(finalists.get(0));
    }
  }

  private static List<Round.Result> keepPlausible(List<Round.Result> results, Plausibility plain) {
    return results.stream()
        .filter(result -> result.heldOut().measurePlausibility().holdsBeside(plain))
        .toList();
  }

  /** The best, and those that add most to it. */
  private List<Round.Result> finalists(List<Round.Result> results) {
    Stacking stacking = stacking(results);

    double[] weights = stacking.weights(LEAST_WEIGHT / 2, FINALISTS);
    int best = ranked(results, stacking::score).get(0);
    Stream<Integer> good =
        Stream.concat(
                Stream.of(best),
                ranked(results, i -> weights[i]).stream().filter(i -> weights[i] > 0))
            .distinct()
            .limit(FINALISTS);
    boolean plainContends = latest != null || stacking.score(0) > stacking.score(best) - 0.05;
    Stream<Integer> unbounded =
        ranked(results, stacking::score).stream()
            .filter(i -> !isLogNormal(results.get(i)))
            .limit(1);
    return Stream.of(good, unbounded, Stream.of(0).filter(_ -> plainContends))
        .flatMap(Function.identity())
        .distinct()
        .map(results::get)
        .toList();
  }

  private Outcome decide(List<Round.Result> folded, Round round) {
    List<Round.Result> results =
        latest == null ? folded : new ForwardValidation(job, latest, seed).extend(folded);
    Stacking stacking = stacking(results);
    double[] weights = stacking.weights(LEAST_WEIGHT, FINALISTS);
    keepSupport(results, stacking, weights);
    double bar = stacking.score(weights) - SLIGHT - LUCK / stacking.rows();
    // A model that can be read is worth a slight loss.
    OptionalInt sole =
        IntStream.range(0, results.size())
            .filter(i -> isReadable(results.get(i)) && stacking.score(i) >= bar)
            .findFirst();
    sole.ifPresent(winner -> Arrays.setAll(weights, i -> i == winner ? 1 : 0));
    note(results, stacking, weights, round.name());
    if (job.meter().isLate()) {
      job.notices()
          .accept("--budget ran out, so the race settled for the models that had finished");
    }
    Outcome outcome;
    if (sole.isPresent() && !job.meter().isLate()) {
      job.meter().limit(Double.POSITIVE_INFINITY);
      outcome = alone(results.get(sole.getAsInt()).entrant());
    } else {
      List<Integer> chosen =
          ranked(results, i -> weights[i]).stream().filter(i -> weights[i] > 0).toList();
      outcome =
          average(
              chosen.stream().map(i -> round.finish(results.get(i))).toList(),
              chosen.stream().map(i -> weights[i]).toList());
      for (Committee.Seat seat : ((Committee) outcome.findings().predictor()).seats()) {
        if (seat.model() instanceof Average average) {
          average.widen(FoldedFit.narrowing(stacking.disagreement(weights)));
        }
      }
    }
    noteUnread(outcome.job().data().encoding());
    outcome.findings().evidence().race = List.copyOf(record.values());
    outcome.findings().evidence().validationNll = -stacking.logDensity(weights) - job.logJacobian();
    return outcome;
  }

  private void noteUnread(Encoding chosen) {
    List<String> unread =
        job.data().encoding().columns().stream()
            .filter(column -> !chosen.columns().contains(column))
            .toList();
    if (!unread.isEmpty()) {
      job.notices()
          .accept(
              "the model leaves out %s that did not help on held-out rows: %s%s; to try a shorter list, pass --features"
                  .formatted(
                      Structure.counted(unread.size(), "column"),
                      unread.stream()
                          .limit(8)
                          .map(InputException::quote)
                          .collect(Collectors.joining(", ")),
                      unread.size() > 8 ? ", ..." : ""));
    }
  }

  /** A new target may be 0 though none has been, so a log-normal model never stands alone. */
  private static void keepSupport(List<Round.Result> results, Stacking stacking, double[] weights) {
    List<Integer> others =
        ranked(results, stacking::score).stream()
            .filter(i -> !isLogNormal(results.get(i)))
            .toList();
    if (others.stream().allMatch(i -> weights[i] == 0)) {
      Arrays.setAll(
          weights, i -> i == others.get(0) ? LEAST_WEIGHT : (1 - LEAST_WEIGHT) * weights[i]);
    }
  }

  /** As if it had been asked for. */
  private Outcome alone(Spec entrant) {
    TrainingSet given = job.data();
    Spec settled = Structure.settle(entrant, given);
    TrainingSet data =
        new Screening(settled, job.rows().manager(), job.notices())
            .apply(Round.encoded(given, entrant));
    Spec complete = Defaults.fill(settled, data);
    Job own = job.on(data, complete);
    return new Outcome(own, Fitting.run(own, complete));
  }

  private Outcome average(List<Round.Result> results, List<Double> weights) {
    Encoding whole = Encoding.union(results.stream().map(Round.Result::encoding).toList());
    Findings.Evidence evidence = new Findings.Evidence();
    evidence.members =
        IntStream.range(0, results.size())
            .mapToObj(i -> {
              Round.Result one = results.get(i);
              return new Member(
                  one.spec(),
                  one.drawn(),
                  weights.get(i),
                  whole.locate(one.encoding(), one.encoding().expertInputs()),
                  whole.locate(one.encoding(), one.encoding().gateInputs()));
            })
            .toList();
    Map<String, NDArray> arrays = new HashMap<>();
    IntStream.range(0, results.size())
        .forEach(i ->
            results
                .get(i)
                .arrays()
                .forEach((name, array) -> arrays.put(Committee.prefix(i) + name, array)));
    Committee committee =
        Member.committee(
            evidence.members,
            whole,
            (name, shape, type) -> Objects.requireNonNull(arrays.get(name)),
            job.rows().manager());
    evidence.history = results.get(0).history();
    return new Outcome(
        job.on(job.data().encodedAs(whole), spec), new Findings(spec, committee, null, evidence));
  }

  private void note(List<Round.Result> results, Stacking stacking, double[] weights, String round) {
    for (int i = 0; i < results.size(); i++) {
      Round.Result result = results.get(i);

      record.put(
          result.entrant(),
          new Summary.Entrant(
              Structure.describe(result.spec()),
              result.encoding().features().size(),
              round,
              -stacking.logDensity(stacking.only(i)) - job.logJacobian(),
              weights[i],
              result.entrant().toString()));
    }
  }

  private static boolean isLogNormal(Round.Result result) {
    return result.spec().is(Option.FAMILY, Choices.Family.LOG_NORMAL);
  }

  private static boolean isReadable(Round.Result result) {
    return result.spec().is(Option.EXPERT, Choices.Expert.LINEAR)
        && !result.spec().has(Option.FOLDS);
  }

  private static Stacking stacking(List<Round.Result> results) {
    return new Stacking(results.stream().map(Round.Result::heldOut).toList());
  }

  /** Their positions, greatest first. */
  private static List<Integer> ranked(List<Round.Result> results, IntToDoubleFunction value) {
    double[] values = IntStream.range(0, results.size()).mapToDouble(value).toArray();
    return IntStream.range(0, values.length)
        .boxed()
        .sorted(Comparator.comparingDouble(i -> -values[i]))
        .toList();
  }
}
