package dev.synod.part;

import ai.djl.ndarray.NDArray;
import ai.djl.nn.Parameter;
import dev.synod.data.Rows;
import dev.synod.nn.Weights;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Some of a stack's parameters, and their M-step.
 *
 * <p>By Fisher's identity, the gradient of the log-likelihood holds the first moments that an
 * M-step needs, and the sweep takes it for every part at once. So a part supplies only the second
 * moments: {@link #statistics}, which add up over chunks of rows. Every array's first axis is the
 * replica.
 */
public interface Part {
  /** Reduces some rows, each weighted for each expert by its share. The arrays must be new. */
  List<NDArray> statistics(Weights at, Rows rows, Shares shares);

  /** Prepares the summed statistics for {@link #step}, which may use them for several sweeps. */
  List<NDArray> metric(Weights at, List<NDArray> statistics);

  /** The M-step, as a change to each parameter, given the gradient of the log posterior. */
  Map<Parameter, NDArray> step(Weights at, Weights gradient, List<NDArray> metric);

  /** Terms of the log prior, each {@code [replicas, ...]} and added up. */
  List<NDArray> logPrior(Weights at);

  /** Roughly how many values one replica's {@link #statistics} compute for one row. */
  long valuesPerRow();

  /** Roughly how many values one replica's {@link #metric} holds. */
  long metricSize();

  /** Whether an expert must have rows. If not, it can fall back on its prior. */
  default boolean needsRows() {
    return true;
  }

  /** The least value of each parameter that has one, in an array that broadcasts to it. */
  default Map<Parameter, NDArray> floors(Weights at) {
    return Map.of();
  }

  /** The same for the greatest. */
  default Map<Parameter, NDArray> ceilings(Weights at) {
    return Map.of();
  }

  /** Takes out of some changes all that has no effect, such as one that every logit shares. */
  default Map<Parameter, NDArray> effective(Weights changes) {
    return Map.of();
  }

  /**
   * The experts that have shrunk onto a handful of rows, where the likelihood has no bound.
   *
   * @param rows each expert's, {@code [replicas, experts]}
   * @return true or false in that shape; null if this part cannot collapse
   */
  default @Nullable NDArray collapsed(Weights at, NDArray rows) {
    return null;
  }
}
