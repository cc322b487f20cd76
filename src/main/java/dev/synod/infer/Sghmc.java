package dev.synod.infer;

import ai.djl.ndarray.NDArray;
import dev.synod.nn.Weights;
import dev.synod.tensor.Noise;
import dev.synod.tensor.Ops;

/**
 * Stochastic gradient Hamiltonian Monte Carlo: equation 15 of Chen, Fox and Guestrin (2014), in a
 * {@link Preconditioner}'s coordinates and at temperature T.
 *
 * <pre>
 * v = (1 - friction) v + step * gradient + N(0, 2 (friction - noise estimate) step T)
 * z = z + v
 * </pre>
 */
final class Sghmc implements UpdateRule {
  private final NDArray flat;
  private final Weights position;
  private final Preconditioner preconditioner;
  private final NDArray stepSize;
  private final NDArray retained;
  private final NDArray pull;
  private final NDArray injectedSd;
  private final NDArray momentum;

  /**
   * The constants of the update.
   *
   * @param stepSize {@code [chains, 1]}
   * @param noiseEstimate the part of the friction that the gradient's own noise balances; it
   *     broadcasts to {@code [chains, coordinates]}
   */
  record Dynamics(NDArray stepSize, double friction, NDArray noiseEstimate, double temperature) {}

  /** Moves {@code flat}, {@code [chains, coordinates]}, in place, from a fresh momentum. */
  Sghmc(
      Weights layout,
      NDArray flat,
      long rows,
      Preconditioner preconditioner,
      Dynamics dynamics,
      Noise noise) {
    this.flat = flat;
    this.preconditioner = preconditioner;
    position = layout.unflatten(flat);
    stepSize = dynamics.stepSize;
    retained = Ops.shift(dynamics.stepSize.zerosLike(), 1 - dynamics.friction);
    pull = Ops.scale(dynamics.stepSize, (double) rows); // the gradient comes divided by rows
    NDArray heat = Ops.scale(dynamics.stepSize, dynamics.temperature);
    NDArray unmet = Ops.atLeast(Ops.shift(dynamics.noiseEstimate.neg(), dynamics.friction), 0);
    injectedSd = Ops.scale(unmet.mul(heat), 2).sqrt();
    momentum = noise.normal(flat).mul(heat.sqrt());
  }

  NDArray stepSize() {
    return stepSize;
  }

  /** Takes the momentum from the chains where {@code going}, {@code [chains, 1]}, is false. */
  void stopUnless(NDArray going) {
    Ops.assign(momentum, Ops.where(going, momentum, momentum.zerosLike()));
  }

  void sync(State state) {
    state.array(momentum);
  }

  @Override
  public Weights position() {
    return position;
  }

  @Override
  public void step(Gradient gradient, Noise noise) {
    NDArray force = preconditioner.toWhite(Weights.flatten(gradient.arrays()));
    momentum.muli(retained).addi(force.muli(pull)).addi(noise.normal(flat).muli(injectedSd));
    flat.addi(preconditioner.toWeights(momentum));
  }
}
