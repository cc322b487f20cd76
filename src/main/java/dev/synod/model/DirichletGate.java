package dev.synod.model;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.nn.Parameter;
import ai.djl.training.ParameterStore;
import ai.djl.training.initializer.Initializer;
import dev.synod.nn.Gate;
import dev.synod.nn.Routing;
import dev.synod.nn.Weights;
import dev.synod.tensor.Host;
import dev.synod.tensor.Ops;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Draws of a Dirichlet-process gate over normal regions (Meeds and Osindero, 2006). With a region's
 * mean and covariance integrated out, an expert's weight is its rows times a Student's t density:
 *
 * <pre>G_i(x) = share_i (1 + |whitener_i (x - center_i)|^2)^-power_i / (the sum of those)</pre>
 *
 * <p>The sampler sets these numbers; nothing learns them by gradient.
 */
public final class DirichletGate extends Gate {
  private final int inputs;
  private final Parameter share;
  private final Parameter center;
  private final Parameter whitener;
  private final Parameter power;
  private final @Nullable Parameter unused;

  /** A stack with one replica for each of {@code expertCounts}. The intercept is not an input. */
  public DirichletGate(int[] expertCounts, int terms) {
    super(expertCounts.length, widest(expertCounts), widest(expertCounts));
    inputs = terms - 1;
    share = learn("gate.log-share", Initializer.ZEROS, expertCounts.length, experts(), 1);
    center = learn("gate.center", Initializer.ZEROS, expertCounts.length, experts(), inputs, 1);
    whitener =
        learn("gate.whitener", Initializer.ZEROS, expertCounts.length, experts(), inputs, inputs);
    power = learn("gate.power", Initializer.ZEROS, expertCounts.length, experts(), 1);
    unused = absences("gate", expertCounts);
  }

  /** One expert's numbers, with the whitener row by row. */
  @SuppressWarnings("ArrayRecordComponent")
  public record Region(double logShare, double[] center, double[] whitener, double power) {}

  /** Weights from each replica's regions. */
  public Weights weights(NDManager manager, List<List<Region>> regions) {
    Map<Parameter, Function<Region, double[]>> fields =
        Map.of(
            share,
            region -> new double[] {region.logShare},
            center,
            Region::center,
            whitener,
            Region::whitener,
            power,
            region -> new double[] {region.power});
    return Weights.assemble(
        this,
        parameter -> {
          double[] values = new double[(int) parameter.getShape().size()];
          for (int replica = 0; replica < regions.size(); replica++) {
            for (int expert = 0; expert < regions.get(replica).size(); expert++) {
              double[] own =
                  Objects.requireNonNull(fields.get(parameter))
                      .apply(regions.get(replica).get(expert));
              System.arraycopy(
                  own, 0, values, (replica * experts() + expert) * own.length, own.length);
            }
          }
          return Host.upload(manager, values, parameter.getShape().getShape());
        });
  }

  @Override
  public Routing route(ParameterStore store, NDArray x, boolean training) {
    Function<Parameter, NDArray> values =
        parameter -> store.getValue(parameter, x.getDevice(), false);
    NDArray gaps = Ops.narrow(x, 1, 1, inputs).expandDims(1).sub(values.apply(center));
    NDArray squares = Ops.sum(values.apply(whitener).matMul(gaps).square(), 2);
    NDArray logits =
        Ops.addProduct(values.apply(share), values.apply(power), Ops.log1p(squares), -1);
    return Routing.dense(
        (unused == null ? logits : Ops.addScaled(logits, values.apply(unused), never(logits)))
            .logSoftmax(1));
  }

  @Override
  public long freeParameters(int count) {
    return 0;
  }

  @Override
  public long valuesPerRow() {
    return (long) experts() * (1 + inputs);
  }
}
