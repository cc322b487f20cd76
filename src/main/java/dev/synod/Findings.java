package dev.synod;

import ai.djl.ndarray.NDArray;
import dev.synod.infer.Diagnostics;
import dev.synod.infer.Information;
import dev.synod.inspect.History;
import dev.synod.model.Average;
import dev.synod.model.Gated;
import dev.synod.model.LinearPosterior;
import dev.synod.model.Predictor;
import dev.synod.nn.Tree;
import dev.synod.select.HeldOut;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * What one method hands back, still in standardised units.
 *
 * @param spec with every default filled in, and the number of experts that was chosen
 * @param coefficients of linear experts; null for MLPs
 */
record Findings(
    Spec spec, Predictor predictor, @Nullable Estimates coefficients, Evidence evidence) {
  /**
   * Linear experts' coefficients.
   *
   * @param mean {@code [experts, outputs, terms]}
   * @param sdOf given a float64 matrix, the posterior sd of the coefficients times that matrix
   */
  record Estimates(NDArray mean, @Nullable UnaryOperator<NDArray> sdOf) {
    /** Of a model's first replica; null unless its experts are linear. */
    static @Nullable Estimates of(Predictor model) {
      if (model instanceof LinearPosterior exact) {
        return new Estimates(exact.mean(), exact::sdOf);
      }
      return model instanceof Average average && average.mixture().experts().isLinear()
          ? new Estimates(
              average.weights().get(average.mixture().experts().firstWeight()).get(0), null)
          : null;
    }
  }

  /** What the method knows of its own fit; see {@link Summary}. */
  static final class Evidence {
    @Nullable Double logLikelihood; // if it is not the plain sum over rows
    double @Nullable [] shares; // likewise
    Summary.@Nullable Em em;
    @Nullable Information information;
    @Nullable Double validationNll;
    @Nullable Double logEvidence;
    @Nullable Double elbo;
    @Nullable Diagnostics diagnostics;
    @Nullable Double stepSize;
    List<Summary.Candidate> candidates = List.of();
    History history = History.NONE;
    @Nullable HeldOut heldOut;
    List<Member> members = List.of(); // see Card
    List<Summary.Entrant> race = List.of();
    long pruned; // weights
    List<Tree> drawn = List.of(); // see Card
    @Nullable Gated
        center; // one mixture to describe in place of many: the posterior mean, or the best
    @Nullable List<List<String>> kept; // each expert's terms, under a sparse prior
  }
}
