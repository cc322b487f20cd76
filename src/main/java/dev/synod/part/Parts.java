package dev.synod.part;

import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Parameter;
import dev.synod.family.Bernoulli;
import dev.synod.family.Categorical;
import dev.synod.family.Family;
import dev.synod.family.JointGaussian;
import dev.synod.family.Poisson;
import dev.synod.model.Inputs;
import dev.synod.model.LocalizedGate;
import dev.synod.model.MeanField;
import dev.synod.model.Mixture;
import dev.synod.model.PooledMixture;
import dev.synod.nn.Branching;
import dev.synod.nn.Gate;
import dev.synod.nn.MarkovGate;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Gives each gate and family its M-step. A new one is registered here.
 *
 * @param solver null for the one that suits each softmax's size
 * @param prior on the experts' coefficients; if it is flat, there is none on anything else of
 *     theirs
 * @param gateSd of the normal prior on a softmax gate's; infinite for none
 * @param rows the weight of all the rows
 */
public record Parts(@Nullable Solver solver, CoefficientPrior prior, double gateSd, double rows) {
  // Past so many coefficients in one softmax, Newton's sweep costs more than it saves.
  private static final int NEWTON_FOR_GATES = 100;
  private static final int NEWTON_FOR_CLASSIFIERS = 24;
  private static final NoisePrior OF_REGIONS = new NoisePrior(1, 0.3, 0);
  private static final double STATE_SD = 0.5; // of a standardised term, within a state of a chain
  private static final CoefficientPrior OF_POOLING = CoefficientPrior.normal(0.3);

  /** The parts of a mixture of linear experts under a dense gate. */
  public List<Part> of(Mixture mixture) {
    List<Part> parts = new ArrayList<>(List.of(ofExperts(mixture)));
    parts.addAll(ofGate(mixture.gate(), mixture.inputs()));
    return parts;
  }

  /** The same under an S-gate. */
  public List<Part> of(PooledMixture pooled) {
    List<Part> parts = new ArrayList<>(of(pooled.mixture()));
    parts.add(new PoolingPart(pooled, prior.isFlat() ? prior : OF_POOLING));
    return parts;
  }

  /**
   * The parts of chains that model their inputs. Under its prior, a state cannot shrink to a point.
   */
  public List<Part> ofChains(Mixture chains) {
    JointGaussian family = (JointGaussian) chains.family();
    NoisePrior noise = new NoisePrior(family.outputs(), STATE_SD, 0);
    List<Part> parts = new ArrayList<>(ofGate(chains.gate(), chains.inputs()));
    parts.add(
        new JointRegressionPart(
            family,
            chains.experts().firstWeight(),
            Objects.requireNonNull(chains.shape()),
            JointRegressionPart.Role.STATES,
            prior,
            noise));
    return parts;
  }

  /** The parts of a dense gate. */
  public List<Part> ofGate(Gate gate, Inputs inputs) {
    if (gate instanceof Branching tree) {
      Softmaxes softmaxes =
          softmaxes(
              tree.grid().get(0), tree.grid().get(1), inputs.gateTerms(), gateSd, NEWTON_FOR_GATES);
      return List.of(new BranchingPart(tree, inputs, softmaxes));
    }
    if (gate instanceof MarkovGate chain) {
      Shape shape = chain.weight().getShape();
      return List.of(
          new TransitionPart(
              chain,
              inputs,
              softmaxes(shape.get(1), shape.get(2), inputs.gateTerms(), gateSd, NEWTON_FOR_GATES)));
    }
    return gate instanceof LocalizedGate localized
        ? List.of(
            new SharePart(localized),
            new JointRegressionPart(
                localized.regions(),
                localized.center(),
                localized.shape(),
                JointRegressionPart.Role.REGIONS,
                CoefficientPrior.NONE,
                ifAny(OF_REGIONS)))
        : List.of();
  }

  /** The parts of a variational posterior. */
  public static List<Part> of(MeanField field, Hyperprior ofExperts, Hyperprior ofGate) {
    Family family = field.mixture().family();

    List<Part> parts =
        new ArrayList<>(List.of(new NormalPart(field.normals().get(0), ofExperts, reach(family))));
    field.normals().stream()
        .skip(1)
        .forEach(gate -> parts.add(new NormalPart(gate, ofGate, Softmaxes.REACH)));
    Parameter shape = field.noiseShape();
    if (shape != null) {
      parts.add(new GammaPart(field, Objects.requireNonNull(field.mixture().logScale()), shape));
    }
    return parts;
  }

  private Part ofExperts(Mixture mixture) {
    Family family = mixture.family();
    NoisePrior noise = new NoisePrior(0, 1, spent(mixture.inputs().expertTerms()));
    if (family instanceof Categorical) {
      return new ClassifierPart(
          mixture,
          softmaxes(
              mixture.gate().experts(),
              family.outputs(),
              mixture.inputs().expertTerms(),
              prior.scale(),
              NEWTON_FOR_CLASSIFIERS));
    }
    if (family instanceof JointGaussian joint) {
      return new JointRegressionPart(
          joint,
          mixture.experts().firstWeight(),
          Objects.requireNonNull(mixture.shape()),
          JointRegressionPart.Role.EXPERTS,
          prior,
          ifAny(noise));
    }
    if (family instanceof Bernoulli) {
      return new RegressionPart(
          mixture,
          prior,
          NoisePrior.NONE,
          solver == Solver.LEAST_SQUARES ? 0.25 : 0,
          reach(family));
    }
    return new RegressionPart(mixture, prior, ifAny(noise), 0, reach(family));
  }

  /** See {@link Grams#restrain}. A step for numbers is exact. */
  private static double reach(Family family) {
    if (family instanceof Bernoulli || family instanceof Categorical) {
      return Softmaxes.REACH;
    }
    return family instanceof Poisson ? 2 : Double.POSITIVE_INFINITY;
  }

  private Softmaxes softmaxes(long count, long logits, int terms, double sd, int mostForNewton) {
    Solver suited = logits * terms <= mostForNewton ? Solver.NEWTON : Solver.IRLS;
    return new Softmaxes(solver == null ? suited : solver, (int) count, (int) logits, terms, sd);
  }

  /**
   * Each term makes residuals too small by a row's worth, and new errors larger by as much again. A
   * small table that can show its noise at all keeps half of its spare rows for that.
   */
  private double spent(int terms) {
    return rows > 1.5 * terms ? Math.min(2 * terms + 2, (rows + terms) / 2) : 2 * terms + 2;
  }

  private NoisePrior ifAny(NoisePrior noise) {
    return prior.isFlat() ? NoisePrior.NONE : noise;
  }
}
