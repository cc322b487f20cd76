package dev.synod.nn;

import ai.djl.Device;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.nn.Parameter;
import ai.djl.training.ParameterStore;
import dev.synod.tensor.Noise;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A store that also carries a pass's context: it is the one argument that DJL hands every block.
 */
final class PassStore extends ParameterStore {
  private static final Context PLAIN = new Context(Noise.ENGINE, null, null);

  private final Context context;
  private final Source source;

  /**
   * What blocks share in one pass.
   *
   * @param slices hands out the weights of the experts that are used; null to read them as usual
   * @param balanceLosses takes each layer's; null if nobody wants them
   */
  record Context(Noise noise, @Nullable Slices slices, @Nullable Consumer<NDArray> balanceLosses) {}

  /** Where values come from: the signature of {@link ParameterStore#getValue}. */
  @FunctionalInterface
  interface Source {
    NDArray get(Parameter parameter, Device device, boolean training);
  }

  PassStore(NDManager manager, Context context, Source source) {
    super(manager, false);
    this.context = context;
    this.source = source;
  }

  /** Under DJL's own {@code Trainer} and {@code Predictor}, the engine's noise and nothing else. */
  static Context contextOf(ParameterStore store) {
    return store instanceof PassStore pass ? pass.context : PLAIN;
  }

  @Override
  public @Nullable NDArray getValue(
      @Nullable Parameter parameter, Device device, boolean training) {
    return parameter == null ? null : source.get(parameter, device, training);
  }
}
