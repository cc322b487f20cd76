package dev.synod.model;

import ai.djl.ndarray.NDArray;
import ai.djl.nn.Parameter;
import ai.djl.training.ParameterStore;
import dev.synod.data.Rows;
import dev.synod.family.Distribution;
import dev.synod.nn.Gate;
import dev.synod.nn.Routing;
import dev.synod.nn.Weights;
import dev.synod.tensor.Noise;
import dev.synod.tensor.Ops;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The equally weighted average of a stack's predictions. Replicas that are posterior draws make a
 * Bayesian model average; a fitted mixture of experts is an average of one.
 *
 * @param experts of the first replica
 * @param leastWeight under which an expert is left out of a row's prediction
 */
public record Average(Mixture mixture, Weights weights, int experts, double leastWeight)
    implements Gated {
  /** With every expert, however small its weight. */
  public Average(Mixture mixture, Weights weights) {
    this(mixture, weights, mixture.gate().experts(), 0);
  }

  @Override
  public Predictor pruned(double least) {
    return new Average(mixture, weights, experts, least);
  }

  @Override
  public Gate gate() {
    return mixture.gate();
  }

  @Override
  public Rows inContext(Rows steps) {
    Serial serial = Serial.of(this);
    return serial == null ? steps : serial.inContext(steps);
  }

  @Override
  public Predictive predict(NDArray x) {
    return mixture.predict(store(weights), typed(x), route(weights, x));
  }

  @Override
  public Routing firstRoute(NDArray x) {
    return mixture
        .route(store(weights.replica(0)), typed(x), false)
        .among(experts)
        .pruned(leastWeight);
  }

  @Override
  public Distribution firstMembers(NDArray x) {
    return mixture.members(store(weights.replica(0)), typed(x));
  }

  @Override
  public @Nullable NDArray noiseSd() {
    Parameter logScale = mixture.logScale();
    return logScale == null
        ? null
        : ofEachExpert(logScale, values -> mixture.family().limit(values).exp());
  }

  /** Raises the log of any learned noise, in place. */
  public void widen(double by) {
    Parameter logScale = mixture.logScale();
    if (logScale != null) {
      Ops.assign(
          weights.get(logScale), Ops.shift(mixture.family().limit(weights.get(logScale)), by));
    }
  }

  /**
   * A function of a parameter, {@code [experts, ...]}. A sole expert's is averaged over the draws.
   */
  public NDArray ofEachExpert(Parameter parameter, UnaryOperator<NDArray> function) {
    NDArray values = (gate().experts() == 1 ? weights : weights.replica(0)).get(parameter);
    return Ops.mean(function.apply(Ops.narrow(values, 1, 0, experts)), 0);
  }

  @Override
  public long valuesPerRow() {
    return weights.replicas() * mixture.valuesPerRow();
  }

  @Override
  public Map<String, NDArray> arrays() {
    Map<String, NDArray> named = weights.named();
    Parameter logScale = mixture.logScale();
    if (logScale != null) { // as used, so that a file does not depend on today's limits
      named.put(logScale.getName(), mixture.family().limit(weights.get(logScale)));
    }
    return named;
  }

  private Routing route(Weights at, NDArray x) {
    return mixture.route(store(at), typed(x), false).pruned(leastWeight);
  }

  private static ParameterStore store(Weights weights) {
    return weights.store(Noise.ENGINE); // nothing draws at prediction
  }
}
