package dev.synod.gibbs;

import dev.synod.gp.Kernel;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.function.DoubleUnaryOperator;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;
import org.apache.commons.numbers.gamma.LogGamma;

/**
 * One chain of the collapsed Gibbs sampler. A sweep gives each row an expert by Neal's algorithm 8,
 * moves each expert's hyperparameters by Metropolis steps, and then the concentration.
 */
public final class Chain {
  private static final int FRESH_EXPERTS = 2; // offered to each row
  private static final int MOST_LENGTH_MOVES = 2; // for each expert in a sweep

  private final InfiniteMixture model;
  private final RandomGenerator random;
  private final List<Expert> experts = new ArrayList<>();
  private final Expert[] owners;
  private final Region nowhere;
  private double concentration;
  private double logLikelihood;

  private static final class Expert {
    final Region region;
    Curve curve;

    Expert(Region region, Curve curve) {
      this.region = region;
      this.curve = curve;
    }

    int size() {
      return curve.rows().length;
    }
  }

  /** Starts with an expert for each set of rows, at the centre of the prior. */
  public Chain(InfiniteMixture model, List<int[]> start, RandomGenerator random) {
    this.model = model;
    this.random = random;
    owners = new Expert[model.rows()];
    nowhere = region();
    concentration = Objects.requireNonNullElse(model.concentration(), 1.0);
    for (int[] rows : start) {
      Expert expert = open(new Curve(model, model.prior().center()));
      Arrays.stream(rows).forEach(row -> join(row, expert));
    }
  }

  public void sweep() {
    logLikelihood = 0;
    for (int row = 0; row < owners.length; row++) {
      assign(row);
    }
    experts.forEach(this::moveHyperparameters);
    if (model.concentration() == null) {
      moveConcentration();
    }
  }

  public Draw draw() {
    Stream<Draw.Expert> occupied =
        experts.stream()
            .sorted(Comparator.comparingInt(expert -> -expert.size()))
            .map(expert ->
                new Draw.Expert(
                    expert.curve.rows(),
                    expert.curve.hyperparameters(),
                    expert.region.forGate(expert.size())));
    Draw.Expert fresh =
        new Draw.Expert(
            new int[0], model.drawHyperparameters(random), nowhere.forGate(concentration));
    return new Draw(Stream.concat(occupied, Stream.of(fresh)).toList(), logLikelihood);
  }

  /**
   * A row stays in its expert's factors while it chooses, so one that does not move costs no
   * update.
   */
  private void assign(int row) {
    Expert own = owners[row];
    double[] x = model.gateInputs()[row];
    double logFresh = Math.log(concentration / FRESH_EXPERTS) + nowhere.logDensity(x);
    Curve[] fresh =
        new Curve
            [own.size() == 1 ? FRESH_EXPERTS - 1 : FRESH_EXPERTS]; // a row's lone expert is one
    double[] logGate = new double[experts.size() + fresh.length];
    double[] logJoint = new double[logGate.length];
    for (int i = 0; i < experts.size(); i++) {
      Expert expert = experts.get(i);
      if (expert == own) {
        logGate[i] =
            own.size() == 1 ? logFresh : Math.log(own.size() - 1) + own.region.logDensityWithout(x);
        logJoint[i] = logGate[i] + own.curve.logDensityWithout(row);
      } else {
        logGate[i] = Math.log(expert.size()) + expert.region.logDensity(x);
        logJoint[i] = logGate[i] + expert.curve.logDensity(row);
      }
    }
    for (int i = 0; i < fresh.length; i++) {
      fresh[i] = new Curve(model, model.drawHyperparameters(random));
      logGate[experts.size() + i] = logFresh;
      logJoint[experts.size() + i] = logFresh + fresh[i].logDensity(row);
    }
    double total = logSumExp(logJoint);
    logLikelihood += total - logSumExp(logGate);
    int choice = 0;
    for (double left = random.nextDouble() - Math.exp(logJoint[0] - total);
        left > 0 && choice + 1 < logJoint.length; ) {
      left -= Math.exp(logJoint[++choice] - total);
    }
    Expert chosen =
        choice < experts.size() ? experts.get(choice) : open(fresh[choice - experts.size()]);
    if (chosen != own) {
      leave(row, own);
      join(row, chosen);
    }
  }

  private void moveHyperparameters(Expert expert) {
    int inputs = model.prior().inputs();
    move(expert, Kernel.SIGNAL);
    move(expert, Kernel.NOISE);
    for (int i = 0; i < Math.min(inputs, MOST_LENGTH_MOVES); i++) {
      move(expert, Kernel.LENGTHS + random.nextInt(inputs));
    }
  }

  /**
   * A step of a random size, since some hyperparameters are settled by the rows and others by the
   * prior alone.
   */
  private void move(Expert expert, int index) {
    double[] now = expert.curve.hyperparameters();
    double[] next = now.clone();
    next[index] +=
        2
            * model.prior().sd()[index]
            * Math.pow(expert.size(), -random.nextDouble() / 2)
            * random.nextGaussian();
    double odds = model.logPrior(index, next[index]) - model.logPrior(index, now[index]);
    if (odds > Double.NEGATIVE_INFINITY) { // and not NaN, as it is for one that is fixed
      Curve proposed = new Curve(model, next, expert.curve.rows());
      if (accepts(odds + proposed.logEvidence() - expert.curve.logEvidence())) {
        expert.curve = proposed;
      }
    }
  }

  private void moveConcentration() {
    DoubleUnaryOperator ofLog =
        alpha ->
            (experts.size() + 1) * Math.log(alpha)
                - alpha
                + LogGamma.value(alpha)
                - LogGamma.value(alpha + owners.length);
    double next = concentration * Math.exp(random.nextGaussian());
    if (accepts(ofLog.applyAsDouble(next) - ofLog.applyAsDouble(concentration))) {
      concentration = next;
    }
  }

  private boolean accepts(double logOdds) {
    return Math.log(random.nextDouble()) < logOdds;
  }

  private Expert open(Curve curve) {
    Expert expert = new Expert(region(), curve);
    experts.add(expert);
    return expert;
  }

  private void join(int row, Expert expert) {
    owners[row] = expert;
    expert.region.change(model.gateInputs()[row], 1);
    expert.curve.add(row);
  }

  private void leave(int row, Expert expert) {
    expert.region.change(model.gateInputs()[row], -1);
    expert.curve.remove(row);
    if (expert.size() == 0) {
      experts.remove(expert);
    }
  }

  private Region region() {
    return new Region(model.gateInputs()[0].length);
  }

  private static double logSumExp(double[] values) {
    double most = Double.NEGATIVE_INFINITY;
    for (double value : values) {
      most = Math.max(most, value);
    }
    double sum = 0;
    for (double value : values) {
      sum += Math.exp(value - most);
    }
    return most + Math.log(sum);
  }
}
