package dev.synod.infer;

import static org.assertj.core.api.Assertions.assertThat;

import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.Shape;
import ai.djl.pytorch.jni.JniUtils;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.synod.Fixtures;
import dev.synod.data.Rows;
import dev.synod.family.Gaussian;
import dev.synod.model.Mixture;
import dev.synod.model.Mixtures;
import dev.synod.nn.Gate;
import dev.synod.nn.MarkovGate;
import dev.synod.nn.MixtureLayer;
import dev.synod.nn.Prior;
import dev.synod.nn.RecurrentGate;
import dev.synod.nn.StackedExperts;
import dev.synod.nn.Tree;
import dev.synod.tensor.Randomness;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * On a GPU, each read by the host stalls the step. The engine's profiler shows them on a CPU too.
 */
class HostReadTest {
  // Synod's one door to the host, and the operators that wait for a value or a size of their own
  // accord.
  private static final Pattern READ =
      Pattern.compile(
          "to_host|aten::(_local_scalar_dense|nonzero|masked_select|bincount|_?unique\\w*)");
  // Their CUDA kernels are other code, which keeps these values on the device.
  private static final Set<String> CPU_KERNELS =
      Set.of("aten::_fused_adam_", "aten::linalg_lu_solve");

  private final NDManager manager = Fixtures.manager();
  @TempDir Path folder;

  @AfterEach
  void close() {
    manager.close();
  }

  @ParameterizedTest
  @MethodSource("dev.synod.model.Mixtures#all")
  void aTableModelsStepReadsNothing(Mixtures kind) throws IOException {
    Mixture mixture = kind.build(4, 3);
    Random random = new Random(1);
    Adam adam = new Adam(Mixtures.weights(mixture, manager, random), Schedule.constant(0.01));
    GradientLoop loop =
        new GradientLoop(
            new LogPosterior(Likelihood.of(mixture), Prior.normal(1), 40),
            new Randomness(1),
            new Meter(done -> {}));
    ShuffledBatches batches =
        new ShuffledBatches(kind.rows(manager, random, 1, 40), 16, 1, new Randomness(1));

    assertThat(reads(() -> loop.run(adam, batches, 4))).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void norDoesThatOfAGateWithAMemory(boolean markov) throws IOException {
    Gate gate =
        markov
            ? new MarkovGate(List.of(Tree.flat(3)), 2, MarkovGate.Start.STATIONARY)
            : new RecurrentGate(new int[] {3}, 2, List.of(4));
    Mixture mixture =
        new Mixture(
            gate, new StackedExperts(1, 3, 2, List.of(), 1), new Gaussian(null, 1e-3), false);
    Random random = new Random(1);
    Adam adam = new Adam(Mixtures.weights(mixture, manager, random), Schedule.constant(0.01));
    GradientLoop loop =
        new GradientLoop(
            new LogPosterior(Likelihood.of(mixture), Prior.normal(1), 40),
            new Randomness(1),
            new Meter(done -> {}));
    Rows rows =
        new Rows(
            Fixtures.normal(manager, random, 1, 4, 40), Fixtures.normal(manager, random, 1, 1, 40));

    assertThat(reads(() -> loop.run(adam, new ShuffledBatches(rows, 16, 8, new Randomness(1)), 4)))
        .isEmpty();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aLayersStepReadsOnlyItsExpertsLoads(boolean twoLevel) throws IOException {
    MixtureLayer.Builder builder = MixtureLayer.builder(4, 4).experts(1_024).hidden(4);
    SparseTrainer trainer =
        SparseTrainer.builder(
                (twoLevel ? builder.twoLevel() : builder).build(), manager, new Shape(1, 4))
            .build();
    NDList x = new NDList(manager.randomNormal(new Shape(4_096, 4)));

    assertThat(reads(() -> trainer.step(x, y -> y.head().square())))
        .containsExactly("aten::unique_consecutive", "to_host");
  }

  private List<String> reads(Runnable work) throws IOException {
    Path file = folder.resolve("profile.json");
    JniUtils.startProfile(false, false, false);
    try {
      work.run();
    } finally {
      JniUtils.stopProfile(file.toString());
    }
    List<JsonObject> events =
        JsonParser.parseString(Files.readString(file)).getAsJsonArray().asList().stream()
            .map(JsonElement::getAsJsonObject)
            .sorted(Comparator.comparingDouble(event -> event.get("ts").getAsDouble()))
            .toList();
    assertThat(events)
        .anyMatch(event -> event.get("name").getAsString().equals("aten::_fused_adam_"));
    List<String> reads = new ArrayList<>();
    double skipUntil = 0;
    for (JsonObject event : events) {
      String name = event.get("name").getAsString();
      double start = event.get("ts").getAsDouble();
      boolean read = READ.matcher(name).matches();
      if (start >= skipUntil && (read || CPU_KERNELS.contains(name))) {
        skipUntil = start + event.get("dur").getAsDouble();
        reads.addAll(read ? List.of(name) : List.of());
      }
    }
    return reads;
  }
}
