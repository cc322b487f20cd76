package dev.synod.nn;

import ai.djl.Device;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.AbstractBlock;
import ai.djl.nn.Block;
import ai.djl.nn.Parameter;
import ai.djl.training.ParameterStore;
import ai.djl.training.initializer.ConstantInitializer;
import ai.djl.util.Pair;
import ai.djl.util.PairList;
import dev.synod.tensor.Borrowed;
import dev.synod.tensor.Noise;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Torch;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;

/**
 * Makes any block Bayesian, by Bayes by Backprop (Blundell et al. 2015).
 *
 * <p>The block's learned parameters become the means of independent normals, and each gains a
 * {@code rho}. Every forward pass, in prediction too, runs the block on a fresh draw:
 *
 * <pre>weight = mean + softplus(rho) * noise</pre>
 *
 * <p>Train it under DJL's {@code Trainer} with an {@link ElboLoss}.
 */
public class Variational extends AbstractBlock {
  private static final double DEFAULT_INITIAL_SD = 0.01;

  static {
    Torch.disableTelemetry();
  }

  private final Block block;
  private final Prior prior;
  private final Map<Parameter, Parameter> rhoOfMean = new LinkedHashMap<>();

  /** Wraps {@code block} under a standard normal prior. */
  public Variational(Block block) {
    this(block, Prior.normal(1));
  }

  /** Wraps {@code block} under {@code prior}. */
  public Variational(Block block, Prior prior) {
    this(block, prior, DEFAULT_INITIAL_SD);
  }

  /** Wraps {@code block}, starting every weight's deviation at {@code initialSd}. */
  public Variational(Block block, Prior prior, double initialSd) {
    if (!ElboLoss.variationalBlocks(block).isEmpty()) {
      throw new IllegalArgumentException("the block is already variational, in whole or in part");
    }
    this.block = addChildBlock("mean", block);
    this.prior = prior;
    float rho = (float) Math.log(Math.expm1(initialSd));
    for (Pair<String, Parameter> named : block.getParameters()) {
      if (named.getValue().requiresGradient()) {
        Parameter parameter =
            Parameter.builder()
                .setName(named.getKey() + "_rho")
                .setType(Parameter.Type.OTHER)
                .optInitializer(new ConstantInitializer(rho))
                .build();
        rhoOfMean.put(named.getValue(), addParameter(parameter));
      }
    }
  }

  /** The wrapped block. Run on its own, it uses the posterior means and draws nothing. */
  public final Block meanBlock() {
    return block;
  }

  /** Whether a parameter is one that this wrapper added. */
  public final boolean isRho(Parameter parameter) {
    return rhoOfMean.containsValue(parameter);
  }

  /** The posterior standard deviations of one of the wrapped block's parameters. */
  public final NDArray sd(Parameter mean) {
    return sd(mean, Parameter::getArray);
  }

  /** The same, with {@code values} giving the rhos. */
  public final NDArray sd(Parameter mean, Function<Parameter, NDArray> values) {
    return Ops.softplus(values.apply(Objects.requireNonNull(rhoOfMean.get(mean))));
  }

  /**
   * A store that gives the wrapped block one draw, made from the means and rhos in {@code from}.
   * The draw lives on the device of {@code input}, and is freed with it.
   */
  public final ParameterStore draw(ParameterStore from, NDArray input, boolean training) {
    Device device = input.getDevice();
    PassStore.Context context = PassStore.contextOf(from);
    Noise noise = context.noise();
    Map<Parameter, NDArray> drawn = new HashMap<>();
    rhoOfMean.forEach((mean, rho) -> {
      NDArray sd = Ops.softplus(from.getValue(rho, device, training));
      sd.attach(input.getManager()); // or it would pile up in the model's manager
      NDArray center = from.getValue(mean, device, training);
      drawn.put(mean, sd.mul(noise.normal(sd)).add(center));
    });
    return new PassStore(
        from.getManager(),
        new PassStore.Context(
            noise, null, context.balanceLosses()), // a draw is no parameter to slice
        (parameter, on, train) -> {
          NDArray weight = drawn.get(parameter);
          return weight != null ? weight : from.getValue(parameter, on, train);
        });
  }

  /**
   * For each wrapped parameter, each element's KL divergence from the prior.
   *
   * @param values gives the means and rhos
   * @param temperature weighs the entropy: the optimum approximates the posterior to the power 1 /
   *     temperature
   */
  public final List<NDArray> divergences(Function<Parameter, NDArray> values, double temperature) {
    List<NDArray> divergences = new ArrayList<>();
    rhoOfMean.forEach((mean, rho) -> {
      double priorSd = prior.sd(mean);
      NDArray center = prior.offset(mean, values.apply(mean));
      NDArray sd = Ops.softplus(values.apply(rho));
      NDArray spread = Ops.addProduct(center.square(), sd, sd, 1);
      NDArray cross = Ops.scale(spread, 0.5 / (priorSd * priorSd));
      NDArray varying = Ops.addScaled(cross, sd.log(), -temperature);
      divergences.add(Ops.shift(varying, Math.log(priorSd) - 0.5));
    });
    return divergences;
  }

  @Override
  protected final NDList forwardInternal(
      ParameterStore store, NDList inputs, boolean training, PairList<String, Object> params) {
    return Borrowed.retainBuffers(
        inputs.head().getManager(),
        () -> block.forward(draw(store, inputs.head(), training), inputs, training, params));
  }

  @Override
  protected final NDList forwardInternal(
      ParameterStore store, NDList inputs, NDList labels, PairList<String, Object> params) {
    return Borrowed.retainBuffers(
        inputs.head().getManager(),
        () -> block.forward(draw(store, inputs.head(), true), inputs, labels, params));
  }

  @Override
  public final void initialize(NDManager manager, DataType dataType, Shape... inputShapes) {
    Torch.requireParameterType(dataType);
    beforeInitialize(inputShapes);
    block.initialize(manager, dataType, inputShapes); // first: rhos take their shapes from it
    rhoOfMean.forEach((mean, rho) -> {
      if (!rho.isInitialized()) {
        rho.setShape(mean.getArray().getShape());
      }
      rho.initialize(manager, dataType);
    });
  }

  @Override
  public final Shape[] getOutputShapes(Shape[] inputShapes) {
    return block.getOutputShapes(inputShapes);
  }
}
