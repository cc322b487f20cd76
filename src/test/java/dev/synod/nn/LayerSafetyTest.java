package dev.synod.nn;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import ai.djl.MalformedModelException;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Activation;
import ai.djl.nn.Block;
import ai.djl.nn.LambdaBlock;
import ai.djl.nn.Parameter;
import ai.djl.nn.SequentialBlock;
import ai.djl.nn.core.Linear;
import ai.djl.training.ParameterStore;
import ai.djl.training.initializer.Initializer;
import ai.djl.training.initializer.XavierInitializer;
import dev.synod.Fixtures;
import dev.synod.tensor.Autodiff;
import dev.synod.tensor.Host;
import dev.synod.tensor.Scope;
import dev.synod.tensor.Torch;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The layer under DJL's activations, initializers, data types and parameter files. */
class LayerSafetyTest {
  private static final Shape INPUT_SHAPE = new Shape(1, 4);
  private static final Map<String, UnaryOperator<NDArray>> ACTIVATIONS =
      Map.of(
          "swish", x -> Activation.swish(x, 1.5f),
          "mish", Activation::mish,
          "gelu", Activation::gelu,
          "selu", Activation::selu,
          "elu", x -> Activation.elu(x, 0.5f),
          "leakyRelu", x -> Activation.leakyRelu(x, 0.1f),
          "softSign", Activation::softSign);

  @AutoClose private final NDManager manager = Fixtures.manager();

  @ParameterizedTest
  @CsvSource({
    "swish, layer",
    "mish, layer",
    "gelu, layer",
    "selu, layer",
    "elu, layer",
    "leakyRelu, layer",
    "softSign, layer",
    "swish, balanced"
  })
  void gradientMatchesFiniteDifferencesAfterAGarbageCollection(String name, String owner)
      throws InterruptedException {
    UnaryOperator<NDArray> activation = ACTIVATIONS.get(name);
    MixtureLayer.Builder builder = MixtureLayer.builder(4, 4).hidden(6).noise(false).balance(0, 0);
    Block network =
        owner.equals("layer")
            ? builder.activation(activation).build()
            : new Balanced(
                new SequentialBlock().add(builder.build()).add(LambdaBlock.singleton(activation)));
    Torch.engine().setRandomSeed(1);
    network.initialize(manager, DataType.FLOAT64, INPUT_SHAPE);
    NDArray input = Fixtures.normal(manager, new Random(1), 16, 4);
    NDArray direction = Fixtures.normal(manager, new Random(2), 16, 4);
    UnaryOperator<NDArray> objective =
        x -> network.forward(new ParameterStore(manager, false), new NDList(x), true).head().sum();
    NDArray offset = direction.mul(1e-6);
    double expected =
        Host.doubles(objective.apply(input.add(offset)).sub(objective.apply(input.sub(offset))))[0]
            / 2e-6;

    List<NDArray> tracked = Autodiff.track(List.of(input));
    NDArray value =
        Scope.array(() -> Autodiff.recording(true, () -> objective.apply(tracked.getFirst())));
    System.gc();
    Thread.sleep(50); // for the cleaner thread, which frees direct buffers
    List<ByteBuffer> reusedMemory =
        IntStream.range(0, 2_000).mapToObj(_ -> ByteBuffer.allocateDirect(8)).toList();
    NDArray gradient = Autodiff.gradient(value, tracked).getFirst();

    assertThat(Host.doubles(gradient.mul(direction).sum())[0])
        .as("after reusing %d buffers", reusedMemory.size())
        .isCloseTo(expected, within(1e-4));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "plain|16 experts|gate.weight has shape (1, 8, 4) in the saved MixtureLayer and (1, 16, 4)",
        "hidden|plain|experts.0.weight has shape (1, 8, 6, 4)",
        "plain|two-level|has another gate",
        "two-level|plain|has no parameter gate.weight",
        "plain|no noise|has a parameter gate.noise, and this one does not",
        "no noise|plain|has no parameter gate.noise",
        "plain|no bias|has a parameter experts.0.bias, and this one does not",
        "no bias|plain|has no parameter experts.0.bias"
      })
  void loadingAnotherLayerFailsByNameAndChangesNothing(
      String saved, String target, String expectedMessage) throws IOException {
    DataInputStream stream = saveParameters(createLayer(saved));
    MixtureLayer layer = createLayer(target);
    double[] expected = readWeights(layer);

    assertThatThrownBy(() -> layer.loadParameters(manager, stream))
        .isInstanceOf(MalformedModelException.class)
        .hasMessageContaining(expectedMessage);
    assertThat(readWeights(layer)).containsExactly(expected);
  }

  @ParameterizedTest
  @ValueSource(strings = {"plain", "hidden", "two-level", "no noise", "no bias"})
  void loadingTheSameLayerReplacesItsWeights(String variant) throws Exception {
    Block saved = new SequentialBlock().add(createLayer(variant)).add(createLayer(variant));
    Block loaded = new SequentialBlock().add(createLayer(variant)).add(createLayer(variant));
    saved.initialize(manager, DataType.FLOAT32, INPUT_SHAPE);

    loaded.loadParameters(manager, saveParameters(saved));

    assertThat(readWeights(loaded)).containsExactly(readWeights(saved));
  }

  @Test
  void initializerSeesOneExpertsShape() {
    MixtureLayer layer = MixtureLayer.builder(40, 10).experts(64).build();
    layer.setInitializer(
        new XavierInitializer(
            XavierInitializer.RandomType.GAUSSIAN, XavierInitializer.FactorType.AVG, 1),
        Parameter.Type.WEIGHT);
    layer.setInitializer(Initializer.ONES, Parameter.Type.BIAS);
    Torch.engine().setRandomSeed(1);

    layer.initialize(manager, DataType.FLOAT32, new Shape(1, 40));

    // Xavier's variance is 2 / (fanIn + fanOut).
    assertThat(computeMeanSquare(layer, "experts.0.weight"))
        .isCloseTo(2.0 / 50, withinPercentage(5));
    assertThat(computeMeanSquare(layer, "gate.weight")).isCloseTo(2.0 / 104, withinPercentage(12));
    assertThat(computeMeanSquare(layer, "experts.0.bias")).isOne();
    assertThat(computeMeanSquare(layer, "gate.noise")).isZero();
  }

  @Test
  void bfloat16DataTypeIsRefused() {
    Block dense = Linear.builder().setUnits(4).build();
    for (Block block :
        List.of(MixtureLayer.builder(4, 4).build(), new Balanced(dense), new Variational(dense))) {
      assertThatThrownBy(() -> block.initialize(manager, DataType.BFLOAT16, INPUT_SHAPE))
          .isInstanceOf(IllegalArgumentException.class)
          .hasMessageContaining("not bfloat16");
    }
  }

  private MixtureLayer createLayer(String variant) {
    MixtureLayer.Builder builder = MixtureLayer.builder(4, 4);
    MixtureLayer layer =
        (switch (variant) {
              case "16 experts" -> builder.experts(16);
              case "hidden" -> builder.hidden(6);
              case "two-level" -> builder.twoLevel();
              case "no noise" -> builder.noise(false);
              case "no bias" -> builder.bias(false);
              default -> builder;
            })
            .build();
    layer.initialize(manager, DataType.FLOAT32, INPUT_SHAPE);
    return layer;
  }

  private static DataInputStream saveParameters(Block block) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    block.saveParameters(new DataOutputStream(bytes));
    return new DataInputStream(new ByteArrayInputStream(bytes.toByteArray()));
  }

  private static double[] readWeights(Block block) {
    return block.getParameters().values().stream()
        .flatMapToDouble(parameter -> Arrays.stream(Host.doubles(parameter.getArray())))
        .toArray();
  }

  private static double computeMeanSquare(Block block, String name) {
    Parameter parameter =
        block.getParameters().values().stream()
            .filter(each -> each.getName().equals(name))
            .findAny()
            .orElseThrow();
    return Host.doubles(parameter.getArray().square().mean())[0];
  }
}
