package dev.synod.gibbs;

import dev.synod.model.DirichletGate;
import java.util.List;

/**
 * One state of a {@link Chain}.
 *
 * @param experts those with rows, largest first, and then one that stands for all that have none
 * @param logLikelihood the sum over rows of the target's log density, given the other rows and
 *     their experts
 */
public record Draw(List<Expert> experts, double logLikelihood) {
  @SuppressWarnings("ArrayRecordComponent")
  public record Expert(int[] rows, double[] hyperparameters, DirichletGate.Region region) {}

  /** The experts that have rows. */
  public int count() {
    return experts.size() - 1;
  }
}
