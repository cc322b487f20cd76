package dev.synod;

import dev.synod.nn.Tree;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a fit found. Logs are natural, and values are in the data's own units. A field that a method
 * does not produce is null or empty.
 *
 * @param rows the training rows, validation rows included
 * @param sequences that they came in, if a column named those
 * @param parameters the free parameters of one model; for an average, of one draw
 * @param logLikelihood of the targets given the inputs, summed over {@code rows} with their weights
 *     and groups
 * @param device where the model was fitted
 * @param seconds the fit alone, without reading the table
 * @param modelSteps gradient steps or sweeps, counted once for each replica that took them
 * @param rowsTrained rows, counted once for each replica and each visit
 * @param validationNll the mean over the validation rows, on which this model was chosen
 * @param logEvidence the log marginal likelihood of an exact fit, or of one exact Gaussian process
 * @param elbo a variational fit's lower bound on the log evidence; under {@code vi}, estimated from
 *     its draws
 * @param maxRhat the worst split R-hat of a sampler
 * @param minEss the least effective sample size of a sampler
 * @param stepSize a sampler's, averaged over its chains
 * @param race every model that a race tried
 * @param candidates the best start for each number of experts that was tried
 * @param coefficients of linear experts and of the gate
 */
public record Summary(
    int rows,
    @Nullable Integer sequences,
    int experts,
    long parameters,
    double logLikelihood,
    double bic,
    String device,
    double seconds,
    long modelSteps,
    long rowsTrained,
    @Nullable Double validationNll,
    @Nullable Double logEvidence,
    @Nullable Double elbo,
    @Nullable Double maxRhat,
    @Nullable Double minEss,
    @Nullable Double stepSize,
    @Nullable Em em,
    List<Entrant> race,
    List<Candidate> candidates,
    List<Expert> expertDetails,
    List<Coefficient> coefficients) {

  public Summary {
    race = race == null ? List.of() : List.copyOf(race);
    candidates = List.copyOf(candidates);
    expertDetails = List.copyOf(expertDetails);
    coefficients = List.copyOf(coefficients);
  }

  /**
   * What EM adds.
   *
   * @param sweeps of the winning start, on every row
   * @param startsAgreed those that ended with the best objective
   * @param startsAbandoned those that were stopped early, as hopeless
   * @param startsDiscarded those in which an expert collapsed
   * @param standardErrors why some or all are absent; null if none is
   */
  public record Em(
      double aic,
      double icl,
      int sweeps,
      boolean converged,
      int starts,
      int startsAgreed,
      int startsAbandoned,
      int startsDiscarded,
      @Nullable String standardErrors) {
    Em withStandardErrors(String note) {
      return new Em(
          aic,
          icl,
          sweeps,
          converged,
          starts,
          startsAgreed,
          startsAbandoned,
          startsDiscarded,
          note);
    }
  }

  /**
   * One model in a race.
   *
   * @param features how many it read
   * @param round the last that it ran in: {@code heat}, on a sample, or {@code final}
   * @param validationNll there, which compares only with others of the same round
   * @param weight in the average
   * @param spec its options, as JSON
   */
  public record Entrant(
      String structure,
      int features,
      String round,
      double validationNll,
      double weight,
      String spec) {}

  /**
   * A number of experts, and its scores.
   *
   * @param tree null under one gate
   * @param validationNll on validation rows, by cross-validation, or for Gaussian processes with
   *     each row left out
   * @param end why EM stopped: {@code converged}, {@code out-of-sweeps}, {@code collapsed}, {@code
   *     emptied}, or {@code hopeless} if it could not win
   * @param elbo its variational bound on the log evidence
   * @param probability its posterior probability, among those that were tried
   */
  public record Candidate(
      int experts,
      @Nullable String tree,
      @Nullable Double validationNll,
      @Nullable Double bic,
      @Nullable Double aic,
      @Nullable Double icl,
      @Nullable String end,
      @Nullable Double elbo,
      @Nullable Double probability) {
    /** One that has only Bayesian scores. */
    static Candidate of(Tree tree, @Nullable Double elbo, @Nullable Double probability) {
      return new Candidate(
          tree.experts(), nested(tree), null, null, null, null, null, elbo, probability);
    }

    static @Nullable String nested(Tree tree) {
      return tree.isFlat() ? null : tree.toString();
    }
  }

  /**
   * One expert.
   *
   * @param expert counted from 1
   * @param share its mean gate weight over the training rows; under EM, its mean responsibility
   * @param noiseSd of a Gaussian expert, or the scale of a Student's t
   * @param noiseSdError its standard error, under EM
   * @param degrees of freedom of a Student's t
   * @param covariance of the noise, with several targets
   * @param kept the terms that a sparse prior has left it
   * @param signalSd the prior sd of a Gaussian process
   * @param lengthScales that process's, by term
   * @param transitions under a Markov gate, the probability of each expert after this one, at the
   *     mean of the inputs
   */
  public record Expert(
      int expert,
      double share,
      @Nullable Double noiseSd,
      @Nullable Double noiseSdError,
      @Nullable Double degrees,
      @Nullable List<List<Double>> covariance,
      @Nullable List<String> kept,
      @Nullable Double signalSd,
      @Nullable Map<String, Double> lengthScales,
      @Nullable List<Double> transitions) {}

  /**
   * One coefficient. A softmax gate's are relative to its first branch.
   *
   * @param part {@code expert} or {@code gate}
   * @param expert counted from 1
   * @param outcome what it is of, where an expert has several sets: a class, a target, two branches
   *     of a tree, what a Markov gate's transition is from, or a localized gate's {@code center} or
   *     {@code sd}
   * @param sd the posterior standard deviation, or EM's standard error; null if there is none
   */
  public record Coefficient(
      String part,
      int expert,
      @Nullable String outcome,
      String term,
      double estimate,
      @Nullable Double sd) {}
}
