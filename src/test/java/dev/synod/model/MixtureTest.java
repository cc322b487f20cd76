package dev.synod.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.nn.Parameter;
import ai.djl.training.ParameterStore;
import dev.synod.Fixtures;
import dev.synod.data.Rows;
import dev.synod.infer.LogPosterior;
import dev.synod.nn.LinearGate;
import dev.synod.nn.Prior;
import dev.synod.nn.Routing;
import dev.synod.nn.Weights;
import dev.synod.tensor.Autodiff;
import dev.synod.tensor.Host;
import dev.synod.tensor.Noise;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Randomness;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.apache.commons.statistics.distribution.NormalDistribution;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class MixtureTest {
  private static final int ROWS = 6;

  private final NDManager manager = Fixtures.manager();
  private final Random random = new Random(1);

  @AfterEach
  void close() {
    manager.close();
  }

  @ParameterizedTest
  @MethodSource("dev.synod.model.Mixtures#all")
  void gradientsMatchFiniteDifferences(Mixtures kind) {
    Mixture mixture = kind.build(4, 3);
    Weights weights = Mixtures.weights(mixture, manager, random);
    Rows rows = kind.rows(manager, random, 1, ROWS);
    LogPosterior posterior =
        new LogPosterior(
            (w, batch, noise) -> mixture.objective(w.store(noise), batch), Prior.normal(2), 50);
    List<NDArray> gradient = posterior.gradient(weights, rows, new Randomness(7));

    for (int i = 0; i < gradient.size(); i++) {
      if (kind.gate().equals("top-1")
          && weights.learnedParameters().get(i).getName().startsWith("gate")) {
        continue; // a surrogate, which has a test of its own
      }
      NDArray direction = Fixtures.normal(manager, random, gradient.get(i).getShape().getShape());
      NDArray ahead = posterior.value(moved(weights, i, direction, 1e-6), rows, new Randomness(7));
      NDArray behind =
          posterior.value(moved(weights, i, direction, -1e-6), rows, new Randomness(7));
      assertThat(Host.doubles(Ops.sum(gradient.get(i).mul(direction).reshape(2, -1), 1)))
          .as(weights.learnedParameters().get(i).getName())
          .containsExactly(Host.doubles(ahead.sub(behind).div(2e-6)), within(1e-6));
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void withOneChosenTheGateTakesTheGradientOfTheTopTwo(boolean blend) {
    Mixtures one = new Mixtures("top-1", false, "gaussian", blend);
    Mixture winner = one.build(4);
    Mixture topTwo = new Mixtures("top-2", false, "gaussian", blend).build(4);
    Weights weights = Mixtures.weights(winner, manager, random);
    Rows rows = one.rows(manager, random, 1, ROWS);
    int gate = weights.learnedParameters().indexOf(((LinearGate) winner.gate()).weight());

    double[] surrogate = Host.doubles(gradient(winner, weights.arrays(), rows).get(gate));

    assertThat(surrogate)
        .containsExactly(
            Host.doubles(gradient(topTwo, weights.arrays(), rows).get(gate)), within(1e-12));
    assertThat(Arrays.stream(surrogate).map(Math::abs).sum()).isGreaterThan(0.01);
  }

  @ParameterizedTest
  @MethodSource("dev.synod.model.Mixtures#all")
  void thePredictiveIsTheMeanOfTheReplicasLikelihoods(Mixtures kind) {
    Mixture mixture = kind.build(4, 4);
    Weights weights = Mixtures.weights(mixture, manager, random);
    Rows rows = kind.rows(manager, random, 1, ROWS);
    Average average = new Average(mixture, weights);

    NDArray each = mixture.logLikelihood(weights.store(Noise.ENGINE), rows);

    assertThat(Host.doubles(average.predict(rows.terms()).logDensity(rows.targets())))
        .containsExactly(Host.doubles(Ops.mean(each.exp(), 0).log()), within(1e-12));
    assertThat(Host.doubles(Ops.sum(average.expertWeights(rows.terms()), 0)))
        .containsOnly(new double[] {1}, within(1e-12));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void mixingAndBlendingMatchAPlainLoop(boolean blend) {
    Mixtures kind = new Mixtures("softmax", false, "gaussian", blend);
    Mixture mixture = kind.build(2);
    Weights weights = Mixtures.weights(mixture, manager, random);
    Rows rows = kind.rows(manager, random, 1, 1);
    double[] x = Host.doubles(rows.terms());
    double y = Host.doubles(rows.targets())[0];
    double[] logits = times(weights.get(((LinearGate) mixture.gate()).weight()), x);
    double[] means = times(weights.get(mixture.experts().firstWeight()), x);
    double[] logSds = Host.doubles(weights.get(mixture.logScale()));
    double first = 1 / (1 + Math.exp(logits[1] - logits[0]));
    double expected =
        blend
            ? density(
                y,
                first * means[0] + (1 - first) * means[1],
                first * logSds[0] + (1 - first) * logSds[1])
            : first * density(y, means[0], logSds[0])
                + (1 - first) * density(y, means[1], logSds[1]);

    assertThat(Host.doubles(mixture.logLikelihood(weights.store(Noise.ENGINE), rows))[0])
        .isCloseTo(Math.log(expected), within(1e-12));
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void dispatchedExpertsGiveWhatComputingThemAllDoes(int copiesOfRows) {
    Mixture mixture = new Mixtures("top-2", true, "categorical", false).build(600, 70);
    Weights weights = Mixtures.weights(mixture, manager, random);
    NDArray x = Fixtures.normal(manager, random, copiesOfRows, Mixtures.TERMS, 50);
    ParameterStore store = weights.store(Noise.ENGINE);
    Routing routing = mixture.gate().route(store, x, false);

    NDArray dispatched = mixture.experts().compute(store, x, routing, false);

    assertThat(mixture.experts().dispatches(2)).isTrue();
    NDArray all = mixture.experts().forward(store, new NDList(x), false).head();
    assertThat(Host.doubles(dispatched))
        .containsExactly(Host.doubles(routing.choose(all)), within(1e-12));
  }

  private static List<NDArray> gradient(Mixture mixture, List<NDArray> arrays, Rows rows) {
    List<Parameter> parameters = mixture.getParameters().values();
    return Autodiff.gradient(
        arrays,
        at -> mixture.objective(new Weights(parameters, at).store(new Randomness(7)), rows));
  }

  private static Weights moved(Weights weights, int index, NDArray direction, double distance) {
    List<NDArray> learned = new ArrayList<>(weights.learned());
    learned.set(index, Ops.addScaled(learned.get(index), direction, distance));
    return weights.withLearned(learned);
  }

  private static double[] times(NDArray matrix, double[] x) {
    double[] values = Host.doubles(matrix);
    double[] product = new double[values.length / x.length];
    for (int i = 0; i < values.length; i++) {
      product[i / x.length] += values[i] * x[i % x.length];
    }
    return product;
  }

  private static double density(double y, double mean, double logSd) {
    return NormalDistribution.of(mean, Math.exp(logSd)).density(y);
  }
}
