package dev.synod;

/** How a model is fitted. */
public enum Method {
  /** A mixture of experts by gradient ascent, with early stopping. */
  ADAM,
  /** A mixture of linear or Gaussian-process experts by expectation maximisation. */
  EM,
  /** Bayesian linear regression in closed form. */
  EXACT,
  /** Posterior draws by stochastic gradient Hamiltonian Monte Carlo. */
  SGHMC,
  /** A mean-field posterior by Bayes by Backprop. */
  VI,
  /** A mixture of linear or Gaussian-process experts by variational Bayes. */
  VB,
  /** An infinite mixture of Gaussian processes by collapsed Gibbs sampling. */
  GIBBS,
  /** Several kinds of model by those methods, of which the best on held-out rows are averaged. */
  RACE
}
