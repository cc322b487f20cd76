package dev.synod.nn;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.nn.Block;
import ai.djl.nn.Parameter;
import ai.djl.training.ParameterStore;
import dev.synod.tensor.Noise;
import dev.synod.tensor.Ops;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Values for a stacked block's parameters, each {@code [replicas, ...]}.
 *
 * <p>Blocks read their weights from a store, so one block serves any number of replicas: restarts
 * while it trains, the winner afterwards, or draws from a posterior.
 *
 * @param slices through which a pass reads the experts that it uses; null to read them as usual
 */
public record Weights(List<Parameter> parameters, List<NDArray> arrays, @Nullable Slices slices) {
  public Weights(List<Parameter> parameters, List<NDArray> arrays) {
    this(parameters, arrays, null);
  }

  /** The values that an initialised block holds, sharing their memory. */
  public static Weights of(Block block) {
    List<Parameter> parameters = block.getParameters().values();
    return new Weights(
        parameters, parameters.stream().map(p -> p.getArray().stopGradient()).toList());
  }

  /**
   * The same for any block, with views that belong to {@code manager}. A shared parameter is listed
   * once.
   */
  public static Weights of(Block block, NDManager manager) {
    List<Parameter> parameters = block.getParameters().values().stream().distinct().toList();
    List<NDArray> arrays = parameters.stream().map(p -> p.getArray().stopGradient()).toList();
    arrays.forEach(array -> array.attach(manager));
    return new Weights(parameters, arrays);
  }

  /** A block's weights from its learned arrays. The fixed ones follow from its structure. */
  public static Weights assemble(Block block, Function<Parameter, NDArray> learned) {
    List<Parameter> parameters = block.getParameters().values();
    Map<Parameter, NDArray> arrays = new HashMap<>();
    parameters.stream()
        .filter(Parameter::requiresGradient)
        .forEach(p -> arrays.put(p, learned.apply(p)));
    NDArray like = arrays.values().iterator().next();
    return new Weights(
        parameters,
        parameters.stream()
            .map(p ->
                arrays.computeIfAbsent(
                    p,
                    fixed ->
                        fixed
                            .getInitializer()
                            .initialize(like.getManager(), p.getShape(), like.getDataType())))
            .toList());
  }

  /** These weights, for one pass that reads its experts through {@code taker}. */
  public Weights through(Slices taker) {
    return new Weights(parameters, arrays, taker);
  }

  /** A contiguous copy. */
  public Weights copy() {
    return map(array -> Ops.contiguous(array.duplicate()));
  }

  public int replicas() {
    return Math.toIntExact(arrays.get(0).size(0));
  }

  public NDManager manager() {
    return arrays.get(0).getManager();
  }

  public NDArray get(Parameter parameter) {
    return arrays.get(parameters.indexOf(parameter));
  }

  public Weights map(UnaryOperator<NDArray> change) {
    return new Weights(parameters, arrays.stream().map(change).toList());
  }

  /** A view of one replica, as a stack of one. */
  public Weights replica(int index) {
    return map(array -> Ops.narrow(array, 0, index, 1));
  }

  /** A copy of the replicas that {@code indices} names. */
  public Weights select(NDArray indices) {
    return map(array -> Ops.take(array, 0, indices));
  }

  /** Overwrites the replicas that {@code indices} names. */
  public void put(NDArray indices, Weights values) {
    parameters.forEach(parameter -> Ops.put(get(parameter), indices, values.get(parameter)));
  }

  /** The parameters that are learned, in the order of {@link #learned}. */
  public List<Parameter> learnedParameters() {
    return parameters.stream().filter(Parameter::requiresGradient).toList();
  }

  /** The arrays that are learned, as opposed to fixed ones such as a mask. */
  public List<NDArray> learned() {
    List<NDArray> learned = new ArrayList<>(arrays.size());
    for (int i = 0; i < arrays.size(); i++) {
      if (parameters.get(i).requiresGradient()) {
        learned.add(arrays.get(i));
      }
    }
    return learned;
  }

  /** The learned arrays by name, in a map that may be changed. */
  public Map<String, NDArray> named() {
    Map<String, NDArray> named = new LinkedHashMap<>();
    learnedParameters().forEach(parameter -> named.put(parameter.getName(), get(parameter)));
    return named;
  }

  /** These weights with other values in place of {@link #learned}. */
  public Weights withLearned(List<NDArray> values) {
    Iterator<NDArray> next = values.iterator();
    List<NDArray> merged = new ArrayList<>(arrays.size());
    for (int i = 0; i < arrays.size(); i++) {
      merged.add(parameters.get(i).requiresGradient() ? next.next() : arrays.get(i));
    }
    return new Weights(parameters, merged);
  }

  /** Joins arrays shaped like {@link #learned} into {@code [replicas, coordinates]}. */
  public static NDArray flatten(List<NDArray> arrays) {
    return Ops.concat(arrays.stream().map(a -> a.reshape(a.size(0), -1)).toList(), 1);
  }

  /**
   * Weights whose learned arrays are views of {@code flat}, {@code [n, coordinates]}. Fixed arrays
   * are repeated to match, so {@code n} must be a multiple of {@link #replicas}.
   */
  public Weights unflatten(NDArray flat) {
    int copies = Math.toIntExact(flat.size(0) / replicas());
    List<NDArray> views = new ArrayList<>(arrays.size());
    long offset = 0;
    for (int i = 0; i < arrays.size(); i++) {
      NDArray array = arrays.get(i);
      if (parameters.get(i).requiresGradient()) {
        long[] shape = array.getShape().getShape().clone();
        long length = array.size() / shape[0];
        shape[0] = flat.size(0);
        views.add(Ops.narrow(flat, 1, offset, length).reshape(shape));
        offset += length;
      } else {
        views.add(Ops.repeatEach(array, copies));
      }
    }
    return new Weights(parameters, views);
  }

  /** A store that hands these weights to blocks, and {@code noise} to those that draw. */
  public ParameterStore store(Noise noise) {
    return new PassStore(
        manager(),
        new PassStore.Context(noise, slices, null),
        (parameter, device, training) -> get(parameter));
  }
}
