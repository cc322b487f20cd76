package dev.synod.part;

import ai.djl.ndarray.NDArray;
import ai.djl.nn.Parameter;
import dev.synod.data.Rows;
import dev.synod.family.Distribution;
import dev.synod.family.Student;
import dev.synod.model.Mixture;
import dev.synod.nn.Weights;
import dev.synod.tensor.Host;
import dev.synod.tensor.Noise;
import dev.synod.tensor.Ops;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Linear experts with one output, by weighted least squares. For Gaussian and Student's t experts
 * that is the exact M-step, and their scale has a closed form too. For Poisson and Bernoulli
 * experts it is one step of IRLS, which is Newton's.
 *
 * @param fixedCurvature a bound to use in place of each row's own; 0 for none
 * @param reach see {@link Grams#restrain}; infinite for an exact step
 */
record RegressionPart(
    Mixture mixture, CoefficientPrior prior, NoisePrior noise, double fixedCurvature, double reach)
    implements Part {
  // A variance may shrink only this much in a sweep, since acceleration can ask for a negative one.
  static final double MOST_SHRINKAGE = 1e-2;
  private static final CoefficientPrior OF_SHAPE = CoefficientPrior.normal(2);

  @Override
  public List<NDArray> statistics(Weights at, Rows rows, Shares shares) {
    NDArray weights =
        fixedCurvature > 0
            ? Ops.scale(shares.ofExperts(), fixedCurvature)
            : shares
                .ofExperts()
                .mul(
                    ((Distribution.Curved) mixture.members(at.store(Noise.ENGINE), rows.terms()))
                        .curvature(rows.targets()));
    return List.of(
        Grams.of(weights, mixture.inputs().ofExperts(rows.terms())),
        Ops.sum(shares.ofExperts(), 2));
  }

  @Override
  public List<NDArray> metric(Weights at, List<NDArray> statistics) {
    return List.of(prior.invert(statistics.get(0), at.get(weight()).squeeze(2)), statistics.get(1));
  }

  @Override
  public Map<Parameter, NDArray> step(Weights at, Weights gradient, List<NDArray> metric) {
    NDArray slope = gradient.get(weight()).squeeze(2);
    NDArray change = Grams.times(metric.get(0), slope).expandDims(2);
    Map<Parameter, NDArray> steps = new HashMap<>();
    steps.put(
        weight(),
        Double.isInfinite(reach) ? change : Grams.restrain(change, at.get(weight()), reach));
    NDArray mass = metric.get(1);
    Parameter logScale = mixture.logScale();
    if (logScale != null) {
      // The gradient is (sum of squares) / variance - count, and the coefficients' step explains
      // some.
      NDArray excess = gradient.get(logScale).sub(Ops.sum(change.squeeze(2).mul(slope), 2));
      steps.put(
          logScale,
          Ops.scale(
              Ops.atLeast(
                      Ops.shift(excess.div(noise.count(mass, at.get(logScale))), 1), MOST_SHRINKAGE)
                  .log(),
              0.5));
    }
    Parameter shape = mixture.shape();
    if (shape != null) {
      // Within a quarter, the Fisher information for the log of the degrees of freedom.
      NDArray perRow = Ops.scale(Ops.shift(Student.degrees(at.get(shape)), 2).square(), 1 / 3.5);
      NDArray information =
          Ops.shift(mass.expandDims(2).div(perRow), Math.pow(shapePrior().scale(), -2) + 1e-8);
      steps.put(shape, Ops.within(gradient.get(shape).div(information), 1));
    }
    return steps;
  }

  @Override
  public List<NDArray> logPrior(Weights at) {
    List<NDArray> terms = new ArrayList<>(prior.logDensity(at.get(weight())));
    Parameter logScale = mixture.logScale();
    if (logScale != null) {
      terms.addAll(noise.logDensity(at.get(logScale), () -> Ops.scale(at.get(logScale), -2).exp()));
    }
    Parameter shape = mixture.shape();
    if (shape != null) {
      terms.addAll(shapePrior().logDensity(at.get(shape)));
    }
    return terms;
  }

  @Override
  public Map<Parameter, NDArray> floors(Weights at) {
    Map<Parameter, NDArray> floors = new HashMap<>(shapeLimit(at, Student.LEAST_SHAPE));
    Parameter logScale = mixture.logScale();
    if (logScale != null) {
      floors.put(logScale, leastLogScale(mixture, at));
    }
    return floors;
  }

  @Override
  public Map<Parameter, NDArray> ceilings(Weights at) {
    return shapeLimit(at, Student.MOST_SHAPE);
  }

  @Override
  public @Nullable NDArray collapsed(Weights at, NDArray rows) {
    Parameter logScale = mixture.logScale();
    return logScale == null
        ? null
        : NoisePrior.collapsed(at.get(logScale).expandDims(2), rows, terms());
  }

  @Override
  public long valuesPerRow() {
    return mixture.gate().experts() * Grams.valuesPerRow(terms());
  }

  @Override
  public long metricSize() {
    return mixture.gate().experts() * terms() * terms();
  }

  static NDArray leastLogScale(Mixture mixture, Weights at) {
    return mixture.family().limit(Host.upload(at.manager(), new double[] {-1e9}, 1));
  }

  private Map<Parameter, NDArray> shapeLimit(Weights at, double limit) {
    Parameter shape = mixture.shape();
    return shape == null
        ? Map.of()
        : Map.of(shape, Host.upload(at.manager(), new double[] {limit}, 1));
  }

  private CoefficientPrior shapePrior() {
    return prior.isFlat() ? prior : OF_SHAPE;
  }

  private long terms() {
    return mixture.inputs().expertTerms();
  }

  private Parameter weight() {
    return mixture.experts().firstWeight();
  }
}
