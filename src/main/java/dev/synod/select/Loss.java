package dev.synod.select;

import dev.synod.infer.Sweep;

/**
 * What a search ranks fits with different experts by, on the scale of the deviance. Lower is
 * better.
 */
@FunctionalInterface
public interface Loss {
  /** For a variational fit, whose objective is its bound on the evidence. */
  Loss BOUND = (scores, parameters, rows) -> -2 * (scores.logLikelihood() + scores.logPrior());

  double of(Sweep.Scores scores, long parameters, double rows);
}
