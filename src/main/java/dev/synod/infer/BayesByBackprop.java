package dev.synod.infer;

import ai.djl.ndarray.NDArray;
import ai.djl.nn.Parameter;
import ai.djl.training.ParameterStore;
import dev.synod.data.Rows;
import dev.synod.nn.Prior;
import dev.synod.nn.Variational;
import dev.synod.nn.Weights;
import dev.synod.tensor.Noise;
import dev.synod.tensor.Ops;
import java.util.List;

/**
 * The evidence lower bound of a {@link Variational} stack, as a density for an {@link Optimizer} to
 * climb. Weights here are the wrapper's: means and rhos.
 *
 * <p>Each step averages several draws, which are replicas. They come in mirrored pairs, which
 * cancels most of the minibatch's noise in the gradient of the deviations.
 *
 * @param likelihood of the wrapped block
 * @param rows the size of the whole training set
 * @param pairs the pairs of draws in a step
 */
public record BayesByBackprop(
    Variational variational, Likelihood likelihood, long rows, double temperature, int pairs) {

  /** The bound divided by the rows. The prior is inside it. */
  public LogPosterior bound() {
    return new LogPosterior(this::boundPerRow, Prior.NONE, rows);
  }

  /** {@code 2 * count} draws of the wrapped block's weights for each replica, side by side. */
  public Weights draw(Weights posterior, int count, Noise noise) {
    Weights repeated = posterior.map(array -> Ops.repeatEach(array, 2 * count));
    NDArray like = repeated.arrays().get(0);
    ParameterStore store = variational.draw(repeated.store(mirrored(noise)), like, true);
    List<Parameter> wrapped =
        posterior.parameters().stream().filter(p -> !variational.isRho(p)).toList();
    return new Weights(
        wrapped, wrapped.stream().map(p -> store.getValue(p, like.getDevice(), true)).toList());
  }

  /** Each replica's divergence from the prior at temperature {@code heat}: {@code [replicas]}. */
  public NDArray divergence(Weights posterior, double heat) {
    return Ops.sum(Weights.flatten(variational.divergences(posterior::get, heat)), 1);
  }

  private NDArray boundPerRow(Weights posterior, Rows batch, Noise noise) {
    NDArray each =
        likelihood.mean(draw(posterior, pairs, noise), batch.repeatEach(2 * pairs), noise);
    NDArray expected = Ops.mean(each.reshape(posterior.replicas(), -1), 1);
    return Ops.addScaled(expected, divergence(posterior, temperature), -1.0 / rows);
  }

  private static Noise mirrored(Noise noise) {
    return like -> {
      NDArray half = noise.normal(Ops.narrow(like, 0, 0, like.size(0) / 2));
      return Ops.concat(List.of(half, half.neg()), 1).reshape(like.getShape());
    };
  }
}
