package dev.synod.nn;

import ai.djl.nn.core.Linear;

/**
 * DJL's {@link Linear} with a normal posterior over its weights and bias: {@code [..., inputs]} to
 * {@code [..., units]}. See {@link Variational}.
 */
public final class VariationalLinear extends Variational {
  /** A layer under a standard normal prior. */
  public VariationalLinear(long units) {
    this(units, 1);
  }

  /** A layer under a normal prior with standard deviation {@code priorSd}. */
  public VariationalLinear(long units, double priorSd) {
    super(Linear.builder().setUnits(units).build(), Prior.normal(priorSd));
  }
}
