package dev.synod.select;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.Shape;
import dev.synod.gp.Bank;
import dev.synod.gp.Evidence;
import dev.synod.gp.Kernel;
import dev.synod.gp.KernelPrior;
import dev.synod.gp.Members;
import dev.synod.gp.Points;
import dev.synod.gp.Supports;
import dev.synod.infer.Checkpoint;
import dev.synod.infer.KernelClimb;
import dev.synod.infer.Meter;
import dev.synod.tensor.Host;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Scope;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.IntStream;

/**
 * Guards a process that has few rows for each length scale, whose likeliest hyperparameters fit the
 * rows far better than they predict. Cross-validation chooses how alike the length scales must be,
 * and the least noise that makes the intervals honest.
 */
public record Shrinkage(Kernel kernel, Points points) {
  private static final int ROWS_PER_INPUT = 20; // under which it is needed
  private static final int MOST_ROWS = 640;
  private static final int FOLDS = 5;
  private static final int SWEEPS = 40;
  // A shift of the log length scales' centre, and their sd. The firmest comes first, and wins a
  // tie.
  private static final double[][] LENGTHS = {{0, 0.3}, {0.8, 0.3}, {0.8, 1}, {0, 3}};

  private record Trial(KernelPrior prior, double nll) {}

  /**
   * The prior to use in place of {@code vague}; that itself if there are rows enough. They must be
   * in a random order.
   */
  public KernelPrior of(KernelPrior vague) {
    if (points.width() < 3
        || points.count() < 2 * FOLDS
        || points.count() >= ROWS_PER_INPUT * points.width()) {
      return vague;
    }
    return Arrays.stream(LENGTHS)
        .map(lengths -> Scope.call(() -> crossValidate(vague.withLengths(lengths[0], lengths[1]))))
        .filter(trial -> Double.isFinite(trial.nll))
        .min(Comparator.comparingDouble(Trial::nll))
        .map(Trial::prior)
        .orElse(vague);
  }

  private Trial crossValidate(KernelPrior prior) {
    int rows = Math.min(points.count(), MOST_ROWS);
    List<Members> folds =
        IntStream.range(0, FOLDS)
            .mapToObj(fold ->
                Members.whole(
                    IntStream.range(0, rows).filter(row -> row % FOLDS != fold).toArray()))
            .toList();
    NDArray start =
        Ops.repeatEach(
            Host.upload(points.manager(), prior.center(), 1, prior.center().length), FOLDS);
    NDArray fitted =
        new KernelClimb(new Evidence(kernel, points, folds.stream().map(List::of).toList()), prior)
            .run(start, SWEEPS, 0.01, new Meter(done -> {}), Checkpoint.NONE)
            .weights()
            .learned()
            .get(0);
    Bank.Moments moments =
        new Bank(kernel, Supports.exact(points, folds, fitted))
            .at(
                Ops.narrow(points.inputs(), 0, 0, rows),
                points.manager().ones(new Shape(FOLDS, rows)).gt(0));
    NDArray held =
        Host.indices(
            points.manager(),
            IntStream.range(0, rows).map(row -> row % FOLDS * rows + row).toArray());
    NDArray noise = Kernel.sd(fitted, Kernel.NOISE).square();
    double[] squares =
        Host.doubles(
            Ops.take(moments.mean().flatten(), 0, held)
                .sub(Ops.narrow(points.values(), 0, 0, rows))
                .square());
    double[] variances = Host.doubles(Ops.take(moments.variance().add(noise).flatten(), 0, held));

    DoubleUnaryOperator nll =
        extra ->
            IntStream.range(0, rows)
                .mapToDouble(row ->
                    squares[row] / (variances[row] + extra) + Math.log(variances[row] + extra))
                .sum();
    double error = Arrays.stream(squares).sum() / rows;
    double extra =
        IntStream.rangeClosed(0, 20)
            .mapToObj(i -> error * i * i / 400)
            .min(Comparator.comparingDouble(nll::applyAsDouble))
            .orElseThrow();
    double least = extra == 0 ? 0 : Math.sqrt(extra + Host.doubles(noise.mean())[0]);
    return new Trial(
        new KernelPrior(prior.center(), prior.sd(), Math.max(prior.leastNoiseSd(), least)),
        nll.applyAsDouble(extra));
  }
}
