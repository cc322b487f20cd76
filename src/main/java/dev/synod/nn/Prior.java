package dev.synod.nn;

import ai.djl.ndarray.NDArray;
import ai.djl.nn.Parameter;
import dev.synod.tensor.Ops;

/** Independent normal priors. */
@FunctionalInterface
public interface Prior {
  /** No prior: plain maximum likelihood. */
  Prior NONE = parameter -> Double.POSITIVE_INFINITY;

  /** The standard deviation of each of a parameter's elements. */
  double sd(Parameter parameter);

  /** The mean of each of a parameter's elements. */
  default double mean(Parameter parameter) {
    return 0;
  }

  /** A parameter's values less their {@link #mean}. */
  default NDArray offset(Parameter parameter, NDArray values) {
    return mean(parameter) == 0 ? values : Ops.shift(values, -mean(parameter));
  }

  /** The same standard deviation for every parameter. */
  static Prior normal(double sd) {
    if (!(sd > 0 && Double.isFinite(sd))) {
      throw new IllegalArgumentException("the prior's sd must be above 0, not " + sd);
    }
    return parameter -> sd;
  }
}
