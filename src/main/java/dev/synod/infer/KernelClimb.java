package dev.synod.infer;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Parameter;
import dev.synod.gp.Evidence;
import dev.synod.gp.KernelPrior;
import dev.synod.nn.Weights;
import dev.synod.tensor.Host;
import dev.synod.tensor.Indexing;
import dev.synod.tensor.Matrices;
import dev.synod.tensor.Ops;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The M-step of Gaussian-process experts. Each is a replica of a {@link SweepLoop}, and leaves when
 * it is done.
 */
public record KernelClimb(Evidence evidence, KernelPrior prior) implements Landscape {
  private static final int PLAIN_SWEEPS = 8;
  private static final double LONGEST_STEP = 1.5; // in any log

  private static final Parameter KERNEL = parameter("kernel", true);
  private static final Parameter EXPERT = parameter("expert", false);

  /**
   * Climbs from {@code [experts, hyperparameters]}, which is what the result's only learned array
   * is.
   */
  public Climb.Result run(
      NDArray start, int sweeps, double tolerance, Meter meter, Checkpoint checkpoint) {
    int experts = (int) start.size(0);
    return SweepLoop.run(
        this,
        new Weights(List.of(KERNEL, EXPERT), List.of(start, Indexing.count(start, experts))),
        Collections.nCopies(experts, 1),
        new Climb(
            sweeps,
            PLAIN_SWEEPS,
            0,
            tolerance,
            IntStream.range(0, experts).boxed().toList(),
            Double.NEGATIVE_INFINITY),
        meter,
        checkpoint);
  }

  /** Less its constant, {@code [experts]}. */
  public NDArray logPrior(NDArray hyperparameters) {
    return Ops.scale(
        Ops.sum(
            hyperparameters
                .sub(row(hyperparameters, prior.center()))
                .div(row(hyperparameters, prior.sd()))
                .square(),
            1),
        -0.5);
  }

  @Override
  public Pass over(Weights at, boolean withMetrics) {
    NDArray kernel = at.get(KERNEL);
    Evidence.Local local =
        evidence.at(
            Arrays.stream(Host.longs(at.get(EXPERT))).mapToInt(i -> (int) i).toArray(), kernel);
    NDArray precision = row(kernel, prior.sd()).pow(-2);
    return new Pass(
        local.value().add(logPrior(kernel)),
        Ops.addProduct(local.gradient(), kernel.sub(row(kernel, prior.center())), precision, -1),
        at.manager().ones(new Shape(at.replicas(), 2, 1), DataType.FLOAT64),
        List.of(
            List.of(Matrices.inverse(local.information().add(Matrices.fromDiagonal(precision))))));
  }

  @Override
  public NDArray step(Weights at, NDArray gradient, List<List<NDArray>> metrics) {
    NDArray step = metrics.get(0).get(0).batchMatMul(gradient.expandDims(2)).squeeze(2);
    return step.div(
        Ops.atLeast(Ops.scale(Ops.max(step.abs(), 1), 1 / LONGEST_STEP), 1).expandDims(1));
  }

  @Override
  public Box box(Weights stack) {
    return new Box(row(stack.get(KERNEL), prior.least()), row(stack.get(KERNEL), prior.most()));
  }

  @Override
  public NDArray states(Weights at, NDArray rows) {
    return rows.zerosLike();
  }

  @Override
  public int rows() {
    return evidence.rows();
  }

  private static NDArray row(NDArray like, double[] values) {
    return Host.upload(like.getManager(), values, 1, values.length);
  }

  private static Parameter parameter(String name, boolean learned) {
    return Parameter.builder()
        .setName(name)
        .setType(Parameter.Type.OTHER)
        .optRequiresGrad(learned)
        .build();
  }
}
