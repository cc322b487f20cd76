package dev.synod.nn;

import ai.djl.MalformedModelException;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.AbstractBlock;
import ai.djl.nn.Activation;
import ai.djl.nn.Parameter;
import ai.djl.training.ParameterStore;
import ai.djl.training.initializer.Initializer;
import ai.djl.util.PairList;
import dev.synod.tensor.Borrowed;
import dev.synod.tensor.Memory;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Torch;
import java.io.DataInputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * The sparsely gated mixture-of-experts layer of Shazeer et al. (2017), for any DJL network. It
 * maps {@code [..., inputs]} to {@code [..., outputs]}: each row goes to its k best experts, and
 * their outputs are blended by the gate's weights.
 *
 * <pre>{@code
 * MixtureLayer.builder(32, 32).experts(4096).hidden(64).twoLevel().build()
 * }</pre>
 *
 * <p>Wrap the network in {@link Balanced}, so that the balancing losses are trained on.
 */
public final class MixtureLayer extends AbstractBlock {
  /** The most experts in a layer. */
  public static final int MOST_EXPERTS = 1 << 24;

  private final int inputs;
  private final int outputs;
  private final Gate gate;
  private final StackedExperts experts;
  private final Map<Parameter, Initializer> defaultInitializers;
  private final long[] loads;
  private final AtomicBoolean warned = new AtomicBoolean();

  private MixtureLayer(Builder options) {
    inputs = options.inputs;
    outputs = options.outputs;
    gate = addChildBlock("gate", options.gate());
    StackedExperts.Style style =
        new StackedExperts.Style(
            options.activation, options.bias, options.bias, 1, options.bfloat16);
    experts =
        addChildBlock(
            "experts",
            new StackedExperts(1, options.experts, inputs, options.hidden, outputs, style));
    loads = new long[options.experts];
    defaultInitializers =
        getParameters().values().stream()
            .collect(Collectors.toMap(parameter -> parameter, Parameter::getInitializer));
  }

  /** Starts a layer from rows of one width to rows of another. */
  public static Builder builder(int inputs, int outputs) {
    return new Builder(inputs, outputs);
  }

  /** How many rows each expert has taken, in training and prediction, since {@link #resetLoad}. */
  public long[] load() {
    synchronized (loads) {
      return loads.clone();
    }
  }

  public void resetLoad() {
    synchronized (loads) {
      Arrays.fill(loads, 0);
    }
  }

  /** The number of weights, which is known before any is allocated. */
  public long weightCount() {
    return getParameters().values().stream().mapToLong(p -> p.getShape().size()).sum();
  }

  @Override
  protected NDList forwardInternal(
      ParameterStore given, NDList batch, boolean training, PairList<String, Object> params) {
    NDArray input = batch.singletonOrThrow();
    return Borrowed.retainBuffers(input.getManager(), () -> computeOutputs(given, input, training));
  }

  private NDList computeOutputs(ParameterStore given, NDArray input, boolean training) {
    Shape shape = getOutputShapes(new Shape[] {input.getShape()})[0];
    if (input.isEmpty()) {
      return new NDList(input.getManager().zeros(shape, input.getDataType()));
    }
    PassStore.Context context = PassStore.contextOf(given);
    // Views in the batch's manager: what is made from a parameter would last as long as the model.
    ParameterStore store =
        new PassStore(
            given.getManager(),
            context,
            (parameter, device, train) ->
                Ops.viewIn(input.getManager(), given.getValue(parameter, device, train)));
    NDArray x = input.reshape(1, -1, inputs).swapAxes(1, 2);
    Routing routing = gate.route(store, x, training);
    handOver(routing.balanceLoss(), context);
    NDArray chosen = routing.indices();
    NDArray logWeights = routing.logWeights();
    if (routing.winnerOnly()) { // its weight is 1, with the gradient of its share of the top two
      chosen = Ops.narrow(chosen, 1, 0, 1);
      logWeights = Ops.narrow(logWeights.sub(logWeights.stopGradient()), 1, 0, 1);
    }
    Dispatch dispatch = experts.dispatch(chosen);
    synchronized (loads) {
      dispatch.addLoads(loads);
    }
    NDArray y = dispatch.blend(experts.compute(store, x, dispatch, training), logWeights.exp());
    return new NDList(y.reshape(shape));
  }

  private void handOver(@Nullable NDArray loss, PassStore.Context context) {
    if (loss != null && context.balanceLosses() != null) {
      context.balanceLosses().accept(loss);
    } else if (loss != null && !warned.getAndSet(true)) {
      LoggerFactory.getLogger(MixtureLayer.class)
          .warn(
              "A MixtureLayer is training without its balancing losses; wrap the network in Balanced");
    }
  }

  @Override
  protected void initializeChildBlocks(NDManager manager, DataType type, Shape... inputShapes) {
    getOutputShapes(inputShapes);
    Torch.requireParameterType(type);
    defaultInitializers.forEach((parameter, defaultInitializer) -> {
      if (!parameter.isInitialized() && !parameter.getInitializer().equals(defaultInitializer)) {
        parameter.setInitializer(new PerMatrixInitializer(parameter.getInitializer()));
      }
    });
    Memory.require(
        manager.getDevice(),
        (double) weightCount() * type.getNumOfBytes(),
        "this layer",
        "use fewer or smaller experts");
    gate.initialize(manager, type, new Shape(1, inputs, 1));
    experts.initialize(manager, type, new Shape(1, inputs, 1));
  }

  /**
   * Loads the parameters of a layer with the same shapes and gate.
   *
   * @throws MalformedModelException naming the first parameter that differs; none has then changed
   */
  @Override
  public void loadParameters(NDManager manager, DataInputStream stream)
      throws IOException, MalformedModelException {
    loadMetadata(stream.readByte(), stream);
    new LayerLoader(manager, stream).loadBlocks(gate, experts);
  }

  @Override
  public Shape[] getOutputShapes(Shape[] inputShapes) {
    Shape shape = inputShapes[0];
    if (shape.isScalar() || shape.tail() != inputs) {
      throw new IllegalArgumentException(
          "this layer takes rows of width " + inputs + ", not an input of shape " + shape);
    }
    return new Shape[] {shape.slice(0, shape.dimension() - 1).add(outputs)};
  }

  /** A layer's options. */
  public static final class Builder {
    private final int inputs;
    private final int outputs;
    private int experts = 8;
    private int k = 2;
    private List<Integer> hidden = List.of();
    private UnaryOperator<NDArray> activation = Activation::relu;
    private boolean bias = true;
    private boolean twoLevel;
    private boolean noisy = true;
    private @Nullable Balance balance;
    private boolean bfloat16;

    private Builder(int inputs, int outputs) {
      this.inputs = positive("inputs", inputs);
      this.outputs = positive("outputs", outputs);
    }

    /** Default: 8. */
    public Builder experts(int count) {
      experts = positive("experts", count);
      return this;
    }

    /** The experts that take each row. Default: 2. */
    public Builder topK(int count) {
      k = positive("topK", count);
      return this;
    }

    /** The widths of each expert's hidden layers. Default: none, for linear experts. */
    public Builder hidden(int... widths) {
      hidden = Arrays.stream(widths).mapToObj(width -> positive("hidden", width)).toList();
      return this;
    }

    /** Of the hidden units. It must act on each element alone, and not in place. Default: ReLU. */
    public Builder activation(UnaryOperator<NDArray> function) {
      activation = function;
      return this;
    }

    /** Whether the experts have biases. By default they do; the gate never has. */
    public Builder bias(boolean wanted) {
      bias = wanted;
      return this;
    }

    /** Uses a {@link TwoLevelGate}, which suits thousands of experts or more. */
    public Builder twoLevel() {
      twoLevel = true;
      return this;
    }

    /** Whether the gate adds noise in training. By default it does. */
    public Builder noise(boolean wanted) {
      noisy = wanted;
      return this;
    }

    /**
     * The weights of the two {@link Balance} losses. Default: 0.1 each; without noise, no load
     * loss.
     */
    public Builder balance(double importance, double load) {
      if (!(importance >= 0 && load >= 0 && Double.isFinite(importance + load))) {
        throw new IllegalArgumentException("the balancing weights must be finite, and 0 or more");
      }
      balance = new Balance(importance, load);
      return this;
    }

    /**
     * Whether the experts multiply in bfloat16, which is meant for GPUs. By default they do not.
     */
    public Builder bfloat16(boolean wanted) {
      bfloat16 = wanted;
      return this;
    }

    public MixtureLayer build() {
      if (k > experts || experts > MOST_EXPERTS) {
        throw new IllegalArgumentException(
            "experts must be from topK, %d, to %d, not %d".formatted(k, MOST_EXPERTS, experts));
      }
      Torch.disableTelemetry();
      return new MixtureLayer(this);
    }

    private Gate gate() {
      Balance losses = balance == null ? new Balance(0.1, noisy ? 0.1 : 0) : balance;
      return twoLevel
          ? new TwoLevelGate(1, experts, inputs, k, losses, noisy)
          : new NoisyTopKGate(
              new int[] {experts},
              inputs,
              k,
              losses,
              new NoisyTopKGate.Style("gate", noisy, false, StackedBlock.normal(1, inputs)));
    }

    private static int positive(String name, int value) {
      if (value < 1) {
        throw new IllegalArgumentException(name + " must be at least 1, not " + value);
      }
      return value;
    }
  }
}
