package dev.synod.part;

/** The curvature with which a softmax, whether a gate or a classifier, takes its M-step. */
public enum Solver {
  /** The whole Hessian. */
  NEWTON,
  /** Each logit's own block of it, as if the others stood still (Jordan and Jacobs). */
  IRLS,
  /** One logit after another, each given the steps of those before it. */
  ECM,
  /** Böhning's bound on the Hessian: one least-squares fit serves every logit. */
  LEAST_SQUARES
}
