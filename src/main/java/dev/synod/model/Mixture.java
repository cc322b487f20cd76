package dev.synod.model;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Parameter;
import ai.djl.training.ParameterStore;
import ai.djl.training.initializer.ConstantInitializer;
import ai.djl.training.initializer.Initializer;
import ai.djl.util.PairList;
import dev.synod.data.Clock;
import dev.synod.data.Rows;
import dev.synod.family.Distribution;
import dev.synod.family.Family;
import dev.synod.nn.Gate;
import dev.synod.nn.MarkovGate;
import dev.synod.nn.Routing;
import dev.synod.nn.SerialGate;
import dev.synod.nn.StackedBlock;
import dev.synod.nn.StackedExperts;
import dev.synod.nn.Weights;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Randomness;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A stack of mixtures of experts: a gate, experts and a family. It either mixes densities or blends
 * outputs:
 *
 * <pre>
 * mix:    p(y|x) = sum_i G_i(x) family(y | expert_i(x))
 * blend:  p(y|x) = family(y | sum_i G_i(x) expert_i(x))
 * </pre>
 *
 * <p>As a plain DJL block it maps the terms {@code [replicas or 1, terms, rows]} and the targets
 * {@code [replicas or 1, targets, rows]} to the {@link #objective}.
 */
public final class Mixture extends StackedBlock implements Latent {
  private static final float INITIAL_LOG_SCALE = -0.3f;

  private final Gate gate;
  private final StackedExperts experts;
  private final Family family;
  private final boolean blend;
  private final Inputs inputs;
  private final @Nullable Parameter logScale;
  private final @Nullable Parameter shape;

  /** With a gate that reads the experts' terms. */
  public Mixture(Gate gate, StackedExperts experts, Family family, boolean blend) {
    this(
        gate, experts, family, blend, Inputs.shared((int) experts.firstWeight().getShape().tail()));
  }

  public Mixture(Gate gate, StackedExperts experts, Family family, boolean blend, Inputs inputs) {
    this.gate = addChildBlock("gate", gate);
    this.experts = addChildBlock("experts", experts);
    this.family = family;
    this.blend = blend;
    this.inputs = inputs;
    long[] stack = experts.firstWeight().getShape().slice(0, 2).getShape();
    logScale =
        family.learnsScale()
            ? learn("experts.log-scale", new ConstantInitializer(INITIAL_LOG_SCALE), stack)
            : null;
    shape =
        family.shapes() > 0
            ? learn("experts.shape", Initializer.ZEROS, stack[0], stack[1], family.shapes())
            : null;
  }

  @Override
  public Inputs inputs() {
    return inputs;
  }

  /**
   * Each expert's {@link Family#shapes}, {@code [replicas, experts, shapes]}; null if there are
   * none.
   */
  public @Nullable Parameter shape() {
    return shape;
  }

  /**
   * The gate's answer for whole encoded rows. A serial gate's is already in them: see {@link
   * Serial}.
   */
  public Routing route(ParameterStore store, NDArray x, boolean training) {
    return gate instanceof SerialGate
        ? Routing.dense(Ops.narrow(x, 1, x.size(1) - gate.experts(), gate.experts()))
        : gate.route(store, inputs.ofGate(x), training);
  }

  @Override
  public NDArray logWeights(ParameterStore store, NDArray x) {
    return gate.logConditional(store, inputs.ofGate(x));
  }

  @Override
  public NDArray logGate(ParameterStore store, NDArray x) {
    return gate.logJoint(store, inputs.ofGate(x));
  }

  @Override
  public NDArray logExperts(ParameterStore store, Rows rows) {
    return members(store, rows.terms()).logDensity(rows.targets());
  }

  /** Every expert's distribution, whatever the gate says. */
  public Distribution members(ParameterStore store, NDArray x) {
    return distribution(outputs(store, x, Routing.dense(x), false));
  }

  public Gate gate() {
    return gate;
  }

  /** Whether the experts are the states of a Markov chain. */
  public boolean isChained() {
    return gate instanceof MarkovGate;
  }

  public StackedExperts experts() {
    return experts;
  }

  public Family family() {
    return family;
  }

  /** Each expert's log scale, {@code [replicas, experts]}; null if the family has none. */
  public @Nullable Parameter logScale() {
    return logScale;
  }

  @Override
  public long freeParameters(int count) {
    return gate.freeParameters(count)
        + count
            * (experts.parametersPerExpert() + (logScale == null ? 0 : 1) + family.freeShapes());
  }

  @Override
  public long valuesPerRow() {
    long perExpert = experts.activationsPerExpert() + 1;
    return experts.dispatches(gate.chosen())
        ? gate.valuesPerRow() + gate.chosen() * (perExpert + inputShape().get(1))
        : gate.valuesPerRow() + gate.experts() * (perExpert - 1);
  }

  /** Random starting weights. */
  public Weights initialize(NDManager manager, DataType type, Randomness randomness) {
    return randomness.draw(() -> {
      initialize(manager, type, inputShape());
      return Weights.of(this);
    });
  }

  /** The shape of the terms of one row. */
  public Shape inputShape() {
    return new Shape(1, inputs.width(), 1);
  }

  /** What training raises, {@code [replicas]}: mean log-likelihood less the balancing losses. */
  public NDArray objective(ParameterStore store, Rows batch) {
    if (gate instanceof SerialGate serial) {
      return Ops.mean(inOrder(serial, store, batch, true), 1);
    }
    Routing routing = route(store, batch.terms(), true);
    Outputs outputs = outputs(store, batch.terms(), routing, true);
    NDArray rows =
        routing.winnerOnly()
            ? winnerLogLikelihood(outputs, routing.logWeights(), batch.targets())
            : logLikelihood(outputs, routing.logWeights(), batch.targets());
    NDArray mean = Ops.mean(rows, 1);
    return routing.balanceLoss() == null ? mean : mean.sub(routing.balanceLoss());
  }

  /** Each row's log-likelihood as predicted, with no gate noise: {@code [replicas, rows]}. */
  public NDArray logLikelihood(ParameterStore store, Rows rows) {
    if (gate instanceof SerialGate serial) {
      return inOrder(serial, store, rows, false);
    }
    Routing routing = route(store, rows.terms(), false);
    Outputs outputs = outputs(store, rows.terms(), routing, false);
    return logLikelihood(outputs, routing.logWeights(), rows.targets());
  }

  /**
   * The same with every log scale raised by each of some numbers: {@code [widenings, replicas,
   * rows]}.
   */
  public NDArray logLikelihoods(ParameterStore store, Rows rows, double[] widenings) {
    Routing routing = route(store, rows.terms(), false);
    Outputs outputs = outputs(store, rows.terms(), routing, false);
    return Ops.concat(
        Arrays.stream(widenings)
            .mapToObj(by ->
                new Outputs(
                    outputs.values(),
                    outputs.logScale() == null
                        ? null
                        : Ops.shift(family.limit(outputs.logScale()), by),
                    outputs.shape()))
            .map(wider -> logLikelihood(wider, routing.logWeights(), rows.targets()).expandDims(0))
            .toList(),
        0);
  }

  /** The average of the replicas' predictions for {@code x}, in float64. */
  public Predictive predict(ParameterStore store, NDArray x) {
    return predict(store, x, route(store, x, false));
  }

  /** The same under a given routing, such as one with the gate's noise left on. */
  public Predictive predict(ParameterStore store, NDArray x, Routing routing) {
    Outputs outputs = outputs(store, x, routing, false).map(Mixture::toDouble);
    long replicas = outputs.values().size(0);
    NDArray logWeights = toDouble(routing.logWeights()).logSoftmax(1);
    if (blend) {
      outputs = outputs.blended(logWeights);
      logWeights = Ops.narrow(logWeights, 1, 0, 1).zerosLike();
    }
    NDArray shared = Ops.shift(logWeights, -Math.log((double) replicas));
    return new Predictive(
        shared.broadcast(replicas, shared.size(1), shared.size(2)), distribution(outputs));
  }

  private Outputs outputs(ParameterStore store, NDArray x, Routing routing, boolean training) {
    return withNoise(
        store, experts.compute(store, inputs.ofExperts(x), routing, training), routing, training);
  }

  /** The experts' distributions, given their outputs. */
  Distribution membersAt(ParameterStore store, NDArray values) {
    return distribution(withNoise(store, values, Routing.dense(values), false));
  }

  private Outputs withNoise(
      ParameterStore store, NDArray values, Routing routing, boolean training) {
    return new Outputs(
        values,
        logScale == null
            ? null
            : routing.lookUp(store.getValue(logScale, values.getDevice(), training)),
        shape == null
            ? null
            : routing.lookUpEach(store.getValue(shape, values.getDevice(), training)));
  }

  private NDArray logLikelihood(Outputs outputs, NDArray logWeights, NDArray y) {
    if (logWeights.size(1) == 1) {
      return distribution(outputs).logDensity(y).squeeze(1);
    }
    if (blend) {
      return distribution(outputs.blended(logWeights)).logDensity(y).squeeze(1);
    }
    return Ops.quickLogSumExp(distribution(outputs).logDensity(y).add(logWeights), 1);
  }

  /** Of each row given those before it, and 0 for one whose target is not known. */
  private NDArray inOrder(SerialGate serial, ParameterStore store, Rows rows, boolean training) {
    NDArray x = rows.terms();
    NDArray each =
        distribution(outputs(store, x, Routing.dense(x), training)).logDensity(rows.targets());
    Clock clock = Clock.of(x);
    NDArray logWeights = serial.recall(store, inputs.ofGate(x), each, clock, training).logWeights();
    return Ops.quickLogSumExp(each.add(logWeights), 1).mul(clock.known().squeeze(1));
  }

  /**
   * The surrogate for k = 1. Its value, and the experts' gradient, are those of the winner alone.
   * The gate gets the gradient of the top two together, which moves a boundary towards the expert
   * that fits its rows worse.
   */
  private NDArray winnerLogLikelihood(Outputs outputs, NDArray logWeights, NDArray y) {
    NDArray winner = distribution(outputs.map(a -> Ops.narrow(a, 1, 0, 1))).logDensity(y);
    NDArray topTwo = logLikelihood(outputs.map(NDArray::stopGradient), logWeights, y);
    return winner.squeeze(1).add(topTwo.sub(topTwo.stopGradient()));
  }

  private Distribution distribution(Outputs outputs) {
    return family.at(outputs.values(), outputs.logScale(), outputs.shape());
  }

  private static NDArray toDouble(NDArray array) {
    return array.toType(DataType.FLOAT64, false);
  }

  @Override
  protected NDList forwardInternal(
      ParameterStore store, NDList inputs, boolean training, PairList<String, Object> params) {
    Rows rows = new Rows(inputs.get(0), inputs.get(1));
    return new NDList(training ? objective(store, rows) : Ops.mean(logLikelihood(store, rows), 1));
  }

  @Override
  protected void initializeChildBlocks(NDManager manager, DataType type, Shape... inputShapes) {
    gate.initialize(manager, type, inputShapes[0]);
    experts.initialize(manager, type, inputShapes[0]);
  }

  @Override
  public Shape[] getOutputShapes(Shape[] inputShapes) {
    return new Shape[] {experts.firstWeight().getShape().slice(0, 1)};
  }
}
