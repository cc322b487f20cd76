package dev.synod.select;

import dev.synod.infer.Sweep;

/** What chooses among fits with different experts. Lower is better. */
public enum Criterion implements Loss {
  /** Schwarz's Bayesian information criterion. */
  BIC,
  /** Akaike's. */
  AIC,
  /** The integrated completed likelihood: BIC and twice the entropy of the responsibilities. */
  ICL,
  /** The held-out NLL of cross-validation. */
  CV;

  /** On the scale of the deviance. Cross-validation's is Akaike's, to which it tends. */
  @Override
  public double of(Sweep.Scores scores, long parameters, double rows) {
    return switch (this) {
      case BIC -> Candidates.bic(scores.logLikelihood(), parameters, rows);
      case ICL -> BIC.of(scores, parameters, rows) + 2 * scores.entropy();
      case AIC, CV -> 2 * (parameters - scores.logLikelihood());
    };
  }
}
