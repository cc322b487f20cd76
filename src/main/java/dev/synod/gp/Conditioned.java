package dev.synod.gp;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.DataType;
import dev.synod.tensor.Host;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Scope;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.stream.IntStream;

/** Many processes given their rows, and what each says of every row in an E-step. */
public final class Conditioned {
  /** Rows to predict at a time, which is enough to pay for reading a large factor. */
  public static final int CHUNK_ROWS = 512;

  private static final int LEAST_AVERAGED = 5;

  private final Points points;
  private final List<Members> members;
  private final Map<Integer, Inducing> large = new HashMap<>();
  private final Bank bank;

  /**
   * An expert with over twice {@code inducing} rows gets that many inducing points, which cost
   * about the same. If {@code averaged}, every expert gets some, and each is the mean of several
   * rows with different inputs.
   */
  public Conditioned(
      Kernel kernel,
      Points points,
      Neighbours neighbours,
      List<Members> members,
      NDArray hyperparameters,
      int inducing,
      boolean averaged) {
    this.points = points;
    this.members = members;
    for (int expert = 0; expert < members.size(); expert++) {
      Members own = members.get(expert);
      if (averaged || own.size() > 2 * inducing) {
        NDArray row = Ops.narrow(hyperparameters, 0, expert, 1);
        Members distinct = averaged ? neighbours.selectDistinct(own, 16 * inducing) : own;
        int means = Math.max(1, Math.min(inducing, distinct.size() / LEAST_AVERAGED));
        NDArray inputs =
            averaged
                ? Host.upload(
                    points.manager(),
                    neighbours.means(distinct, means, Host.doubles(row)),
                    1,
                    means,
                    points.width())
                : points
                    .gather(List.of(neighbours.spread(own, inducing, Host.doubles(row))))
                    .inputs();
        large.put(expert, Inducing.of(kernel, points, own, inputs, row));
      }
    }
    bank = new Bank(kernel, Supports.of(points, members, hyperparameters, large));
  }

  public Bank bank() {
    return bank;
  }

  /** The most that any expert's inducing points leave out, as a variance over that of its noise. */
  public double shortfall() {
    double[] noise = Host.doubles(noise());
    return large.entrySet().stream()
        .mapToDouble(
            each -> Host.doubles(each.getValue().residuals().mean())[0] / noise[each.getKey()])
        .max()
        .orElse(0);
  }

  /** Each expert's log marginal likelihood, or with inducing points a lower bound on it. */
  public double[] evidence() {
    double[] values = Host.doubles(bank.evidence());
    large.forEach((expert, summary) -> values[expert] = Host.doubles(summary.evidence())[0]);
    return values;
  }

  /**
   * Each expert's log density of the first rows' targets, {@code [experts, rows]}.
   *
   * @param wanted in that shape; see {@link Bank#at}
   * @param expected whether to give the expected log density, as variational Bayes needs, or else
   *     the predictive density with the row left out
   */
  public NDArray logDensities(NDArray wanted, boolean expected) {
    NDArray answers = wanted.toType(DataType.FLOAT64, false);
    NDArray shares = answers.zerosLike();
    NDArray residuals = answers.zerosLike();
    for (int expert = 0; expert < members.size(); expert++) {
      Inducing summary = large.get(expert);
      if (summary != null) {
        Ops.put(
            Ops.narrow(residuals, 0, expert, 1).squeeze(0),
            Host.indices(points.manager(), members.get(expert).rows()),
            summary.residuals());
      }
    }
    Members all = Members.joined(members);
    int rows = (int) wanted.size(1);
    int[] cells =
        IntStream.range(0, members.size())
            .flatMap(
                expert -> Arrays.stream(members.get(expert).rows()).map(row -> expert * rows + row))
            .toArray();
    Ops.put(
        Ops.flatView(shares),
        Host.indices(points.manager(), cells),
        Host.upload(points.manager(), all.weights(), all.size()));
    for (int start = 0; start < rows; start += CHUNK_ROWS) {
      int from = start;
      BiFunction<NDArray, Integer, NDArray> chunk =
          (array, axis) -> Ops.narrow(array, axis, from, Math.min(CHUNK_ROWS, rows - from));
      Scope.run(() -> {
        NDArray own = chunk.apply(shares, 1);
        Bank.Moments moments =
            bank.at(chunk.apply(points.inputs(), 0), chunk.apply(wanted, 1).logicalOr(own.gt(0)));
        NDArray errors = chunk.apply(points.values(), 0).sub(moments.mean());
        Ops.assign(
            chunk.apply(answers, 1),
            expected
                ? expected(errors, moments.variance())
                : leftOut(errors, moments.variance(), own, chunk.apply(residuals, 1)));
      });
    }
    return answers;
  }

  private NDArray expected(NDArray errors, NDArray variance) {
    return logNormal(errors.square().add(variance), noise());
  }

  private NDArray leftOut(NDArray errors, NDArray variance, NDArray shares, NDArray residuals) {
    NDArray own = Ops.atLeast(variance.sub(residuals), 0);
    NDArray kept =
        Ops.atLeast(Ops.affine(own.mul(shares).div(noise()), -1, 1), 1e-12); // 1 less the leverage
    return logNormal(errors.div(kept).square(), own.div(kept).add(residuals).add(noise()));
  }

  private NDArray noise() {
    return Kernel.sd(bank.supports().hyperparameters(), Kernel.NOISE).square();
  }

  private static NDArray logNormal(NDArray squares, NDArray variance) {
    return Ops.scale(squares.div(variance).add(Ops.scale(variance, 2 * Math.PI).log()), -0.5);
  }
}
