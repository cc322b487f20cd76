package dev.synod;

import dev.synod.infer.Epochs;
import dev.synod.nn.Tree;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;

/**
 * What {@link Defaults} are for sequences and for gates with a network or a memory. They come
 * before the others.
 */
final class SeriesDefaults {
  /** The neighbouring rows that a batch keeps together, for a gate with a memory. */
  static final int STRETCH = 128;

  private static final int MOST_REGIMES = 4;
  private static final int MANY_SEQUENCES = 20;
  private static final int BATCH = 512;
  private static final int STEPS = 800;

  private SeriesDefaults() {}

  static Spec fill(Spec settled, TrainingSet data) {
    if (settled.isWhole()) {
      return forWhole(settled);
    }
    if (!settled.hasMemory() && !Applies.NETWORK_GATE.holds(settled)) {
      return settled;
    }
    int rows = data.matrix().rows();
    int supported = rows / (8 * (data.encoding().expertInputs().size() + 2));
    Spec spec = settled.orDefaultIfApplies(Option.GATE_HIDDEN, List.of(16));
    if (Applies.POINTS.holds(spec)) {
      spec =
          spec.orDefault(
              Option.EXPERTS,
              IntStream.rangeClosed(1, Math.max(1, Math.min(MOST_REGIMES, supported)))
                  .mapToObj(Tree::flat)
                  .toList());
    }
    if (!spec.hasMemory()) {
      return spec;
    }
    if (spec.is(Option.METHOD, Method.ADAM)) {
      spec = spec.orDefault(Option.BATCH, BATCH);
      return spec.orDefault(
          Option.EPOCHS, Math.max(3, Epochs.holding(STEPS, rows, spec.get(Option.BATCH))));
    }
    boolean many = Objects.requireNonNull(data.series()).sequences().count() >= MANY_SEQUENCES;
    return spec.orDefault(
            Option.INITIAL, many ? Choices.Initial.LEARNED : Choices.Initial.STATIONARY)
        .orDefaultIfApplies(Option.GATE_PRIOR_SD, spec.getOr(Option.PRIOR_SD, 3.0));
  }

  private static Spec forWhole(Spec spec) {
    return Applies.CHAINS.holds(spec)
        ? spec.orDefault(Option.EXPERTS, List.of(Tree.EXPERT))
            .orDefault(Option.RESTARTS, 3)
            .orDefault(Option.EPOCHS, 200)
            .orDefault(Option.VALIDATION, 0.25)
        : spec.orDefault(Option.EXPERTS, List.of(Tree.EXPERT, Tree.flat(2), Tree.flat(3)))
            .orDefault(Option.TOLERANCE, 1e-6);
  }
}
