package dev.synod.gibbs;

import dev.synod.gp.Kernel;
import dev.synod.gp.KernelPrior;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * A Dirichlet-process mixture in which each expert makes its rows' inputs from a normal region, and
 * their targets from a Gaussian process (Meeds and Osindero, 2006); and the rows, standardised.
 *
 * @param inputs the processes', {@code [row][input]}
 * @param gateInputs the regions'
 * @param prior a hyperparameter with an sd of 0 is fixed
 * @param concentration null to give it a unit exponential prior
 */
@SuppressWarnings("ArrayRecordComponent")
public record InfiniteMixture(
    double[][] inputs,
    double[][] gateInputs,
    double[] targets,
    Kernel kernel,
    KernelPrior prior,
    @Nullable Double concentration) {
  int rows() {
    return targets.length;
  }

  /** From the prior. */
  double[] drawHyperparameters(RandomGenerator random) {
    double[] least = prior.least();
    double[] most = prior.most();
    double[] drawn = new double[least.length];
    for (int i = 0; i < drawn.length; i++) {
      do {
        drawn[i] = prior.center()[i] + prior.sd()[i] * random.nextGaussian();
      } while (prior.sd()[i] > 0 && (drawn[i] < least[i] || drawn[i] > most[i]));
    }
    return drawn;
  }

  /** Of one hyperparameter that is not fixed, less a constant. */
  double logPrior(int index, double value) {
    return value < prior.least()[index] || value > prior.most()[index]
        ? Double.NEGATIVE_INFINITY
        : -0.5 * Math.pow((value - prior.center()[index]) / prior.sd()[index], 2);
  }
}
