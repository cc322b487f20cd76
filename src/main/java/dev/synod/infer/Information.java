package dev.synod.infer;

import ai.djl.ndarray.NDArray;
import dev.synod.data.Observations;
import dev.synod.nn.Weights;
import dev.synod.tensor.Host;
import dev.synod.tensor.Matrices;
import dev.synod.tensor.Ops;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Standard errors from the observed information.
 *
 * @param spread replicas whose outer products sum to the covariance of the estimates
 * @param flat replicas that span the directions in which the objective is level or not at a
 *     maximum; null if there are none
 */
public record Information(Weights spread, @Nullable Weights flat) {
  private static final double AT_LIMIT = 2e-6;
  private static final double LEAST_CURVATURE = 1e-6; // a standard error of 1,000, standardised

  /** At one replica's mode. A parameter that is held at its limit counts as known. */
  public static Information at(Sweep sweep, Observations data, Weights mode) {
    NDArray center = Weights.flatten(mode.learned());
    NDArray identity = Matrices.identity(center, center.size());
    Weights axes = mode.unflatten(identity);
    NDArray projection =
        sweep
            .gather(axes, part -> part.effective(axes), array -> array)
            .mul(Box.of(sweep, mode).inside(center, AT_LIMIT));
    NDArray hessian =
        projection.matMul(new Hessian(sweep, data, mode).compute()).matMul(projection);
    // What has no effect is given a curvature, which no reported contrast feels.
    NDArray information =
        Ops.addScaled(
            Ops.scale(hessian.add(hessian.transpose()), -0.5),
            identity.sub(projection),
            data.total());
    Matrices.Eigen eigen = Matrices.eigen(Ops.finite(information));
    long level =
        Arrays.stream(Host.doubles(eigen.values()))
            .filter(value -> value < LEAST_CURVATURE)
            .count();
    NDArray directions = eigen.vectors().transpose().matMul(projection);
    NDArray sds =
        Ops.rsqrt(Ops.atLeast(eigen.values(), LEAST_CURVATURE))
            .mul(eigen.values().gte(LEAST_CURVATURE));
    return new Information(
        mode.unflatten(directions.mul(sds.expandDims(1))),
        level == 0 ? null : mode.unflatten(Ops.narrow(directions, 0, 0, level)));
  }
}
