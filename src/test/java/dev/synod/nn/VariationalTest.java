package dev.synod.nn;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import ai.djl.Device;
import ai.djl.Model;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Activation;
import ai.djl.nn.Block;
import ai.djl.nn.Parameter;
import ai.djl.nn.SequentialBlock;
import ai.djl.nn.core.Linear;
import ai.djl.training.DefaultTrainingConfig;
import ai.djl.training.GradientCollector;
import ai.djl.training.ParameterStore;
import ai.djl.training.Trainer;
import ai.djl.training.loss.Loss;
import ai.djl.training.optimizer.Optimizer;
import ai.djl.training.tracker.Tracker;
import dev.synod.Fixtures;
import dev.synod.tensor.Host;
import dev.synod.tensor.Randomness;
import dev.synod.tensor.Torch;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.util.Arrays;
import java.util.Random;
import java.util.function.Function;
import org.apache.commons.statistics.distribution.NormalDistribution;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class VariationalTest {
  private static final int ROWS = 40;

  /** With orthogonal inputs the exact posterior is itself mean-field, so VI must find it. */
  @Test
  void aLayerUnderDjlsTrainerFindsTheExactPosterior() {
    float[] x = new float[ROWS];
    float[] y = new float[ROWS];
    Random random = new Random(1);
    double sumY = 0;
    double sumXy = 0;
    for (int i = 0; i < ROWS; i++) {
      x[i] = i % 2 == 0 ? 2 : -2;
      y[i] = (float) (1 + 0.5 * x[i] + random.nextGaussian());
      sumY += y[i];
      sumXy += x[i] * y[i];
    }
    VariationalLinear layer = new VariationalLinear(1, 0.5);

    train(new SequentialBlock().add(layer), x, y);

    double slopePrecision = 4 + 4 * ROWS;
    double biasPrecision = 4 + ROWS;
    assertPosterior(layer, "weight", sumXy / slopePrecision, Math.pow(slopePrecision, -0.5));
    assertPosterior(layer, "bias", sumY / biasPrecision, Math.pow(biasPrecision, -0.5));
  }

  @Test
  void anyBlockDrawsAroundItsMeansAndSavesWhole() throws Exception {
    try (NDManager manager = Fixtures.manager()) {
      Variational network = new Variational(mlp(), Prior.normal(1), 0.05);
      NDList x = new NDList(manager.ones(new Shape(1, 3)));
      network.initialize(manager, DataType.FLOAT32, x.getShapes());
      ByteArrayOutputStream saved = new ByteArrayOutputStream();
      network.saveParameters(new DataOutputStream(saved));
      Variational loaded = new Variational(mlp());
      loaded.loadParameters(
          manager, new DataInputStream(new ByteArrayInputStream(saved.toByteArray())));
      Function<Block, NDArray> draw =
          block -> block.forward(Weights.of(block).store(new Randomness(5)), x, false).head();
      ParameterStore store = new ParameterStore(manager, false);

      assertThat(network.getParameters().size()).isEqualTo(8);
      assertThat(draw.apply(loaded)).isEqualTo(draw.apply(network));
      assertThat(network.forward(store, x, false).head())
          .isNotEqualTo(network.forward(store, x, false).head());
      assertThat(network.forward(Weights.of(network).store(NDArray::zerosLike), x, false).head())
          .isEqualTo(network.meanBlock().forward(store, x, false).head());
    }
  }

  @Test
  void theDivergenceIsThatOfTwoNormals() {
    try (NDManager manager = Fixtures.manager()) {
      Variational layer =
          new Variational(
              Linear.builder().setUnits(1).optBias(false).build(), Prior.normal(2), 0.25);
      layer.initialize(manager, DataType.FLOAT64, new Shape(1, 1));
      double mean = Host.doubles(layer.meanBlock().getParameters().valueAt(0).getArray())[0];
      NormalDistribution posterior = NormalDistribution.of(mean, 0.25);
      NormalDistribution prior = NormalDistribution.of(0, 2);
      double integral = 0;
      for (int i = -3_000; i < 3_000; i++) {
        double w = mean + i * 1e-3;
        integral += 1e-3 * posterior.density(w) * (posterior.logDensity(w) - prior.logDensity(w));
      }

      assertThat(Host.doubles(layer.divergences(Parameter::getArray, 1).get(0))[0])
          .isCloseTo(integral, within(1e-6));
    }
  }

  @Test
  void refusesToWrapTwiceOrToBoundAPlainNetwork() {
    assertThatThrownBy(() -> new Variational(new SequentialBlock().add(new VariationalLinear(2))))
        .hasMessageContaining("already variational");
    assertThatThrownBy(() -> new ElboLoss(Loss.l2Loss(), mlp(), 10))
        .hasMessageContaining("no variational block");
  }

  private static Block mlp() {
    return new SequentialBlock()
        .add(Linear.builder().setUnits(4).build())
        .add(Activation.tanhBlock())
        .add(Linear.builder().setUnits(2).build());
  }

  private static void assertPosterior(Variational layer, String name, double mean, double sd) {
    Parameter parameter = layer.meanBlock().getParameters().get(name);
    assertThat(Host.doubles(parameter.getArray())[0]).isCloseTo(mean, within(0.2 * sd));
    assertThat(Host.doubles(layer.sd(parameter))[0]).isCloseTo(sd, withinPercentage(15));
  }

  /** Batches of ten, for noise of sd 1. The model's manager must not grow as it goes. */
  private void train(Block network, float[] x, float[] y) {
    int steps = 4_000;
    Torch.engine().setRandomSeed(1);
    model.setBlock(network);
    Tracker rate =
        Tracker.cosine().setBaseValue(0.02f).optFinalValue(1e-5f).setMaxUpdates(steps).build();
    DefaultTrainingConfig config =
        new DefaultTrainingConfig(new ElboLoss(Loss.l2Loss(), network, ROWS))
            .optOptimizer(Optimizer.adam().optLearningRateTracker(rate).build());
    Trainer trainer = model.newTrainer(config);
    trainer.initialize(new Shape(10, 1));
    int early = 0;
    for (int step = 0; step < steps; step++) {
      int from = step * 10 % ROWS;
      try (NDManager batch = trainer.getManager().newSubManager();
          GradientCollector collector = trainer.newGradientCollector()) {
        NDList inputs =
            new NDList(batch.create(Arrays.copyOfRange(x, from, from + 10), new Shape(10, 1)));
        NDList labels =
            new NDList(batch.create(Arrays.copyOfRange(y, from, from + 10), new Shape(10, 1)));
        collector.backward(trainer.getLoss().evaluate(labels, trainer.forward(inputs)));
      }
      trainer.step();
      early = step == 10 ? model.getNDManager().getManagedArrays().size() : early;
    }
    assertThat(model.getNDManager().getManagedArrays()).hasSize(early);
    trainer.close();
  }

  private Model model;

  @BeforeEach
  void open() {
    model = Torch.engine().newModel("test", Device.cpu());
  }

  @AfterEach
  void close() {
    model.close();
  }
}
