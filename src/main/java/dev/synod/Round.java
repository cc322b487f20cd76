package dev.synod;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import dev.synod.data.Encoding;
import dev.synod.data.Split;
import dev.synod.infer.DivergedException;
import dev.synod.infer.Meter;
import dev.synod.inspect.History;
import dev.synod.model.Predictor;
import dev.synod.nn.Tree;
import dev.synod.select.HeldOut;
import dev.synod.tensor.Cores;
import dev.synod.tensor.DeviceException;
import dev.synod.tensor.Randomness;
import dev.synod.tensor.Scope;
import dev.synod.tensor.Torch;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * One round of a race: models that are fitted to the same folds of the same rows.
 *
 * @param job whose arrays outlive the round
 * @param isHeat whether entrants train briefly, and on one replica
 */
record Round(Job job, TrainingSet data, List<Split> folds, boolean isHeat) {
  String name() {
    return isHeat ? "heat" : "final";
  }

  /**
   * What came of one entrant.
   *
   * @param spec as it was fitted
   * @param whole whether these arrays have seen every fold, or else only the first one's rows
   */
  record Result(
      Spec entrant,
      Spec spec,
      Encoding encoding,
      List<Tree> drawn,
      Map<String, NDArray> arrays,
      HeldOut heldOut,
      History history,
      boolean whole) {
    Result withHeldOut(HeldOut other) {
      return new Result(entrant, spec, encoding, drawn, arrays, other, history, whole);
    }

    Predictor predictor() {
      return new Architecture(spec, encoding)
          .predictor((name, shape, type) -> Objects.requireNonNull(arrays.get(name)), drawn);
    }
  }

  /** In the entrants' order, without any that diverged, had no room or ran out of time. */
  List<Result> run(List<Spec> entrants, boolean sideBySide) {
    int workers =
        !sideBySide || job.rows().manager().getDevice().isGpu()
            ? 1
            : Math.max(1, Math.min(Torch.threads(), entrants.size()));
    return Cores.sideBySide(
            entrants.stream()
                .<Supplier<Optional<Result>>>map(entrant -> () -> attempt(entrant))
                .toList(),
            workers)
        .stream()
        .flatMap(Optional::stream)
        .toList();
  }

  private Optional<Result> attempt(Spec entrant) {
    try {
      return Optional.of(fit(entrant));
    } catch (DivergedException | DeviceException | Meter.OutOfTime e) {
      return Optional.empty();
    }
  }

  Result fit(Spec entrant) {
    job.meter().checkTime();

    NDManager manager =
        job.rows().manager().newSubManager(); // every new array takes its manager's lock
    return Scope.call(() -> {
      TrainingSet own = encoded(data, entrant);
      if (entrant.has(Option.FOLDS)) {
        Spec spec =
            complete(
                isHeat ? Entrants.shortened(entrant, folds.get(0).kept().length) : entrant, own);
        Findings found =
            new FoldedFit(
                    on(own, spec, manager, 0), spec, folds, isHeat ? 1 : spec.get(Option.FOLDS))
                .run();
        return kept(entrant, own, found, Objects.requireNonNull(found.evidence().heldOut), true);
      }
      HeldOut heldOut = HeldOut.of(data.matrix().rows());
      Findings first = null;
      for (int i = 0; i < folds.size(); i++) {
        TrainingSet training = own.select(folds.get(i).kept());
        Spec spec =
            first == null
                ? complete(entrant, training)
                    .orDefaultIfApplies(Option.STANDARD_ERRORS, Choices.Errors.NONE)
                : first.spec();
        Findings found = Fitting.run(on(training, spec, manager, i), spec);
        first = first == null ? found : first;
        int[] held = folds.get(i).held();
        heldOut.put(
            held,
            HeldOut.of(
                found.predictor(), own.select(held).matrix().upload(manager, DataType.FLOAT64)),
            0);
      }
      return kept(entrant, own, Objects.requireNonNull(first), heldOut, false);
    });
  }

  /** An entrant that was scored by folds, on every row. */
  Result finish(Result scored) {
    if (scored.whole) {
      return scored;
    }
    TrainingSet own = encoded(data, scored.entrant);
    Spec spec =
        complete(scored.entrant, own)
            .orDefaultIfApplies(Option.STANDARD_ERRORS, Choices.Errors.NONE);
    try {
      return kept(
          scored.entrant,
          own,
          Fitting.run(on(own, spec, job.rows().manager(), folds.size()), spec),
          scored.heldOut,
          true);
    } catch (Meter.OutOfTime | DivergedException e) {
      return scored;
    }
  }

  private static Spec complete(Spec entrant, TrainingSet data) {
    return Defaults.fill(Structure.settle(entrant, data), data);
  }

  static TrainingSet encoded(TrainingSet data, Spec entrant) {
    Encoding encoding =
        entrant.has(Option.FEATURES)
            ? data.encoding()
                .only(entrant.get(Option.FEATURES).stream().map(data.table()::resolve).toList())
            : data.encoding();
    return data.encodedAs(
        entrant.has(Option.RANKS)
            ? encoding.ranked(data.table(), entrant.get(Option.RANKS))
            : encoding);
  }

  private Job on(TrainingSet rows, Spec spec, NDManager manager, int fold) {
    String stage = name() + "-" + Integer.toHexString(spec.toString().hashCode()) + "-" + fold;
    return new Job(
        rows,
        rows.upload(spec, manager, new Architecture(spec, rows.encoding()).type()),
        new Randomness(spec.get(Option.SEED)),
        job.meter().part(),
        notice -> {},
        job.checkpoint().stage(stage));
  }

  private static Result kept(
      Spec entrant, TrainingSet own, Findings found, HeldOut heldOut, boolean whole) {
    Map<String, NDArray> arrays = found.predictor().arrays();
    arrays.replaceAll((name, array) -> Scope.escape(array.duplicate()));
    return new Result(
        entrant,
        found.spec(),
        own.encoding(),
        found.evidence().drawn,
        arrays,
        heldOut,
        found.evidence().history,
        whole);
  }
}
