package dev.synod.infer;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.Shape;
import dev.synod.data.Rows;
import dev.synod.nn.Weights;
import dev.synod.tensor.Host;
import dev.synod.tensor.Noise;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Scope;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Records learning curves. It passes a likelihood on, adding up its values on the device, so a
 * curve costs no extra pass over the rows.
 */
final class Progress implements Likelihood {
  private final Likelihood likelihood;
  private final List<List<Optimizer.Point>> curves;
  private final NDArray totals;
  private NDArray running; // the first of the totals, one for each replica still in the stack
  private long lastStep;

  Progress(Likelihood likelihood, Weights start) {
    this.likelihood = likelihood;
    curves =
        Stream.<List<Optimizer.Point>>generate(ArrayList::new).limit(start.replicas()).toList();
    totals =
        start.manager().zeros(new Shape(start.replicas()), start.arrays().get(0).getDataType());
    running = totals;
  }

  @Override
  public NDArray mean(Weights weights, Rows batch, Noise noise) {
    NDArray mean = likelihood.mean(weights, batch, noise);
    running.addi(mean.stopGradient());
    return mean;
  }

  /** Adds a point to the curve of each of {@code replicas}, which are in the stack's order. */
  void mark(int[] replicas, long step, double @Nullable [] scores) {
    double[] sums = Host.doubles(running);
    for (int i = 0; i < replicas.length; i++) {
      double training = sums[i] / (step - lastStep);
      curves
          .get(replicas[i])
          .add(new Optimizer.Point(step, training, scores == null ? Double.NaN : scores[i]));
    }
    lastStep = step;
    Scope.run(() -> Ops.assign(totals, totals.zerosLike()));
  }

  /** Goes on with so many replicas only. */
  void keep(int count) {
    running = Ops.narrow(totals, 0, 0, count);
  }

  /** Just after a {@link #mark}. */
  void sync(State state) {
    lastStep = state.number(lastStep);
    for (List<Optimizer.Point> curve : curves) {
      double[] values =
          state.doubles(
              curve.stream()
                  .flatMapToDouble(
                      p -> DoubleStream.of((double) p.steps(), p.training(), p.validation()))
                  .toArray());
      curve.clear();
      for (int i = 0; i < values.length; i += 3) {
        curve.add(new Optimizer.Point((long) values[i], values[i + 1], values[i + 2]));
      }
    }
  }

  List<List<Optimizer.Point>> curves() {
    return curves;
  }
}
