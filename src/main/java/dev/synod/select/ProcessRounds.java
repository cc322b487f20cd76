package dev.synod.select;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.DataType;
import dev.synod.data.Observations;
import dev.synod.data.RowWeights;
import dev.synod.data.Rows;
import dev.synod.gp.Conditioned;
import dev.synod.gp.Evidence;
import dev.synod.gp.Kernel;
import dev.synod.gp.KernelPrior;
import dev.synod.gp.Members;
import dev.synod.infer.Climb;
import dev.synod.infer.KernelClimb;
import dev.synod.infer.Sweep;
import dev.synod.infer.SweepLoop;
import dev.synod.nn.Tree;
import dev.synod.nn.Weights;
import dev.synod.tensor.Host;
import dev.synod.tensor.Noise;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Scope;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A stack of mixtures of Gaussian processes in training. A process is no sum over rows, so a round
 * takes turns: the gate climbs, the rows are shared out, each expert's hyperparameters climb, and
 * each expert says how well it predicts every row. Arrays over experts hold each replica's in turn.
 */
final class ProcessRounds {
  private static final int GATE_SWEEPS = 5;
  private static final int MOST_BLOCKS = 4;
  private static final int FEW_ROWS =
      512; // up to which an expert keeps all but negligible shares of rows
  private static final double LEAST_SHARE = 0.05;
  private static final double NEGLIGIBLE_SHARE = 1e-6;
  private static final double CONSULTED =
      Math.log(0.01); // the gate weight from which an expert may win a row

  private final ProcessSearch search;
  private final KernelPrior prior;
  private final List<Tree> trees;
  private final Sweep sweep;
  private final Weights gate;
  private final NDArray hyperparameters;

  /** How far the hyperparameters climb in a round, on blocks of at most so many rows. */
  record Effort(int block, int sweeps, double tolerance, boolean last) {}

  /**
   * Where a round has left each replica.
   *
   * @param bounds on the log marginal likelihood, given the gate and the hyperparameters
   * @param objectives those with the priors, and with the inputs' density under a gate that has one
   * @param masses each expert's weight of rows
   */
  @SuppressWarnings("ArrayRecordComponent")
  record Round(Conditioned experts, double[] bounds, double[] objectives, double[] masses) {}

  /**
   * From a replica of the gate for each tree, or from none. It moves {@code hyperparameters} in
   * place.
   */
  ProcessRounds(
      ProcessSearch search,
      KernelPrior prior,
      List<Tree> trees,
      List<Replica> gates,
      NDArray hyperparameters) {
    this.search = search;
    this.prior = prior;
    this.trees = trees;
    this.hyperparameters = hyperparameters;
    sweep = search.gates().apply(trees);
    gate = Replica.stack(sweep.mixture(), gates, hyperparameters.getManager());
  }

  List<Tree> trees() {
    return trees;
  }

  Weights gate() {
    return gate;
  }

  NDArray hyperparameters() {
    return hyperparameters;
  }

  long gateParameters(Tree tree) {
    return sweep.mixture().freeParameters(tree.experts());
  }

  /** Given the experts' log densities of the first rows, {@code [experts, rows]}. */
  Round advance(NDArray logExperts, Effort effort) {
    Observations data = observations(logExperts);
    Scope.run(() -> climbGate(data));
    NDArray logWeights = logWeights(data.rows());
    NDArray shares = shares(logWeights.add(logExperts.reshape(logWeights.getShape())));
    List<Members> members = members(shares);
    KernelClimb climb =
        new KernelClimb(
            new Evidence(search.kernel(), search.points(), blocks(members, effort.block)), prior);
    Scope.run(() ->
        Ops.assign(
            hyperparameters,
            climb
                .run(
                    hyperparameters,
                    effort.sweeps,
                    effort.tolerance,
                    search.meter(),
                    search.checkpoints().get())
                .weights()
                .learned()
                .get(0)));
    if (effort.last && shares.size(1) > 1) {
      widenNoise(Ops.sum(shares, 2).reshape(-1, 1));
    }
    Conditioned experts =
        new Conditioned(
            search.kernel(),
            search.points(),
            search.neighbours(),
            members,
            hyperparameters,
            search.inducing(),
            search.averaged());

    NDArray evidence =
        Host.upload(data.manager(), experts.evidence(), trees.size(), shares.size(1));
    NDArray rest =
        Ops.sum(evidence, 1).sub(Ops.sum(shares.mul(Ops.atLeast(shares, 1e-300).log()), 1, 2));
    NDArray logGate = sweep.mixture().logGate(gate.store(Noise.ENGINE), terms(data.rows()));
    double[] objectives =
        Host.doubles(
            rest.add(Ops.sum(shares.mul(logGate), 1, 2))
                .add(Ops.sum(climb.logPrior(hyperparameters).reshape(trees.size(), -1), 1))
                .add(sweep.logPrior(gate)));
    return new Round(
        experts,
        Host.doubles(rest.add(Ops.sum(shares.mul(logWeights), 1, 2))),
        objectives,
        Host.doubles(Ops.sum(shares, 2)));
  }

  /** The E-step's densities of the first so many rows. */
  NDArray logExperts(Round round, int rows) {
    return round.experts.logDensities(
        logWeights(rows).gt(CONSULTED).flatten(0, 1), search.variational());
  }

  /** Each replica's log-likelihood under those. */
  double[] logLikelihoods(NDArray logExperts) {
    return sweep.score(observations(logExperts), gate).stream()
        .mapToDouble(Sweep.Scores::logLikelihood)
        .toArray();
  }

  /**
   * An expert chose its rows and its hyperparameters to suit each other, so its noise is too small.
   * As in the final prediction error, each hyperparameter adds two rows' worth.
   */
  private void widenNoise(NDArray masses) {
    double spent = 2.0 * hyperparameters.size(1);
    Ops.narrow(hyperparameters, 1, Kernel.NOISE, 1)
        .addi(Ops.scale(Ops.log1p(Ops.scale(Ops.shift(masses, spent).pow(-1), spent)), 0.5));
  }

  private void climbGate(Observations data) {
    List<Integer> counts = trees.stream().map(Tree::experts).toList();
    if (Collections.max(counts) > 1) {
      Weights next =
          sweep
              .onSuitableCores(
                  data,
                  trees.size(),
                  () ->
                      SweepLoop.run(
                          sweep.on(data),
                          gate,
                          counts,
                          Climb.exactly(GATE_SWEEPS),
                          search.meter(),
                          search.checkpoints().get()))
              .weights();
      gate.learnedParameters()
          .forEach(parameter -> Ops.assign(gate.get(parameter), next.get(parameter)));
    }
  }

  private Observations observations(NDArray logExperts) {
    return Observations.of(
        new Rows(terms((int) logExperts.size(1)), logExperts.expandDims(0)),
        RowWeights.EQUAL,
        null);
  }

  private NDArray terms(int rows) {
    return search.rows().slice(0, rows).terms().toType(DataType.FLOAT64, false);
  }

  private NDArray logWeights(int rows) {
    return sweep.mixture().logWeights(gate.store(Noise.ENGINE), terms(rows));
  }

  /** Responsibilities without the small ones, since an expert's cost is the cube of its rows. */
  private static NDArray shares(NDArray logJoint) {
    NDArray all = logJoint.softmax(1);
    NDArray relative = all.div(Ops.max(all, 1).expandDims(1));
    NDArray kept =
        all.mul(relative.gte(logJoint.size(2) <= FEW_ROWS ? NEGLIGIBLE_SHARE : LEAST_SHARE));
    return kept.div(kept.sum(new int[] {1}, true));
  }

  private static List<Members> members(NDArray shares) {
    double[] values = Host.doubles(shares);
    int rows = (int) shares.size(2);
    return IntStream.range(0, values.length / rows)
        .mapToObj(expert -> {
          int[] own =
              IntStream.range(0, rows).filter(row -> values[expert * rows + row] > 0).toArray();
          return new Members(
              own, Arrays.stream(own).mapToDouble(row -> values[expert * rows + row]).toArray());
        })
        .toList();
  }

  private List<List<Members>> blocks(List<Members> members, int size) {
    double[] all = Host.doubles(hyperparameters);
    int each = (int) hyperparameters.size(1);
    return IntStream.range(0, members.size())
        .mapToObj(i ->
            search
                .neighbours()
                .blocks(
                    members.get(i),
                    size,
                    MOST_BLOCKS,
                    Arrays.copyOfRange(all, i * each, (i + 1) * each)))
        .toList();
  }
}
