package dev.synod.gp;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import dev.synod.tensor.Host;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Scope;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Many fitted processes, ready to predict. */
public final class Bank {
  private static final int LARGE =
      384; // points, from which a process skips the rows that do not want it

  private final Kernel kernel;
  private final Supports supports;
  private final List<Posterior> batches = new ArrayList<>();
  private final NDArray evidence;

  /** Of each process at each row, {@code [experts, rows]}, without the noise. */
  public record Moments(NDArray mean, NDArray variance) {}

  /** Solves the exact ones' equations. */
  public Bank(Kernel kernel, Supports supports) {
    this.kernel = kernel;
    this.supports = supports;
    evidence = Ops.sum(supports.hyperparameters(), 1).zerosLike();
    double[] weights = Host.doubles(supports.weights());
    List<Members> exact = new ArrayList<>();
    int first = 0;
    long cells = 0;
    for (int size : supports.sizes()) {
      if (size < 0) {
        batches.add(summarized(exact.size(), first, -size, cells));
        cells += (long) size * size;
      }
      int count = Math.max(0, size);
      exact.add(
          new Members(
              Members.range(first, count).rows(),
              Arrays.copyOfRange(weights, first, first + count)));
      first += Math.abs(size);
    }
    for (int[] experts : supports.points().plan(exact)) {
      batches.add(Posterior.of(Scope.arrays(() -> solve(experts, exact).arrays())));
    }
  }

  public Supports supports() {
    return supports;
  }

  /** The arrays that it has made, which must last as long as it does. */
  public Stream<NDArray> made() {
    return batches.stream().flatMap(batch -> batch.arrays().stream());
  }

  /** {@code [experts]}: see {@link ExactSystem#evidence}; 0 for one with inducing points. */
  NDArray evidence() {
    return evidence;
  }

  /**
   * At {@code [rows, inputs]}.
   *
   * @param wanted {@code [experts, rows]}; where it is false, a large process answers with its
   *     prior
   */
  public Moments at(NDArray inputs, NDArray wanted) {
    NDArray answers =
        inputs.getManager().zeros(new Shape(wanted.size(0), 2, wanted.size(1)), DataType.FLOAT64);
    batches.forEach(batch -> Scope.run(() -> answer(batch, inputs, wanted, answers)));
    NDArray left = Ops.atLeast(Ops.affine(Ops.narrow(answers, 1, 1, 1).squeeze(1), -1, 1), 0);
    return new Moments(
        Ops.narrow(answers, 1, 0, 1).squeeze(1),
        left.mul(Kernel.sd(supports.hyperparameters(), Kernel.SIGNAL).square()));
  }

  private void answer(Posterior batch, NDArray inputs, NDArray wanted, NDArray answers) {
    NDArray hyperparameters = Ops.take(supports.hyperparameters(), 0, batch.experts());
    UnaryOperator<NDArray> ask =
        some -> batch.at(kernel, Kernel.scaled(some.expandDims(0), hyperparameters));
    if (batch.experts().size() > 1 || batch.points().size(1) < LARGE) {
      Ops.put(answers, batch.experts(), ask.apply(inputs));
      return;
    }
    NDArray rows = Ops.take(wanted, 0, batch.experts()).flatten().nonzero().flatten();
    if (rows.size() > 0) {
      NDArray found = ask.apply(Ops.take(inputs, 0, rows));
      Ops.put(
          answers,
          batch.experts(),
          Ops.scatterAdd(
              Ops.narrow(answers, 0, 0, 1).zerosLike(),
              2,
              rows.broadcast(found.getShape()),
              found));
    }
  }

  private Posterior solve(int[] experts, List<Members> members) {
    NDArray indices = Host.indices(evidence.getManager(), experts);
    NDArray hyperparameters = Ops.take(supports.hyperparameters(), 0, indices);
    ExactSystem system =
        new ExactSystem(
            kernel,
            supports.points().gather(Arrays.stream(experts).mapToObj(members::get).toList()),
            hyperparameters);
    Ops.put(evidence, indices, system.evidence());
    return system.posterior(indices, Kernel.sd(hyperparameters, Kernel.SIGNAL));
  }

  private Posterior summarized(int expert, int first, int size, long cells) {
    NDArray coefficients =
        Ops.narrow(supports.points().values(), 0, first, size).reshape(1, size, 1);
    return new Posterior(
        Host.indices(evidence.getManager(), expert),
        Kernel.scaled(
            Ops.narrow(supports.points().inputs(), 0, first, size).expandDims(0),
            Ops.narrow(supports.hyperparameters(), 0, expert, 1)),
        coefficients,
        coefficients.onesLike(),
        Ops.narrow(Objects.requireNonNull(supports.factors()), 0, cells, (long) size * size)
            .reshape(1, size, size));
  }
}
