package dev.synod.paper;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.DataType;
import ai.djl.training.ParameterStore;
import dev.synod.data.Rows;
import dev.synod.infer.Likelihood;
import dev.synod.infer.LogPosterior;
import dev.synod.infer.Optimizer;
import dev.synod.infer.Schedule;
import dev.synod.model.Average;
import dev.synod.model.Mixture;
import dev.synod.nn.Balance;
import dev.synod.nn.Gate;
import dev.synod.nn.NoisyTopKGate;
import dev.synod.nn.Prior;
import dev.synod.nn.SoftmaxGate;
import dev.synod.nn.StackedExperts;
import dev.synod.nn.Weights;
import dev.synod.tensor.Host;
import dev.synod.tensor.Noise;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Randomness;
import java.util.Arrays;
import java.util.List;

/**
 * Mixtures of linear experts, fitted by Adam with no prior, no balancing loss and no early stop. A
 * regression blends its experts' means.
 *
 * @param sparse for the paper's noisy top-2 gate; otherwise it is a softmax
 * @param noisyPasses how many passes with the gate's noise on make a prediction; 0 turns it off
 */
record LinearMixtures(boolean sparse, Schedule schedule, int noisyPasses) implements Learner {
  private static final int CHOSEN = 2;

  /** The whole stack, which is no average of anything. */
  Average train(Stack stack, Rows rows) {
    int terms = Math.toIntExact(rows.terms().size(1));
    int[] counts = stack.trials().stream().mapToInt(Trial::members).toArray();
    long[] steps = stack.trials().stream().mapToLong(Trial::steps).toArray();
    Mixture mixture = mixture(stack.first().problem(), terms, counts);
    stack.meter().plan(1, Arrays.stream(steps).sum());
    Weights trained =
        new Optimizer(Protocol.BATCH, Arrays.stream(steps).max().orElseThrow(), schedule)
            .runEach(
                new LogPosterior(Likelihood.of(mixture), Prior.NONE, rows.count()),
                start(stack, mixture, terms),
                rows,
                steps,
                stack.randomness().fork(1),
                stack.meter())
            .weights();
    return new Average(mixture, trained);
  }

  @Override
  public List<Result> run(Stack stack) {
    Rows rows = stack.rows();
    Average trained = train(stack, rows);
    return stack.score(replica -> {
      Average model = new Average(trained.mixture(), trained.weights().replica(replica));
      Trial trial = stack.trials().get(replica);
      return noisyPasses > 0
          ? noisy(model, trial.problem().randomness().fork(0))
          : new Stack.Fitted(
              model.valuesPerRow(),
              model::predict,
              used(model, rows.ofReplicas(Host.indices(stack.manager(), replica))));
    });
  }

  @Override
  public double cost(List<Trial> stack) {
    int widest = stack.stream().mapToInt(Trial::members).max().orElseThrow();
    return stack.stream().mapToLong(Trial::steps).max().orElseThrow()
        + stack.stream().mapToDouble(trial -> trial.steps() * widest / 200.0).sum();
  }

  private Mixture mixture(Problem problem, int terms, int... counts) {
    Gate gate =
        sparse
            ? new NoisyTopKGate(counts, terms, CHOSEN, Balance.NONE)
            : new SoftmaxGate(counts, terms);
    return new Mixture(
        gate,
        new StackedExperts(counts.length, gate.experts(), terms, List.of(), 1),
        problem.family(),
        problem.isRegression());
  }

  /** Each replica starts where it would alone, whatever else is in the stack. */
  private Weights start(Stack stack, Mixture mixture, int terms) {
    Weights start =
        mixture.initialize(stack.manager(), DataType.FLOAT32, stack.randomness().fork(0));
    for (int replica = 0; replica < start.replicas(); replica++) {
      Trial trial = stack.trials().get(replica);
      Randomness own = trial.problem().randomness().fork(trial.members());
      List<NDArray> alone =
          mixture(trial.problem(), terms, trial.members())
              .initialize(stack.manager(), DataType.FLOAT32, own)
              .learned();
      for (int i = 0; i < alone.size(); i++) {
        NDArray place = Ops.narrow(start.learned().get(i), 0, replica, 1);
        Ops.assign(Ops.narrow(place, 1, 0, trial.members()), alone.get(i));
      }
    }
    return start;
  }

  private Stack.Fitted noisy(Average model, Noise noise) {
    // The passes are replicas. A gate asks for one draw for them all, and is given one for each.
    Noise ofEachPass =
        like -> noise.normal(like.broadcast(noisyPasses, like.size(1), like.size(2)));
    ParameterStore store =
        model.weights().map(array -> Ops.repeatEach(array, noisyPasses)).store(ofEachPass);
    Mixture mixture = model.mixture();
    return new Stack.Fitted(
        noisyPasses * mixture.valuesPerRow(),
        x -> mixture.predict(store, x, mixture.gate().route(store, x, true)),
        null);
  }

  private static int used(Average model, Rows rows) {
    return (int) Arrays.stream(model.leaders(rows)).distinct().count();
  }
}
