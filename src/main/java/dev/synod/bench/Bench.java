package dev.synod.bench;

import dev.synod.Synod;
import dev.synod.data.InputException;
import dev.synod.tensor.Devices;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.function.Supplier;

/**
 * Measures throughput, memory and held-out quality.
 *
 * <pre>{@code
 * Measurements found = new Bench(new Synod()).run(List.of("cpu"), Suite.QUICK);
 * }</pre>
 */
public final class Bench {
  private static final int ROUNDS = 9;
  private static final int BATCH = 8_192;

  private final Synod synod;

  /** With the threads and the listener of {@code synod}. */
  public Bench(Synod synod) {
    this.synod = synod;
  }

  /** Runs each suite on each of the named devices; with no suite, the quick one. */
  public Measurements run(List<String> devices, Suite... named) {
    List<Suite> suites =
        named.length == 0
            ? List.of(Suite.QUICK)
            : Arrays.stream(named).distinct().sorted().toList();
    List<Supplier<List<Measurement>>> work = new ArrayList<>();
    for (Suite suite : suites) {
      for (Case.Group group : groups(suite)) {
        devices.stream()
            .map(device -> new Stopwatch(synod.withDevice(device)))
            .forEach(watch -> work.add(() -> watch.measure(suite.toString(), group)));
      }
    }
    List<Measurement> found = new ArrayList<>();
    for (int i = 0; i < work.size(); i++) {
      synod.listener().progress("bench", (double) i / work.size());
      found.addAll(work.get(i).get());
    }
    synod.listener().progress("bench", 1);
    return new Measurements(Synod.version(), synod.threads(), found);
  }

  /**
   * Times one layer's training step on this bench's device: the dense layer first, and then the
   * sparse one.
   */
  public List<Measurement> layer(LayerShape shape, int rounds) {
    if (rounds < 2 || rounds > 10_000) {
      throw new InputException("--repeats must be from 2 to 10000, not " + rounds);
    }
    Synod selected = synod.selectDevice(true);
    shape.requireRoom(Devices.resolve(selected.device()));
    return new Stopwatch(selected)
        .measure(
            "layer",
            new Case.Group(
                "step",
                rounds,
                List.of(shape.denseStep(), shape.sparseStep("sparse layer", null))));
  }

  private static List<Case.Group> groups(Suite suite) {
    return switch (suite) {
      case QUICK -> quick();
      case KERNELS -> List.of(new Kernels(BATCH, 512).group(), new Kernels(BATCH, 4_096).group());
      case MODELS -> new WholeModels(4_000, 50_000, ModelKind.all()).groups();
      case SCALING ->
          List.of(
              growing(
                  "rows",
                  rows -> LayerShape.of(1_024, 32, 64, rows, true),
                  512,
                  2_048,
                  8_192,
                  32_768),
              growing(
                  "experts",
                  count -> LayerShape.of(count, 32, 8, BATCH, true),
                  64,
                  1_024,
                  16_384,
                  262_144));
      case QUALITY -> List.of(new Regimes(4_096, 1_500).group(16, 64, 256, 1_024, 4_096));
    };
  }

  private static List<Case.Group> quick() {
    List<ModelKind> kinds =
        ModelKind.all().stream()
            .filter(kind -> Set.of("moe-topk", "bma-sghmc", "bma-vi").contains(kind.name()))
            .toList();
    return List.of(
        new WholeModels(2_000, 2_000, kinds).groups().get(0),
        new Kernels(4_096, 512).group(),
        growing("experts", count -> LayerShape.of(count, 32, 16, 4_096, true), 64, 4_096, 65_536));
  }

  /** Layers' steps as one size grows, beside the dense layer of the first. */
  private static Case.Group growing(String what, IntFunction<LayerShape> shape, int... sizes) {
    List<Case> cases = new ArrayList<>(List.of(shape.apply(sizes[0]).denseStep()));
    Arrays.stream(sizes)
        .forEach(size -> cases.add(shape.apply(size).sparseStep(size + " " + what, size)));
    return new Case.Group(what, ROUNDS, cases);
  }
}
