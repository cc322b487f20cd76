package dev.synod.nn;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import ai.djl.Device;
import ai.djl.Model;
import ai.djl.inference.Predictor;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Block;
import ai.djl.nn.LambdaBlock;
import ai.djl.nn.SequentialBlock;
import ai.djl.nn.core.Linear;
import ai.djl.training.DefaultTrainingConfig;
import ai.djl.training.EasyTrain;
import ai.djl.training.ParameterStore;
import ai.djl.training.Trainer;
import ai.djl.training.dataset.ArrayDataset;
import ai.djl.training.listener.EvaluatorTrainingListener;
import ai.djl.training.loss.Loss;
import ai.djl.training.optimizer.Optimizer;
import ai.djl.training.tracker.Tracker;
import ai.djl.translate.NoopTranslator;
import ai.djl.util.PairList;
import dev.synod.Fixtures;
import dev.synod.tensor.Host;
import dev.synod.tensor.Torch;
import java.nio.file.Path;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The layer under DJL's own trainer and predictor. */
public class DjlTrainerTest {
  @TempDir Path folder;

  @Test
  void itLearnsLeaksNothingAndPredictsTheSameAfterLoading() throws Exception {
    double[] before;
    try (Model model = train(Device.cpu())) {
      before = predict(model);
      model.save(folder, "m");
    }

    try (Model loaded = Model.newInstance("m", Device.cpu())) {
      loaded.setBlock(network());
      loaded.load(folder, "m");
      assertThat(predict(loaded)).containsExactly(before);
    }
  }

  @Test
  void theBalancingLossesOfEveryLayerReachTheLoss() {
    try (NDManager manager = Fixtures.manager()) {
      Block layer = MixtureLayer.builder(2, 2).experts(4).noise(false).balance(3, 0).build();
      Block twice = new Balanced(new SequentialBlock().add(layer).add(layer));
      twice.initialize(manager, DataType.FLOAT64, new Shape(1, 2));
      ParameterStore store = new ParameterStore(manager, false);
      NDList x = new NDList(Fixtures.normal(manager, new Random(1), 9, 2));
      NDList first = new Balanced(layer).forward(store, x, true);
      NDList second = new Balanced(layer).forward(store, Balanced.ownOutputs(first), true);

      NDArray total =
          new BalancedLoss(Loss.l1Loss())
              .evaluate(new NDList(second.head()), twice.forward(store, x, true));

      assertThat(total.getDouble())
          .isPositive()
          .isCloseTo(first.get(1).getDouble() + second.get(1).getDouble(), within(1e-12));
      assertThat(twice.forward(store, x, false)).hasSize(1);
    }
  }

  @Test
  void wrappersPassLabelsOn() {
    Block teacherForced =
        new LambdaBlock(inputs -> inputs) {
          @Override
          protected NDList forwardInternal(
              ParameterStore store, NDList data, NDList labels, PairList<String, Object> params) {
            return labels;
          }
        };
    try (NDManager manager = Fixtures.manager()) {
      Block network = new Balanced(new Variational(teacherForced));
      NDList labels = new NDList(manager.ones(new Shape(2)));

      assertThat(
              network.forward(
                  new ParameterStore(manager, false),
                  new NDList(manager.zeros(new Shape(2))),
                  labels,
                  null))
          .isEqualTo(labels);
    }
  }

  /** Trains on |x| over the devices, and checks the result. */
  public static Model train(Device... devices) throws Exception {
    Torch.engine().setRandomSeed(1);
    Model model = Model.newInstance("m", devices[0]);
    model.setBlock(network());
    DefaultTrainingConfig config =
        new DefaultTrainingConfig(new BalancedLoss(Loss.l2Loss()))
            .optOptimizer(Optimizer.adam().optLearningRateTracker(Tracker.fixed(0.02f)).build())
            .optDevices(devices)
            .addTrainingListeners(new EvaluatorTrainingListener());
    try (Trainer trainer = model.newTrainer(config)) {
      NDArray x = trainer.getManager().randomNormal(new Shape(512, 3));
      ArrayDataset data =
          new ArrayDataset.Builder().setData(x).optLabels(x.abs()).setSampling(128, true).build();
      trainer.initialize(new Shape(1, 3));
      EasyTrain.fit(trainer, 1, data, data);
      int live = model.getNDManager().getManagedArrays().size();
      EasyTrain.fit(trainer, 40, data, data);

      assertThat(model.getNDManager().getManagedArrays()).hasSize(live);
      assertThat(trainer.getTrainingResult().getValidateLoss()).isLessThan(0.02f);
    }
    return model;
  }

  private static Block network() {
    return new Balanced(
        new SequentialBlock()
            .add(Linear.builder().setUnits(6).build())
            .add(MixtureLayer.builder(6, 6).experts(16).hidden(8).twoLevel().build())
            .add(MixtureLayer.builder(6, 3).experts(4).topK(1).build()));
  }

  private static double[] predict(Model model) throws Exception {
    try (Predictor<NDList, NDList> predictor = model.newPredictor(new NoopTranslator());
        NDManager manager = Fixtures.manager()) {
      return Host.doubles(
          predictor.predict(new NDList(manager.arange(-6f, 6f).reshape(4, 3))).singletonOrThrow());
    }
  }
}
