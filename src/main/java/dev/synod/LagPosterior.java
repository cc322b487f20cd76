package dev.synod;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import dev.synod.data.Encoding;
import dev.synod.data.Lags;
import dev.synod.data.Rows;
import dev.synod.data.Scale;
import dev.synod.data.Term;
import dev.synod.infer.ConjugateRegression;
import dev.synod.tensor.Host;
import dev.synod.tensor.Matrices;
import dev.synod.tensor.Ops;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/**
 * Draws how far a series' coefficients may be from their estimates, for its forecasts to include.
 *
 * <p>Least squares underestimates persistence, most of all at a unit root. So a linear regression
 * of the target on its terms is averaged over three hypotheses, by BIC: a random walk, one with
 * drift, and no constraint. A draw is a coefficient vector less the least-squares one.
 */
final class LagPosterior {
  /** Of each target. */
  static final int DRAW_COUNT = 128;

  private static final int MAX_TERMS = 256;

  private final NDManager manager;
  private final Encoding encoding;
  private final Lags lags;
  private final int rowCount;
  private final int termCount;
  private final NDArray products; // of the terms and the targets
  private final NDArray inverse; // of the terms' part, [terms, terms]

  /**
   * A linear constraint on a target's coefficients: their dot product with the factors is the
   * value.
   */
  @SuppressWarnings("ArrayRecordComponent")
  private record Constraint(double[] factors, double value) {}

  private LagPosterior(TrainingSet data, Lags lags, NDManager manager) {
    this.manager = manager;
    this.lags = lags;
    encoding = data.encoding();
    rowCount = data.matrix().rows();
    termCount = encoding.expertInputs().size();
    Rows rows = data.matrix().upload(manager, DataType.FLOAT64);
    products =
        ConjugateRegression.products(
                new Rows(Ops.narrow(rows.terms(), 1, 0, termCount), rows.targets()))
            .squeeze(0);
    NDArray gram = Ops.narrow(Ops.narrow(products, 0, 0, termCount), 1, 0, termCount).duplicate();
    inverse = Matrices.inverse(Matrices.addToDiagonal(gram, 1e-9 * rowCount));
  }

  /**
   * {@code [draws, targets, terms]}, flattened; empty unless the model reads the lags of numbers
   * that can take any value.
   *
   * @param logLikelihood the fitted model's, in the data's units
   */
  static List<Double> drawCorrections(
      TrainingSet data, Spec spec, double logLikelihood, NDManager manager) {
    boolean isUnbounded =
        spec.is(Option.FAMILY, Choices.Family.GAUSSIAN)
            || spec.is(Option.FAMILY, Choices.Family.STUDENT_T);
    List<Term> terms = data.encoding().terms();
    if (data.series() == null
        || !isUnbounded
        || terms.size() > Math.min(MAX_TERMS, data.matrix().rows() / 2)) {
      return List.of();
    }
    Lags lags = data.series().lags();
    if (lags.count() == 0 || terms.stream().noneMatch(term -> lags.names().contains(term.name()))) {
      return List.of();
    }
    LagPosterior posterior = new LagPosterior(data, lags, manager);
    SplittableRandom random = new SplittableRandom(spec.get(Option.SEED));
    // Draws of the weights already differ from path to path.
    double spread = spec.has(Option.DRAWS) ? 0 : 1;
    // That of a normal with the model's likelihood. Several targets share one, so theirs is
    // unknown.
    double noiseVariance =
        data.encoding().targets().size() > 1
            ? Double.POSITIVE_INFINITY
            : Math.exp(2 * (data.encoding().logJacobian() - logLikelihood / data.total()) - 1)
                / (2 * Math.PI);
    List<NDArray> ofTargets =
        IntStream.range(0, data.encoding().targets().size())
            .mapToObj(target -> posterior.draw(target, spread, noiseVariance, random).expandDims(1))
            .toList();
    double[] corrections = Host.doubles(Ops.concat(ofTargets, 1));
    return Arrays.stream(corrections).allMatch(Double::isFinite)
        ? Arrays.stream(corrections).boxed().toList()
        : List.of();
  }

  /** {@code [draws, terms]}, shrunk by as much as the model's noise is under the regression's. */
  private NDArray draw(int target, double spread, double noiseVariance, SplittableRandom random) {
    NDArray ofTarget = Ops.narrow(products, 0, termCount + target, 1);
    NDArray cross = Ops.narrow(ofTarget, 1, 0, termCount);
    NDArray estimate = cross.matMul(inverse); // [1, terms]
    double squares =
        Host.doubles(ofTarget)[termCount + target] - Host.doubles(estimate.mul(cross).sum())[0];
    NDArray covariance = Ops.scale(inverse, Math.max(squares / (rowCount - termCount), 1e-14));
    double[] half =
        IntStream.range(0, DRAW_COUNT / 2 * termCount)
            .mapToDouble(_ -> spread * random.nextGaussian())
            .toArray();
    NDArray normal = Host.upload(manager, half, DRAW_COUNT / 2, 1, termCount);
    NDArray free =
        Ops.concat(List.of(normal, normal.neg()), 1)
            .reshape(DRAW_COUNT, termCount)
            .matMul(Matrices.transposed(Matrices.cholesky(covariance)))
            .add(estimate);

    Constraint unitRoot = constrainPersistence(target);
    List<List<Constraint>> hypotheses =
        List.of(List.of(unitRoot, constrainDrift(target)), List.of(unitRoot));
    double[] logOdds =
        hypotheses.stream()
            .mapToDouble(each -> computeLogOdds(each, estimate, covariance))
            .toArray();
    double total = 1 + Arrays.stream(logOdds).map(Math::exp).sum();
    List<NDArray> parts = new ArrayList<>();
    int start = 0;
    for (int i = 0; i < logOdds.length; i++) {
      int count =
          Math.min(
              DRAW_COUNT - start,
              2 * (int) Math.round(DRAW_COUNT * Math.exp(logOdds[i]) / total / 2));
      parts.add(Ops.narrow(condition(free, hypotheses.get(i), covariance), 0, start, count));
      start += count;
    }
    // A draw is no more explosive than the estimate, or a few paths would swamp a long forecast.
    NDArray factors = Host.upload(manager, unitRoot.factors, termCount, 1);
    double limit = Math.max(1, Host.doubles(estimate.matMul(factors))[0]);
    NDArray bounded =
        Ops.where(
            free.matMul(factors).gt(limit),
            condition(free, List.of(new Constraint(unitRoot.factors, limit)), covariance),
            free);
    parts.add(Ops.narrow(bounded, 0, start, DRAW_COUNT - start));
    return Ops.scale(
        Ops.concat(parts, 0).sub(estimate),
        Math.sqrt(Math.min(1, noiseVariance * rowCount / Math.max(squares, 1e-14))));
  }

  /** The weights of the target's own lags sum to 1, in its own units. */
  private Constraint constrainPersistence(int target) {
    double sd = encoding.targets().get(target).scale().sd();
    return new Constraint(
        encoding.terms().stream()
            .mapToDouble(term -> isOwnLag(term, target) ? sd * term.polynomial().get(1) : 0)
            .toArray(),
        1);
  }

  /** With every lag at the target's mean, and the other terms at theirs, it stays there. */
  private Constraint constrainDrift(int target) {
    Scale scale = encoding.targets().get(target).scale();
    return new Constraint(
        encoding.terms().stream()
            .mapToDouble(term ->
                isOwnLag(term, target)
                    ? term.polynomial().get(0) + scale.center() * term.polynomial().get(1)
                    : term.power() == 0 ? 1 : 0)
            .toArray(),
        0);
  }

  private boolean isOwnLag(Term term, int target) {
    return new Lags(List.of(lags.targets().get(target)), lags.count())
        .names()
        .contains(term.name());
  }

  /** Against no constraint, by BIC. */
  private double computeLogOdds(
      List<Constraint> constraints, NDArray estimate, NDArray covariance) {
    NDArray shift = condition(estimate, constraints, covariance).sub(estimate);
    double wald =
        Host.doubles(shift.matMul(Matrices.solve(covariance, Matrices.transposed(shift))))[0];
    return (constraints.size() * Math.log(rowCount)
            - rowCount * Math.log1p(wald / (rowCount - termCount)))
        / 2;
  }

  /** Turns normal draws {@code [n, terms]} into draws that satisfy the constraints. */
  private NDArray condition(NDArray draws, List<Constraint> constraints, NDArray covariance) {
    int count = constraints.size();
    NDArray factors =
        Host.upload(
            manager,
            constraints.stream().flatMapToDouble(each -> Arrays.stream(each.factors)).toArray(),
            count,
            termCount);
    NDArray values =
        Host.upload(
            manager, constraints.stream().mapToDouble(Constraint::value).toArray(), 1, count);
    NDArray cross = factors.matMul(covariance);
    NDArray gain = Matrices.solve(cross.matMul(Matrices.transposed(factors)), cross);
    return draws.add(values.sub(draws.matMul(Matrices.transposed(factors))).matMul(gain));
  }
}
