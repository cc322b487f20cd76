package dev.synod.infer;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Block;
import ai.djl.nn.Parameter;
import ai.djl.training.loss.Loss;
import dev.synod.nn.Balanced;
import dev.synod.nn.Weights;
import dev.synod.tensor.Autodiff;
import dev.synod.tensor.Borrowed;
import dev.synod.tensor.Host;
import dev.synod.tensor.Memory;
import dev.synod.tensor.Noise;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Randomness;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.slf4j.LoggerFactory;

/**
 * Trains any DJL network by fused Adam, and updates only those experts of its {@code MixtureLayer}s
 * that a step used. So a step costs the same however many there are, which DJL's own {@code
 * Trainer} cannot offer. The network's own parameters change in place: save it and predict with it
 * as usual.
 *
 * <pre>{@code
 * try (SparseTrainer trainer = SparseTrainer.builder(network, manager, new Shape(1, 32)).build()) {
 *   trainer.step(new NDList(x), new NDList(y), Loss.l2Loss());
 * }
 * }</pre>
 *
 * <p>The layers' balancing losses are added for you. A trainer is for one thread and one device.
 */
public final class SparseTrainer implements AutoCloseable {
  private static final int MOMENTS = 2; // of Adam, for each weight

  private final Block network;
  private final NDManager manager;
  private final Randomness randomness;
  private final boolean everyExpert;
  private final Adam adam;
  private final List<Parameter> learned;
  private final List<NDArray> runningStatistics; // which BatchNorm updates in the forward pass
  private final Weights tracked;
  private final NDArray skippedSteps;

  private SparseTrainer(Builder options) {
    network = new Balanced(options.network);
    everyExpert = options.everyExpert;
    Randomness seeded = new Randomness(options.seed);
    randomness = seeded.fork(1);
    // A GPU is checked against its free memory, which already excludes initialized weights.
    boolean isGpu = options.manager.getDevice().isGpu();
    double requiredValues =
        network.getParameters().values().stream()
            .filter(parameter -> parameter.getShape() != null)
            .mapToDouble(parameter ->
                (isGpu && parameter.isInitialized() ? MOMENTS : MOMENTS + 1.0)
                    * parameter.getShape().size())
            .sum();
    Memory.require(
        options.manager.getDevice(),
        Float.BYTES * requiredValues,
        "training this network",
        "use fewer or smaller experts");
    seeded
        .fork(0)
        .draw(() -> {
          options.network.initialize(options.manager, DataType.FLOAT32, options.inputShapes);
          return options.network;
        });
    manager = options.manager.newSubManager();
    skippedSteps = manager.zeros(new Shape(), DataType.INT64);
    Weights weights = Weights.of(network, manager);
    adam = new Adam(weights, options.schedule);
    runningStatistics =
        network.getParameters().values().stream()
            .filter(p ->
                p.getType() == Parameter.Type.RUNNING_MEAN
                    || p.getType() == Parameter.Type.RUNNING_VAR)
            .map(Parameter::getArray)
            .toList();
    // The parameters' own arrays, which a loss such as weight decay reads directly.
    learned = weights.learnedParameters();
    tracked =
        weights.withLearned(Autodiff.track(learned.stream().map(Parameter::getArray).toList()));
  }

  /**
   * Starts a trainer. Parameters that have no values yet get them in {@code manager}.
   *
   * @param inputShapes as for {@link Block#initialize}
   */
  public static Builder builder(Block network, NDManager manager, Shape... inputShapes) {
    return new Builder(network, manager, inputShapes);
  }

  /** Takes one step down {@code loss}. See {@link #step(NDList, Function)} for the answer. */
  public NDList step(NDList inputs, NDList labels, Loss loss) {
    return step(inputs, outputs -> loss.evaluate(labels, outputs));
  }

  /**
   * Takes one step down the mean of {@code loss}, a function of the network's outputs. Arrays made
   * in it are freed with the step. If the loss or a gradient is not finite, the step changes no
   * weight or moment, returns a loss of NaN, and adds to {@link #countSkippedSteps}.
   *
   * @return that mean before the step, without the balancing losses; then the gradient of each
   *     input that requires one. They belong to the first input's manager.
   */
  public NDList step(NDList inputs, Function<NDList, NDArray> loss) {
    if (!manager.isOpen()) {
      throw new IllegalStateException("the trainer is closed");
    }
    if (!tracked.learnedParameters().equals(learned)) {
      throw new IllegalStateException(
          "a parameter was frozen or thawed after the trainer was built; build another");
    }
    if (inputs.head().isEmpty()) {
      throw new IllegalArgumentException("a step needs at least one row");
    }
    Randomness noise = randomness.fork(adam.steps());
    noise.draw(() -> noise); // seeds the engine, for blocks such as dropout
    List<NDArray> wanted = inputs.stream().filter(NDArray::hasGradient).toList();
    try (Borrowed borrowed = new Borrowed()) {
      NDList answer =
          Memory.explainOutOfMemory(
              "reduce the rows in a batch, or the number or size of the experts",
              () -> new NDList(borrowed.arrays(() -> step(inputs, loss, wanted, noise))));
      answer.attach(inputs.head().getManager());
      return answer;
    }
  }

  /** The number of steps taken, those before a {@link #resume} included. */
  public long steps() {
    return adam.steps();
  }

  /** How many steps this trainer has skipped as not finite. It waits for the device. */
  public long countSkippedSteps() {
    return Host.longs(skippedSteps)[0];
  }

  /** Writes the weights, Adam's moments and the step count to one file, whole or not at all. */
  public void checkpoint(Path file) {
    StateFile.write(file, adam::sync);
  }

  /**
   * Takes up a {@link #checkpoint} of the same network. With the same seed and batches, a CPU then
   * reaches the weights that it would have.
   *
   * @throws dev.synod.data.InputException if the file is damaged, or is another network's. Nothing
   *     has then changed.
   */
  public void resume(Path file) {
    StateFile.requireFit(file, adam::sync);
    StateFile.read(file, adam::sync);
  }

  /** Frees Adam's moments, and logs any skipped steps. The network keeps its weights. */
  @Override
  public void close() {
    try (manager) {
      long skippedCount = manager.isOpen() ? countSkippedSteps() : 0;
      if (skippedCount > 0) {
        LoggerFactory.getLogger(SparseTrainer.class)
            .warn(
                "{} steps were skipped, because the loss or a gradient was not finite",
                skippedCount);
      }
    }
  }

  private List<NDArray> step(
      NDList inputs, Function<NDList, NDArray> loss, List<NDArray> wanted, Noise noise) {
    List<NDArray> answer = new ArrayList<>();
    List<NDArray> savedStatistics = runningStatistics.stream().map(NDArray::duplicate).toList();
    Gradient gradient =
        Gradient.of(
            tracked,
            wanted,
            weights -> {
              NDList outputs = network.forward(weights.store(noise), inputs, true);
              NDArray mean = loss.apply(Balanced.ownOutputs(outputs)).mean();
              answer.add(mean.stopGradient());
              return Balanced.addTo(mean, outputs).neg(); // Adam climbs
            });
    Autodiff.recording(
        false,
        () -> {
          answer.set(0, updateIfFinite(answer.getFirst(), gradient, savedStatistics));
          return answer.addAll(gradient.ofOthers().stream().map(NDArray::neg).toList());
        });
    return answer;
  }

  /** Returns {@code loss}, or NaN if the step is skipped. The device decides, with no host read. */
  private NDArray updateIfFinite(NDArray loss, Gradient gradient, List<NDArray> savedStatistics) {
    List<NDArray> results = new ArrayList<>(gradient.listAutodiffResults());
    results.add(loss);
    NDArray skip = Ops.flagNonFinite(results);
    adam.stepUnlessSkipped(
        everyExpert ? gradient.ofEveryExpert(tracked.learned()) : gradient, skip);
    skippedSteps.addi(skip.toType(DataType.INT64, false));
    NDArray isSkipped = skip.toType(DataType.BOOLEAN, false);
    for (int i = 0; i < savedStatistics.size(); i++) {
      NDArray current = runningStatistics.get(i);
      Ops.assign(current, Ops.where(isSkipped, savedStatistics.get(i), current));
    }
    return Ops.where(isSkipped, Ops.shift(loss, Double.NaN), loss);
  }

  /** A trainer's options. */
  public static final class Builder {
    private final Block network;
    private final NDManager manager;
    private final Shape[] inputShapes;
    private Schedule schedule = Schedule.constant(1e-3);
    private long seed = 1;
    private boolean everyExpert;

    private Builder(Block network, NDManager manager, Shape[] inputShapes) {
      this.network = network;
      this.manager = manager;
      this.inputShapes = inputShapes.clone();
    }

    /** Adam's rate at each step. Default: a constant 0.001. */
    public Builder schedule(Schedule rates) {
      schedule = rates;
      return this;
    }

    /** For starting weights and gate noise. Default: 1. */
    public Builder seed(long value) {
      seed = value;
      return this;
    }

    /**
     * Whether an expert that a step did not use moves too, on its momentum, as in plain Adam. A
     * step then costs more with more experts. By default it does not.
     */
    public Builder denseAdam(boolean wanted) {
      everyExpert = wanted;
      return this;
    }

    /**
     * Fails with a {@code DeviceException}, before it allocates, if training cannot fit in memory.
     */
    public SparseTrainer build() {
      return new SparseTrainer(this);
    }
  }
}
