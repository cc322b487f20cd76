package dev.synod.nn;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Parameter;
import ai.djl.training.ParameterStore;
import ai.djl.training.initializer.Initializer;
import ai.djl.util.PairList;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Products;
import dev.synod.tensor.Scope;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Linear or MLP experts of one shape, computed together as batched products.
 *
 * <p>As a plain DJL block it maps {@code [replicas or 1, terms, rows]} to the outputs of every
 * expert, {@code [replicas, experts, outputs, rows]}.
 */
public final class StackedExperts extends StackedBlock {
  private static final double HIDDEN_GAIN = 1.4;
  // Under any of these, computing every expert is faster than dispatching rows to the chosen.
  private static final int LEAST_DISPATCHED = 16;
  private static final int LEAST_DISPATCHED_PER_CHOSEN = 4;
  private static final long LEAST_DISPATCHED_WEIGHTS = 8_192;

  private final Style style;
  private final List<Layer> layers = new ArrayList<>();
  private final Shape outputShape;
  private final long parametersPerExpert;

  private record Layer(Parameter weight, @Nullable Parameter bias) {}

  /**
   * What sets a table model's experts apart from a network layer's.
   *
   * @param firstBias false if one of the terms is an intercept
   * @param outputGain the sd of an output at the start
   * @param bfloat16 for the products of dispatched rows; weights and their updates stay as they are
   */
  record Style(
      UnaryOperator<NDArray> activation,
      boolean firstBias,
      boolean laterBias,
      double outputGain,
      boolean bfloat16) {
    /** SiLU is smooth, as samplers need. */
    static final Style TABLE = new Style(Ops::silu, false, true, 0.3, false);
  }

  /** Linear experts if {@code hidden} is empty, and otherwise MLPs with layers of those widths. */
  public StackedExperts(int replicas, int experts, int terms, List<Integer> hidden, int outputs) {
    this(replicas, experts, terms, hidden, outputs, Style.TABLE);
  }

  StackedExperts(
      int replicas, int experts, int terms, List<Integer> hidden, int outputs, Style style) {
    this.style = style;
    for (int i = 0; i <= hidden.size(); i++) {
      int inputs = i == 0 ? terms : hidden.get(i - 1);
      int width = i == hidden.size() ? outputs : hidden.get(i);
      Initializer start = normal(i == hidden.size() ? style.outputGain : HIDDEN_GAIN, inputs);
      String name = "experts." + i;
      layers.add(
          new Layer(
              learn(
                  name + ".weight", Parameter.Type.WEIGHT, start, replicas, experts, width, inputs),
              (i == 0 ? style.firstBias : style.laterBias)
                  ? learn(
                      name + ".bias",
                      Parameter.Type.BIAS,
                      Initializer.ZEROS,
                      replicas,
                      experts,
                      width,
                      1)
                  : null));
    }
    outputShape = new Shape(replicas, experts, outputs);
    parametersPerExpert =
        parameters.values().stream().mapToLong(p -> p.getShape().slice(2).size()).sum();
  }

  /** The chosen experts' outputs, {@code [replicas, k, outputs, rows]}. */
  public NDArray compute(ParameterStore store, NDArray x, Routing routing, boolean training) {
    NDArray chosen = routing.experts();
    if (chosen == null || !dispatches(chosen.size(1))) {
      return routing.choose(computeAll(store, x, training));
    }
    Dispatch dispatch = dispatch(chosen);
    return dispatch.collect(compute(store, x, dispatch, training)).swapAxes(2, 3);
  }

  /** Whether a row is taken to its {@code k} experts alone, or costs as much as all of them. */
  public boolean dispatches(long k) {
    long experts = outputShape.get(1);
    return experts >= Math.max(LEAST_DISPATCHED, LEAST_DISPATCHED_PER_CHOSEN * k)
        && experts * parametersPerExpert >= LEAST_DISPATCHED_WEIGHTS;
  }

  /** The first layer, {@code [replicas, experts, width, terms]}: a linear expert's coefficients. */
  public Parameter firstWeight() {
    return layers.get(0).weight;
  }

  public boolean isLinear() {
    return layers.size() == 1;
  }

  /** The number of weights in one expert, and so of multiplications for one row. */
  public long parametersPerExpert() {
    return parametersPerExpert;
  }

  /** The number of values that one expert computes for one row. */
  public long activationsPerExpert() {
    return layers.stream().mapToLong(layer -> layer.weight.getShape().get(2)).sum();
  }

  /** Plans the way to these experts for a routing's indices. */
  public Dispatch dispatch(NDArray chosen) {
    return new Dispatch(chosen, (int) outputShape.get(1), parametersPerExpert);
  }

  /** The outputs of each of the dispatch's groups, {@code [experts, capacity, outputs]}. */
  public List<NDArray> compute(
      ParameterStore store, NDArray x, Dispatch dispatch, boolean training) {
    GroupWeights weights =
        new GroupWeights(
            store,
            parameters.values(),
            x.getDevice(),
            dispatch.groups(),
            training,
            style.bfloat16 ? Products::timesTransposedInBfloat16 : Products::timesTransposed);
    List<NDArray> inputs = dispatch.send(x);
    return IntStream.range(0, inputs.size())
        .mapToObj(group -> {
          Supplier<NDArray> outputs =
              () ->
                  apply(
                      inputs.get(group),
                      (weight, units) -> weights.multiply(weight, group, units),
                      bias -> weights.read(bias, group).swapAxes(1, 2));
          return training ? outputs.get() : Scope.array(outputs);
        })
        .toList();
  }

  private NDArray computeAll(ParameterStore store, NDArray x, boolean training) {
    Function<Parameter, NDArray> values =
        parameter -> store.getValue(parameter, x.getDevice(), training);
    return apply(
        x,
        (weight, units) ->
            weight.equals(firstWeight())
                ? project(values.apply(weight), units)
                : values.apply(weight).matMul(units),
        values);
  }

  private NDArray apply(
      NDArray x,
      BiFunction<Parameter, NDArray, NDArray> multiply,
      Function<Parameter, NDArray> biases) {
    NDArray units = x;
    for (int i = 0; i < layers.size(); i++) {
      Layer layer = layers.get(i);
      units = multiply.apply(layer.weight, i == 0 ? units : style.activation.apply(units));
      if (layer.bias != null) {
        units = units.add(biases.apply(layer.bias));
      }
    }
    return units;
  }

  @Override
  protected NDList forwardInternal(
      ParameterStore store, NDList inputs, boolean training, PairList<String, Object> params) {
    return new NDList(computeAll(store, inputs.head(), training));
  }

  @Override
  public Shape[] getOutputShapes(Shape[] inputShapes) {
    return new Shape[] {outputShape.add(inputShapes[0].tail())};
  }
}
