package dev.synod.infer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.training.ParameterStore;
import dev.synod.Fixtures;
import dev.synod.Regimes;
import dev.synod.data.Observations;
import dev.synod.data.RowWeights;
import dev.synod.data.Rows;
import dev.synod.family.JointGaussian;
import dev.synod.model.Channels;
import dev.synod.model.Inputs;
import dev.synod.model.LocalizedGate;
import dev.synod.model.Mixture;
import dev.synod.model.Mixtures;
import dev.synod.nn.Weights;
import dev.synod.part.CoefficientPrior;
import dev.synod.part.Parts;
import dev.synod.part.Solver;
import dev.synod.tensor.Host;
import dev.synod.tensor.Matrices;
import dev.synod.tensor.Noise;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Torch;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.IntToDoubleFunction;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.statistics.distribution.NormalDistribution;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** The sweep loop, held to the blocks' own likelihood and to plain loops. */
class SweepTest {
  private static final int ROWS = 150;

  private final NDManager manager = Fixtures.manager();
  private final Random random = new Random(1);

  @AfterEach
  void close() {
    manager.close();
  }

  static Stream<Arguments> models() {
    List<Arguments> all = new ArrayList<>();
    for (String gate : List.of("softmax", "tree", "localized")) {
      for (String family :
          List.of("gaussian", "student", "poisson", "bernoulli", "categorical", "joint")) {
        for (Solver solver : Solver.values()) {
          all.add(Arguments.of(new Mixtures(gate, false, family, false), solver));
        }
      }
    }
    return all.stream();
  }

  @ParameterizedTest
  @MethodSource("models")
  void theObjectiveNeverFalls(Mixtures kind, Solver solver) {
    Mixture stack = kind.build(3, 2);
    Rows rows = rows(kind);
    Weights weights = Mixtures.weights(stack, manager, random);
    double[] first = objective(stack, weights, rows);
    double[] before = first;

    // Plain sweeps, a few at a time, and then accelerated ones; each measured from outside.
    for (Climb climb :
        List.of(
            Climb.exactly(1),
            Climb.exactly(1),
            Climb.exactly(4),
            new Climb(15, 0, 0, 0, List.of(), 0))) {
      Climb.Result result =
          climb(
              stack,
              new Parts(solver, CoefficientPrior.NONE, Double.POSITIVE_INFINITY, ROWS),
              rows,
              weights,
              climb);
      weights = result.weights();
      double[] after = objective(stack, weights, rows);
      for (int r = 0; r < 2; r++) {
        assertThat(result.outcomes().get(r).trace()).isSorted();
        assertThat(result.outcomes().get(r).objective()).isCloseTo(after[r], within(1e-8));
        assertThat(after[r]).isGreaterThanOrEqualTo(before[r] - 1e-8);
      }
      before = after;
    }
    assertThat(before[0]).isGreaterThan(first[0] + 5);

    Climb.Result withPrior =
        climb(
            stack,
            new Parts(solver, new CoefficientPrior(1, true), 2, ROWS),
            rows,
            weights,
            new Climb(15, 3, 0, 0, List.of(), 0));
    assertThat(withPrior.outcomes())
        .allSatisfy(outcome ->
            assertThat(outcome.trace()).isSorted().last().isNotEqualTo(outcome.trace().get(0)));
  }

  @Test
  void oneSweepIsTheClosedFormMStep() {
    Mixtures kind = new Mixtures("localized", false, "gaussian", false);
    Mixture mixture = kind.build(2);
    Rows rows = rows(kind);
    Weights start = Mixtures.weights(mixture, manager, random);
    ParameterStore store = start.store(Noise.ENGINE);
    NDArray joint =
        mixture
            .gate()
            .logJoint(store, rows.terms())
            .add(mixture.members(store, rows.terms()).logDensity(rows.targets()));
    double[] r = Arrays.copyOf(Host.doubles(joint.softmax(1)), ROWS);
    double[] x = Host.doubles(rows.terms());
    double[] y = Host.doubles(rows.targets());

    Weights next =
        climb(
                mixture,
                new Parts(null, CoefficientPrior.NONE, Double.POSITIVE_INFINITY, ROWS),
                rows,
                start,
                Climb.exactly(1))
            .weights();

    ToDoubleFunction<IntToDoubleFunction> mean =
        f ->
            IntStream.range(0, ROWS).mapToDouble(i -> r[i] * f.applyAsDouble(i)).sum()
                / Arrays.stream(r).sum();
    double[] w = Host.doubles(next.get(mixture.experts().firstWeight()));
    IntToDoubleFunction residual = i -> y[i] - w[0] - w[1] * x[ROWS + i] - w[2] * x[2 * ROWS + i];
    LocalizedGate gate = (LocalizedGate) mixture.gate();
    double[] center = Host.doubles(next.get(gate.center()));
    double[] covariance =
        Host.doubles(JointGaussian.covariance(gate.regions().whitener(next.get(gate.shape()))));
    assertThat(
            new double[] {
              mean.applyAsDouble(residual),
              mean.applyAsDouble(i -> residual.applyAsDouble(i) * x[ROWS + i]),
              mean.applyAsDouble(i -> Math.pow(residual.applyAsDouble(i), 2)),
              mean.applyAsDouble(i -> x[ROWS + i]),
              mean.applyAsDouble(i -> (x[ROWS + i] - center[0]) * (x[2 * ROWS + i] - center[1])),
              Arrays.stream(r).sum() / ROWS
            })
        .containsExactly(
            new double[] {
              0,
              0,
              Math.exp(2 * Host.doubles(next.get(mixture.logScale()))[0]),
              center[0],
              covariance[1],
              Host.doubles(next.get(gate.share()).softmax(1))[0]
            },
            within(1e-7));
  }

  @ParameterizedTest
  @CsvSource({
    "softmax,gaussian",
    "tree,student",
    "softmax,poisson",
    "tree,categorical",
    "softmax,bernoulli",
    "tree,joint"
  })
  void theHessianThroughChannelsIsTheOneByCoordinates(String gate, String family) {
    Mixtures kind = new Mixtures(gate, false, family, false);
    Mixture plain = kind.build(3);
    Mixture mixture =
        new Mixture(plain.gate(), plain.experts(), plain.family(), false, new Inputs(3, 3, 3));
    Rows some = rows(kind);
    Rows rows = new Rows(Ops.concat(List.of(some.terms(), rows(kind).terms()), 1), some.targets());
    Weights at = Mixtures.weights(mixture, manager, random);
    RowWeights weights = RowWeights.read(Regimes.table(ROWS, 1), "w");
    Sweep sweep =
        new Sweep(
            mixture,
            new Parts(null, new CoefficientPrior(1, true), 2, ROWS).of(mixture),
            Assignment.POSTERIOR);
    Hessian hessian = new Hessian(sweep, Observations.of(rows, weights, null), at);

    NDArray quick = hessian.throughChannels(Channels.of(mixture, at));

    NDArray whole = hessian.along(Matrices.identity(quick, quick.size(0)), true);
    assertThat(Host.doubles(quick.sub(whole).abs().max().div(whole.abs().max()))[0])
        .isLessThan(1e-6);
  }

  @Test
  void aStackOfLargeNewtonSystemsIsSolvedOnSeveralThreads() {
    NDArray root = Fixtures.normal(manager, random, 4, 200, 400);
    NDArray matrices = root.batchMatMul(root.swapAxes(1, 2));

    NDArray inverse =
        Torch.withThreads(1, () -> Torch.withThreads(2, () -> Matrices.inverse(matrices)));

    assertThat(
            Host.doubles(inverse.matMul(matrices).sub(Matrices.identity(root, 200)).abs().max())[0])
        .isLessThan(1e-10);
  }

  /**
   * The log-likelihood; for a localized gate, with the log density of the inputs by a plain loop.
   */
  private static double[] objective(Mixture stack, Weights weights, Rows rows) {
    double[] sums =
        Host.doubles(Ops.sum(stack.logLikelihood(weights.store(Noise.ENGINE), rows), 1));
    if (stack.gate() instanceof LocalizedGate gate) {
      double[] x = Host.doubles(rows.terms());
      double[] shares =
          Host.doubles(gate.logShares(weights.store(Noise.ENGINE), rows.terms(), false).exp());
      double[] centers = Host.doubles(weights.get(gate.center()));
      double[] shapes = Host.doubles(weights.get(gate.shape()));
      for (int i = 0; i < ROWS * sums.length; i++) {
        double density = 0;
        for (int k = i / ROWS * 3; k < i / ROWS * 3 + 3; k++) {
          double u = x[ROWS + i % ROWS] - centers[2 * k];
          double v = x[2 * ROWS + i % ROWS] - centers[2 * k + 1] + shapes[4 * k + 2] * u;
          density +=
              shares[k]
                  * NormalDistribution.of(0, Math.exp(shapes[4 * k])).density(u)
                  * NormalDistribution.of(0, Math.exp(shapes[4 * k + 3])).density(v);
        }
        sums[i / ROWS] += Math.log(density);
      }
    }
    return sums;
  }

  private Rows rows(Mixtures kind) {
    Rows rows = kind.rows(manager, random, 1, ROWS);
    NDArray intercept = Ops.narrow(rows.terms(), 1, 0, 1);
    Ops.assign(intercept, intercept.onesLike());
    return rows;
  }

  private static Climb.Result climb(
      Mixture stack, Parts parts, Rows rows, Weights from, Climb climb) {
    Sweep sweep = new Sweep(stack, parts.of(stack), Assignment.POSTERIOR);
    List<Integer> counts = from.replicas() == 1 ? List.of(2) : List.of(3, 2);
    return SweepLoop.run(
        sweep.on(Observations.of(rows, RowWeights.EQUAL, null)),
        from,
        counts,
        climb,
        new Meter(done -> {}),
        Checkpoint.NONE);
  }
}
