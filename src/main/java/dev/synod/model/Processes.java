package dev.synod.model;

import ai.djl.ndarray.NDArray;
import dev.synod.family.Distribution;
import dev.synod.family.Normal;
import dev.synod.gp.Bank;
import dev.synod.gp.Conditioned;
import dev.synod.gp.Kernel;
import dev.synod.gp.Points;
import dev.synod.nn.Gate;
import dev.synod.nn.Routing;
import dev.synod.nn.Weights;
import dev.synod.tensor.Noise;
import dev.synod.tensor.Ops;
import java.util.Map;
import java.util.function.UnaryOperator;

/**
 * An equally weighted average of mixtures of Gaussian processes: one mixture, or draws from an
 * infinite one.
 *
 * @param weights the gate's
 * @param bank each replica's experts, padded to the gate's width
 */
public record Processes(
    Gate gate, Weights weights, Inputs inputs, Bank bank, int experts, double leastWeight)
    implements Gated {
  private static final double NEGLIGIBLE =
      Math.log(1e-4); // a gate weight, under which a large process is not consulted

  @Override
  public Predictor pruned(double least) {
    return new Processes(gate, weights, inputs, bank, experts, least);
  }

  @Override
  public Predictive predict(NDArray x) {
    Routing all = route(weights, x);
    Routing routing = all.pruned(leastWeight);
    Bank.Moments moments = moments(x, all.logWeights().gt(NEGLIGIBLE));
    UnaryOperator<NDArray> chosen = each -> routing.choose(each.expandDims(2)).squeeze(2);
    return new Predictive(
        Ops.shift(routing.logWeights(), -Math.log(weights.replicas())),
        normal(moments).map(chosen),
        chosen.apply(moments.variance()));
  }

  @Override
  public Routing firstRoute(NDArray x) {
    return route(weights.replica(0), x).among(experts).pruned(leastWeight);
  }

  @Override
  public Distribution firstMembers(NDArray x) {
    return normal(moments(x, route(weights, x).logWeights().gt(NEGLIGIBLE)))
        .map(each -> Ops.narrow(each, 0, 0, 1));
  }

  /** The first replica's, {@code [experts, hyperparameters]}: see {@link Kernel}. */
  public NDArray hyperparameters() {
    return Ops.narrow(bank.supports().hyperparameters(), 0, 0, experts);
  }

  @Override
  public NDArray noiseSd() {
    return Kernel.sd(hyperparameters(), Kernel.NOISE).flatten();
  }

  @Override
  public long valuesPerRow() {
    return Math.max(
        weights.replicas() * gate.valuesPerRow(),
        Math.min(Conditioned.CHUNK_ROWS, bank.supports().points().count()));
  }

  @Override
  public Map<String, NDArray> arrays() {
    Map<String, NDArray> named = bank.supports().arrays();
    named.putAll(weights.named());
    return named;
  }

  private Routing route(Weights at, NDArray x) {
    return gate.route(at.store(Noise.ENGINE), inputs.ofGate(typed(x)), false);
  }

  /** {@code [replicas, experts, rows]}, as is {@code wanted}. */
  private Bank.Moments moments(NDArray x, NDArray wanted) {
    Bank.Moments flat = bank.at(Points.inputsOf(inputs.ofExperts(x)), wanted.flatten(0, 1));
    return new Bank.Moments(
        flat.mean().reshape(wanted.getShape()), flat.variance().reshape(wanted.getShape()));
  }

  private Normal normal(Bank.Moments moments) {
    NDArray noise =
        Kernel.sd(bank.supports().hyperparameters(), Kernel.NOISE)
            .square()
            .reshape(weights.replicas(), -1, 1);
    return new Normal(moments.mean(), Ops.scale(moments.variance().add(noise).log(), 0.5));
  }
}
