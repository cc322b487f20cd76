package dev.synod.infer;

import ai.djl.ndarray.NDArray;
import ai.djl.nn.Parameter;
import dev.synod.data.Rows;
import dev.synod.nn.Prior;
import dev.synod.nn.Weights;
import dev.synod.tensor.Autodiff;
import dev.synod.tensor.Noise;
import dev.synod.tensor.Ops;
import java.util.List;

/**
 * A minibatch estimate of the log posterior, divided by the number of rows:
 *
 * <pre>mean log-likelihood of the batch + log prior / rows</pre>
 *
 * <p>It is unbiased for any batch size, so nothing else scales by batch.
 *
 * @param rows the size of the whole training set
 */
public record LogPosterior(Likelihood likelihood, Prior prior, long rows) {
  /** The gradient for each of the learned weights. */
  public List<NDArray> gradient(Weights weights, Rows batch, Noise noise) {
    return gradient(weights.withLearned(Autodiff.track(weights.learned())), batch, noise, false)
        .arrays();
  }

  /** At tracked weights; if {@code inParts}, of only those experts that the batch uses. */
  Gradient gradient(Weights tracked, Rows batch, Noise noise, boolean inParts) {
    Gradient gradient =
        inParts
            ? Gradient.of(tracked, List.of(), at -> likelihood.mean(at, batch, noise))
            : Gradient.dense(
                Autodiff.gradient(tracked.learned(), at -> likelihood.mean(tracked, batch, noise)));
    if (prior.equals(Prior.NONE)) {
      return gradient;
    }
    // By formula: through autodiff the prior would cost six operators a parameter.
    double[] pulls =
        tracked.learnedParameters().stream().mapToDouble(p -> -precision(p) / rows).toArray();
    return Autodiff.recording(false, () -> gradient.plus(offsets(tracked), pulls));
  }

  /** The estimate itself, up to a constant: {@code [replicas]}. */
  public NDArray value(Weights weights, Rows batch, Noise noise) {
    NDArray penalty = Weights.flatten(offsets(weights)).square().mul(priorPrecision(weights));
    return Ops.addScaled(likelihood.mean(weights, batch, noise), Ops.sum(penalty, 1), -0.5 / rows);
  }

  /** The prior's precision for each coordinate, {@code [replicas, coordinates]}. */
  NDArray priorPrecision(Weights weights) {
    return Weights.flatten(
        weights.learnedParameters().stream()
            .map(p -> Ops.shift(weights.get(p).zerosLike(), precision(p)))
            .toList());
  }

  private double precision(Parameter parameter) {
    return Math.pow(prior.sd(parameter), -2);
  }

  private List<NDArray> offsets(Weights weights) {
    return weights.learnedParameters().stream().map(p -> prior.offset(p, weights.get(p))).toList();
  }
}
