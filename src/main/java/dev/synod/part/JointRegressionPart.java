package dev.synod.part;

import ai.djl.ndarray.NDArray;
import ai.djl.nn.Parameter;
import dev.synod.data.Rows;
import dev.synod.family.JointGaussian;
import dev.synod.nn.Weights;
import dev.synod.tensor.Host;
import dev.synod.tensor.Matrices;
import dev.synod.tensor.Ops;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Multivariate normal regressions with full covariances, in closed form: experts with several
 * targets, or the regions of a localized gate, whose only term is the intercept.
 *
 * @param weight {@code [replicas, experts, targets, terms]}
 * @param shape the covariances, as the family holds them
 */
record JointRegressionPart(
    JointGaussian family,
    Parameter weight,
    Parameter shape,
    Role role,
    CoefficientPrior prior,
    NoisePrior noise)
    implements Part {
  /** What the distributions are. */
  enum Role {
    EXPERTS,
    REGIONS,
    STATES
  }

  @Override
  public boolean needsRows() {
    return role != Role.STATES;
  }

  @Override
  public List<NDArray> statistics(Weights at, Rows rows, Shares shares) {
    // The experts' terms come first in a row, and the intercept first of those.
    return List.of(
        Grams.of(
            role == Role.REGIONS ? shares.ofGate() : shares.ofExperts(),
            Ops.narrow(rows.terms(), 1, 0, terms())));
  }

  @Override
  public List<NDArray> metric(Weights at, List<NDArray> statistics) {
    NDArray gram = statistics.get(0);
    NDArray whitener = family.whitener(at.get(shape));
    NDArray inverseCovariance = Matrices.transposed(whitener).matMul(whitener);
    long size = family.outputs() * terms();
    NDArray kronecker =
        inverseCovariance
            .expandDims(3)
            .expandDims(5)
            .mul(gram.expandDims(2).expandDims(4))
            .reshape(gram.size(0), -1, size, size);
    return List.of(prior.invert(kronecker, at.get(weight).flatten(2, 3)), gram);
  }

  @Override
  public Map<Parameter, NDArray> step(Weights at, Weights gradient, List<NDArray> metric) {
    NDArray change =
        Grams.times(metric.get(0), gradient.get(weight).flatten(2, 3))
            .reshape(at.get(weight).getShape());
    NDArray gram = metric.get(1);
    NDArray whitener = family.whitener(at.get(shape));
    NDArray moved = whitener.matMul(change);
    NDArray explained = moved.matMul(gram).matMul(Matrices.transposed(moved));
    NDArray count =
        noise.count(
            Ops.narrow(Ops.narrow(gram, 2, 0, 1), 3, 0, 1),
            Ops.min(logSds(at).abs(), 2).expandDims(2).expandDims(3));
    NDArray excess =
        excessScatter(whitener, family.square(gradient.get(shape))).sub(explained).div(count);
    // The new covariance of the residuals as they are whitened now, kept positive definite.
    Matrices.Eigen eigen = Matrices.eigen(Ops.finite(excess));
    NDArray values = Ops.atLeast(Ops.shift(eigen.values(), 1), RegressionPart.MOST_SHRINKAGE);
    NDArray covariance =
        eigen.vectors().mul(values.expandDims(2)).matMul(Matrices.transposed(eigen.vectors()));
    NDArray next = Matrices.solveLower(Matrices.cholesky(covariance), whitener);
    NDArray diagonal = Matrices.diagonal(next);
    NDArray square =
        Matrices.belowDiagonal(next.div(diagonal.expandDims(3)))
            .sub(Matrices.fromDiagonal(diagonal.log()));
    return Map.of(weight, change, shape, square.flatten(2, 3).sub(at.get(shape)));
  }

  @Override
  public List<NDArray> logPrior(Weights at) {
    List<NDArray> terms = new ArrayList<>(prior.logDensity(at.get(weight)));
    terms.addAll(
        noise.logDensity(logSds(at), () -> Ops.sum(family.whitener(at.get(shape)).square(), 3)));
    return terms;
  }

  @Override
  public Map<Parameter, NDArray> floors(Weights at) {
    int step = family.outputs() + 1;
    double[] floors =
        IntStream.range(0, family.shapes())
            .mapToDouble(i ->
                i % step == 0
                    ? Math.log(family.leastSds().get(i / step))
                    : Double.NEGATIVE_INFINITY)
            .toArray();
    return Map.of(shape, Host.upload(at.manager(), floors, floors.length));
  }

  @Override
  public Map<Parameter, NDArray> effective(Weights changes) {
    NDArray square = family.square(changes.get(shape));
    return Map.of(
        shape,
        Matrices.belowDiagonal(square)
            .add(Matrices.fromDiagonal(Matrices.diagonal(square)))
            .flatten(2, 3));
  }

  @Override
  public @Nullable NDArray collapsed(Weights at, NDArray rows) {
    // Under its prior a region cannot shrink to a point, and one may need to hold an outlier.
    return role != Role.EXPERTS && noise.rows() > 0
        ? null
        : NoisePrior.collapsed(logSds(at), rows, terms() + family.outputs() - 1);
  }

  @Override
  public long valuesPerRow() {
    return weight.getShape().get(1) * Grams.valuesPerRow(terms());
  }

  @Override
  public long metricSize() {
    return weight.getShape().get(1) * family.shapes() * terms() * terms();
  }

  /** The whitened residuals' cross-products, less the identity for each row, from the gradient. */
  private static NDArray excessScatter(NDArray whitener, NDArray gradient) {
    NDArray crossed =
        Matrices.belowDiagonal(gradient).div(Matrices.diagonal(whitener).expandDims(3)).neg();
    NDArray below = Matrices.belowDiagonal(crossed.matMul(Matrices.transposed(whitener)));
    return below
        .add(Matrices.transposed(below))
        .add(Matrices.fromDiagonal(Matrices.diagonal(gradient)));
  }

  private NDArray logSds(Weights at) {
    return Matrices.diagonal(family.square(at.get(shape)));
  }

  private long terms() {
    return weight.getShape().tail();
  }
}
