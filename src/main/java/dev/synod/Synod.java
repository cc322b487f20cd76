package dev.synod;

import ai.djl.Device;
import ai.djl.ndarray.NDManager;
import dev.synod.data.InputException;
import dev.synod.data.Table;
import dev.synod.infer.DivergedException;
import dev.synod.infer.Meter;
import dev.synod.tensor.Devices;
import dev.synod.tensor.Memory;
import dev.synod.tensor.Scope;
import dev.synod.tensor.Torch;
import dev.synod.tensor.cuda.Gpu;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Properties;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Fits, compares and loads models.
 *
 * <pre>{@code
 * Table train = Table.read(Path.of("train.csv"));
 * try (FittedModel model = new Synod().fit(train, "y", Spec.mixture().experts(4))) {
 *   double[] mean = model.predict(Table.read(Path.of("new.csv"))).mean();
 * }
 * }</pre>
 *
 * <p>An instance says where work runs and who hears of it, and never changes. Bad data or options
 * throw {@link InputException}.
 */
public final class Synod {
  static {
    Torch.disableTelemetry();
  }

  private final String device;
  private final int threads;
  private final Listener listener;
  private final boolean inspecting;

  /** Uses the device {@code auto} and every core, and logs notices through SLF4J. */
  public Synod() {
    this(Devices.AUTO, Runtime.getRuntime().availableProcessors(), Listener.LOG, true);
  }

  private Synod(String device, int threads, Listener listener, boolean inspecting) {
    this.device = device;
    this.threads = threads;
    this.listener = listener;
    this.inspecting = inspecting;
  }

  /**
   * {@code auto}, {@code cpu}, {@code cuda} or {@code cuda:N}; fails if it cannot be used. Under
   * {@code auto}, each job runs on the CPU unless a GPU is estimated to finish it sooner.
   */
  public Synod withDevice(String name) {
    String checkedName = name.equals(Devices.AUTO) ? name : Devices.name(Devices.resolve(name));
    return new Synod(checkedName, threads, listener, inspecting);
  }

  /** The most CPU threads to compute on. More than there are cores counts as that many. */
  public Synod withThreads(int count) {
    if (count < 1) {
      throw new InputException("--threads must be at least 1, not " + count);
    }
    return new Synod(
        device, Math.min(count, Runtime.getRuntime().availableProcessors()), listener, inspecting);
  }

  public Synod withListener(Listener other) {
    return new Synod(device, threads, other, inspecting);
  }

  /** Whether a comparison also works out what a report draws. By default it does. */
  public Synod withInspections(boolean wanted) {
    return new Synod(device, threads, listener, wanted);
  }

  /**
   * The device that work runs on: {@code cpu} or {@code cuda:N}. Under {@code auto} it is the one
   * for large jobs, and {@link Summary#device} is the one that a fit used.
   */
  public String device() {
    return Devices.name(resolvedDevice());
  }

  /**
   * Fits one model to the rows that have a target.
   *
   * @param target a column, or for a joint normal distribution several with commas between
   * @throws DivergedException if training ran away from the data
   */
  public FittedModel fit(Table table, String target, Spec spec) {
    return fit(table, target, spec, null);
  }

  /** The same, saving its state as it goes unless {@code checkpoints} is null. */
  public FittedModel fit(Table table, String target, Spec spec, @Nullable Checkpoints checkpoints) {
    return fit(() -> TrainingSet.of(table, target, spec, listener::notice), spec, checkpoints);
  }

  /** The time that {@code encoder} takes counts towards a budget. */
  FittedModel fit(Supplier<TrainingSet> encoder, Spec spec, @Nullable Checkpoints checkpoints) {
    Meter meter = new Meter(done -> listener.progress("fit", done));
    TrainingSet data = encoder.get();
    Spec settled = Structure.settle(spec, data);
    Structure.check(settled, data.encoding());
    FittedModel model =
        Fitting.fit(
            selectDevice(() -> Workload.estimateFits(List.of(settled), data)),
            data,
            settled,
            listener::notice,
            meter,
            checkpoints);
    listener.progress("fit", 1);
    return model;
  }

  /**
   * Fits mixtures of experts and Bayesian averages to {@code train}, and scores them on {@code
   * test}. A model, method, gate or expert in {@code spec} narrows the field; its other options go
   * to the models that they apply to.
   */
  public Comparison compare(Table train, Table test, String target, Spec spec) {
    return Contest.of(this, train, test, target, spec).run();
  }

  /** The same, holding out a fifth of the rows as the test set. */
  public Comparison compare(Table table, String target, Spec spec) {
    return Contest.of(this, table, target, spec).run();
  }

  /** Opens a file that {@link FittedModel#save} wrote. */
  public FittedModel load(Path file) {
    return ModelFile.read(this, file);
  }

  /** This library's version. */
  public static String version() {
    try (InputStream in = Synod.class.getResourceAsStream("version.properties")) {
      Properties properties = new Properties();
      properties.load(in);
      return properties.getProperty("version");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * This instance with {@code auto} resolved, for a job whose size is known beforehand.
   *
   * @param preferGpu whether a GPU, if one can be used, finishes the job sooner than the CPU
   */
  public Synod selectDevice(boolean preferGpu) {
    return selectDeviceBy(_ -> preferGpu);
  }

  /** This instance with {@code auto} resolved by the cost model. */
  Synod selectDevice(Supplier<Workload> workload) {
    return selectDeviceBy(gpu -> DeviceCostModel.isGpuFaster(workload.get(), gpu, threads));
  }

  private Synod selectDeviceBy(Predicate<Gpu> isFaster) {
    if (!device.equals(Devices.AUTO)) {
      return this;
    }
    String name =
        Devices.findFirstGpu().filter(isFaster).map(gpu -> "cuda:" + gpu.index()).orElse("cpu");
    listener.onDeviceSelected(name);
    Devices.getCudaStatus().findNotice().ifPresent(listener::notice);
    return new Synod(name, threads, listener, inspecting);
  }

  boolean isInspecting() {
    return inspecting;
  }

  Device resolvedDevice() {
    return Devices.resolve(device);
  }

  /** The most CPU threads that work runs on. */
  public int threads() {
    return threads;
  }

  public Listener listener() {
    return listener;
  }

  /** Runs tensor code within the thread limit, and frees the arrays that it makes. */
  <T> T compute(Supplier<T> work) {
    return Memory.explainOutOfMemory(
        "reduce --batch, --experts, --hidden, --restarts, --chains, --draws, --inducing or the number of rows",
        () -> Torch.withThreads(threads, () -> Scope.call(work)));
  }

  /** The same, with a manager on the device. */
  <T> T onDevice(Function<NDManager, T> work) {
    try (NDManager manager = Torch.newManager(resolvedDevice())) {
      return compute(() -> work.apply(manager));
    }
  }
}
