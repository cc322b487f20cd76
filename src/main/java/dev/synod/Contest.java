package dev.synod;

import dev.synod.data.Columns;
import dev.synod.data.Encoding;
import dev.synod.data.Groups;
import dev.synod.data.InputException;
import dev.synod.data.RowWeights;
import dev.synod.data.Split;
import dev.synod.data.Splitter;
import dev.synod.data.Table;
import dev.synod.data.Target;
import dev.synod.data.Totals;
import dev.synod.infer.DivergedException;
import dev.synod.infer.Meter;
import dev.synod.tensor.Cores;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Fits a {@link Lineup} to the same rows, and scores it on the same test rows. */
final class Contest {
  private static final double TEST_SHARE = 0.2;

  private final Synod synod;
  private final TrainingSet data;
  private final Table testTable;
  private final int testRows;
  private final Map<String, Spec> lineup;
  private final Map<String, Double> done = new HashMap<>();

  private record Result(Comparison.Entry entry, Summary summary) {}

  private Contest(
      Synod synod, TrainingSet data, Table testTable, int testRows, Map<String, Spec> lineup) {
    this.testRows = testRows;
    this.synod = synod;
    this.data = data;
    this.testTable = testTable;

    this.lineup = lineup;
  }

  /** Reads both tables, so that a fault in either shows before anything is fitted. */
  static Contest of(Synod synod, Table train, Table given, String target, Spec spec) {
    Consumer<String> notices = synod.listener()::notice;
    TrainingSet data = TrainingSet.of(train, target, spec, notices);
    Table test = new Totals(notices).removeFrom(given.readAs(data.findNotations(spec)));
    int scored = Query.toScore(spec, data.encoding(), test, notices).table().rows();
    Map<String, Spec> lineup = Lineup.of(spec, data);
    Synod selected = synod.selectDevice(() -> Workload.estimateFits(lineup.values(), data));
    return new Contest(selected, data, test, scored, lineup);
  }

  static Contest of(Synod synod, Table given, String column, Spec spec) {
    Consumer<String> notices = synod.listener()::notice;
    Table table = new Totals(notices).removeFrom(given);
    Columns columns = TrainingSet.columns(TrainingSet.targets(table, column), spec);
    long seed = ~spec.getOr(Option.SEED, Structure.DEFAULT_SEED); // apart from the validation split
    List<Table> parts;
    if (spec.isOrdered()) {
      parts = new Ordering(spec, notice -> {}).divide(table, columns, TEST_SHARE, seed);
    } else {
      Table rows = Target.rowsWith(table, columns.targets(), notices);
      Encoding draft = columns.learn(rows, RowWeights.EQUAL, notice -> {});
      Groups groups =
          spec.has(Option.GROUP) ? Groups.read(rows, spec.get(Option.GROUP), "group") : null;
      Split split =
          Splitter.of(rows, draft, draft.encode(rows, _ -> {}), groups, notices)
              .splitForTest(TEST_SHARE, seed);
      parts = List.of(rows.select(split.kept()), rows.select(split.held()));
    }
    if (parts.get(1).rows() == 0) {
      throw new InputException(table.source() + " has too few rows to hold some out; pass --test");
    }
    return of(synod, parts.get(0), parts.get(1), column, spec);
  }

  Comparison run() {
    long began = System.nanoTime();
    List<Result> results = fitAll();
    if (results.isEmpty()) {
      throw Job.divergence();
    }
    List<Comparison.Entry> entries = new ArrayList<>(results.stream().map(Result::entry).toList());
    List<Result> mixtures =
        results.stream().filter(r -> r.entry.spec().is(Option.MODEL, Choices.Model.MOE)).toList();
    if (!mixtures.isEmpty()) {
      entries.add(0, best(mixtures));
    }
    double seconds = (System.nanoTime() - began) / 1e9;
    return new Comparison(data.matrix().rows(), testRows, synod.device(), seconds, entries);
  }

  /** In the lineup's order, without the models that diverged. */
  private List<Result> fitAll() {
    int workers = synod.resolvedDevice().isGpu() ? 1 : Math.min(synod.threads(), lineup.size());
    Synod each = synod.withThreads(synod.threads() / workers);
    List<String> names = List.copyOf(lineup.keySet());
    // The slow ones first, so that the cores finish together.
    List<Supplier<Optional<Result>>> fits =
        lineup.entrySet().stream()
            .sorted(
                Comparator.comparing(e -> e.getValue().is(Option.EXPERT, Choices.Expert.LINEAR)))
            .<Supplier<Optional<Result>>>map(e -> () -> fit(each, e.getKey(), e.getValue()))
            .toList();
    return synod.compute(() -> Cores.sideBySide(fits, workers)).stream()
        .flatMap(Optional::stream)
        .sorted(Comparator.comparingInt(result -> names.indexOf(result.entry.name())))
        .toList();
  }

  private Optional<Result> fit(Synod each, String name, Spec spec) {
    try (FittedModel model =
        Fitting.fit(
            each,
            data,
            spec,
            text -> notice(name, text),
            new Meter(share -> progress(name, share)),
            null)) {
      Query test = Query.toScore(model.spec(), model.encoding(), testTable, said -> {});
      long began = System.nanoTime();
      Evaluation evaluation = model.evaluate(test);
      double scoring = (System.nanoTime() - began) / 1e9;
      Summary summary = model.summary();
      Comparison.Entry entry =
          new Comparison.Entry(
              name,
              model.structure(),
              model.spec(),
              evaluation,
              summary.seconds(),
              summary.rowsTrained() / summary.seconds(),
              testRows / scoring,
              summary.validationNll(),
              model.notices(),
              synod.isInspecting() ? model.inspect(testTable) : null);
      return Optional.of(new Result(entry, summary));
    } catch (DivergedException e) {
      notice(name, "left out: " + e.getMessage());
      return Optional.empty();
    } finally {
      progress(name, 1);
    }
  }

  /** The test rows play no part in this choice. */
  private static Comparison.Entry best(List<Result> mixtures) {
    Comparison.Entry best =
        Collections.min(
                mixtures,
                Comparator.comparingDouble(
                    r -> Objects.requireNonNullElse(r.summary.validationNll(), r.summary.bic())))
            .entry;
    double seconds = mixtures.stream().mapToDouble(r -> r.summary.seconds()).sum();
    double rows = mixtures.stream().mapToDouble(r -> (double) r.summary.rowsTrained()).sum();
    return new Comparison.Entry(
        "moe",
        best.structure(),
        best.spec(),
        best.test(),
        seconds,
        rows / seconds,
        best.predictRowsPerSecond(),
        best.validationNll(),
        best.notices(),
        best.inspection());
  }

  private synchronized void notice(String name, String message) {
    synod.listener().notice(name + ": " + message);
  }

  private synchronized void progress(String name, double share) {
    done.put(name, share);
    double total = done.values().stream().mapToDouble(Double::doubleValue).sum();
    synod.listener().progress("compare", total / lineup.size());
  }
}
