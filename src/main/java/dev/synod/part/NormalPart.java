package dev.synod.part;

import ai.djl.ndarray.NDArray;
import ai.djl.nn.Parameter;
import dev.synod.data.Rows;
import dev.synod.model.MeanField;
import dev.synod.nn.Weights;
import dev.synod.tensor.Matrices;
import dev.synod.tensor.Ops;
import java.util.List;
import java.util.Map;

/**
 * Normal factors of a {@link MeanField}, for gates and experts alike. The bound's gradient in a
 * covariance is half of what its precision is too large by, so the update needs no statistics. It
 * is the closed form wherever the bound is quadratic (Knowles and Minka).
 *
 * @param reach see {@link Grams#restrain}; infinite for an exact step
 */
record NormalPart(MeanField.Normals normals, Hyperprior prior, double reach) implements Part {
  @Override
  public List<NDArray> statistics(Weights at, Rows rows, Shares shares) {
    return List.of();
  }

  @Override
  public List<NDArray> metric(Weights at, List<NDArray> statistics) {
    return List.of();
  }

  @Override
  public Map<Parameter, NDArray> step(Weights at, Weights gradient, List<NDArray> metric) {
    NDArray covariance = normals.covariance(at::get);
    NDArray slope = gradient.get(normals.spread());
    NDArray precision = Matrices.inverse(covariance).sub(slope).sub(Matrices.transposed(slope));
    // Acceleration can ask for a negative precision.
    Matrices.Factor factor = Matrices.factor(precision);
    NDArray whitener = factor.whitener();
    NDArray sound =
        factor
            .logDeterminant()
            .isNaN()
            .logicalNot()
            .reshape(factor.logDeterminant().getShape().add(1, 1));
    NDArray next = Ops.where(sound, Matrices.transposed(whitener).matMul(whitener), covariance);
    NDArray change = Grams.times(next, normals.masked(at::get, gradient.get(normals.weight())));
    return Map.of(
        normals.weight(),
        Double.isInfinite(reach) ? change : Grams.restrain(change, normals.mean(at::get), reach),
        normals.spread(),
        normals.masked(at::get, next.sub(covariance)));
  }

  /** Minus the divergence from the prior. */
  @Override
  public List<NDArray> logPrior(Weights at) {
    NDArray held =
        normals.covariance(at::get).reshape(at.replicas(), -1, normals.terms(), normals.terms());
    NDArray covariance = Ops.scale(held.add(Matrices.transposed(held)), 0.5);
    NDArray squares =
        normals
            .mean(at::get)
            .square()
            .reshape(at.replicas(), -1, normals.terms())
            .add(Matrices.diagonal(covariance));
    NDArray entropy =
        Ops.affine(Matrices.factor(covariance).logDeterminant(), 0.5, normals.terms() / 2.0);
    return List.of(
        normals.masked(
            at::get, prior.expected(squares, Matrices.diagonal(covariance)).add(entropy)));
  }

  @Override
  public boolean needsRows() {
    return prior instanceof Hyperprior.Relevance;
  }

  @Override
  public long valuesPerRow() {
    return 0;
  }

  @Override
  public long metricSize() {
    return 8 * normals.spread().getShape().slice(1).size();
  } // the accelerator's copies
}
