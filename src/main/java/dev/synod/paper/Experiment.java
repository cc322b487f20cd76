package dev.synod.paper;

import java.util.Locale;

/** What can be reproduced. docs/paper.md describes each. */
public enum Experiment {
  /** Figure 1: mixtures of lines against Bayesian linear regression, on polynomials. */
  REGRESSION,
  /** Figures 3 and 4: mixtures against Bayesian logistic regression, on curved boundaries. */
  CLASSIFICATION,
  /** Proposition 4.3 and figure 2, checked by enumeration. */
  CAPACITY,
  /** The paper's last open question: whether more capacity overfits. */
  OVERFITTING;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
