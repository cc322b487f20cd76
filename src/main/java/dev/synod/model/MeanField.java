package dev.synod.model;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Parameter;
import ai.djl.training.ParameterStore;
import ai.djl.training.initializer.Initializer;
import ai.djl.util.PairList;
import dev.synod.data.Rows;
import dev.synod.family.Bounds;
import dev.synod.family.Distribution;
import dev.synod.nn.Branching;
import dev.synod.nn.StackedBlock;
import dev.synod.nn.Tree;
import dev.synod.tensor.Matrices;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Pairs;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A factorised posterior over a stack of mixtures of linear experts: a normal distribution for the
 * coefficients of each expert's output and of each branch, and a gamma for each expert's noise
 * precision. The mixture's own weights are the means, and its log scale is that of the mean
 * precision. As a {@link Latent} it answers with bounds on expected log densities.
 *
 * <p>The first branch of each gate has a logit of 0. Independent factors could not follow a shift
 * that all the logits share, and the bound would pay for that.
 */
public final class MeanField extends StackedBlock implements Latent {
  /** The shape of the noise precision's prior, and of its posterior at the start. */
  public static final double NOISE_SHAPE = 1.5;

  private static final double FIRST_VARIANCE = 0.25;

  private final Mixture mixture;
  private final Normals ofExperts;
  private final @Nullable Normals ofGate;
  private final @Nullable Parameter noiseShape;
  private final Parameter present;
  private final @Nullable Parameter binary;

  /**
   * Some of the normal factors. Each vector of coefficients, on the last axis, is one.
   *
   * @param spread the covariances, less those at the start
   * @param free {@code [replicas, experts or branches]}: 1 where there is a factor
   * @param contrasts {@code [replicas, branches, branches]}: takes each gate's first branch from
   *     the others
   */
  public record Normals(
      Parameter weight, Parameter spread, Parameter free, @Nullable Parameter contrasts) {
    public NDArray mean(Function<Parameter, NDArray> values) {
      return contrasts == null
          ? values.apply(weight)
          : values.apply(contrasts).batchMatMul(values.apply(weight));
    }

    /** {@code [..., terms, terms]}. */
    public NDArray covariance(Function<Parameter, NDArray> values) {
      NDArray held = values.apply(spread);
      return Ops.addScaled(held, Matrices.identity(held, terms()), FIRST_VARIANCE);
    }

    /** Zeroes {@code [replicas, experts or branches, ...]} where there is no factor. */
    public NDArray masked(Function<Parameter, NDArray> values, NDArray each) {
      NDArray mask = values.apply(free);
      return each.reshape(mask.size(0), mask.size(1), -1)
          .mul(mask.expandDims(2))
          .reshape(each.getShape());
    }

    public int terms() {
      return (int) weight.getShape().tail();
    }

    /** Of each output or logit, {@code [replicas, ..., rows]}. */
    NDArray variances(Function<Parameter, NDArray> values, NDArray x) {
      return new Pairs(x.getManager(), terms())
          .quadraticForms(masked(values, covariance(values)), x.squeeze(0));
    }
  }

  /** Over a mixture with one replica for each tree, under softmax gates. */
  public MeanField(Mixture mixture, List<Tree> trees) {
    this.mixture = addChildBlock("mean", mixture);
    int experts = mixture.gate().experts();
    float[] isPresent = new float[trees.size() * experts];
    for (int replica = 0; replica < trees.size(); replica++) {
      Arrays.fill(
          isPresent, replica * experts, replica * experts + trees.get(replica).experts(), 1);
    }
    present = fix("experts.present", isPresent, trees.size(), experts);
    Parameter weight = mixture.experts().firstWeight();
    ofExperts = new Normals(weight, spreadOf(weight), present, null);
    noiseShape =
        mixture.logScale() == null
            ? null
            : learn("experts.noise-shape", Initializer.ZEROS, trees.size(), experts);
    ofGate = mixture.gate() instanceof Branching gate ? ofBranches(gate.weight(), trees) : null;
    binary =
        mixture.gate() instanceof Branching gate
            ? binaryGates((int) gate.grid().get(0), trees)
            : null;
  }

  public Mixture mixture() {
    return mixture;
  }

  /** The experts' factors, and then any gate's. */
  public List<Normals> normals() {
    return ofGate == null ? List.of(ofExperts) : List.of(ofExperts, ofGate);
  }

  /**
   * The log of each gamma factor's shape over {@link #NOISE_SHAPE}; null if no noise is learned.
   */
  public @Nullable Parameter noiseShape() {
    return noiseShape;
  }

  /** {@code [replicas, experts]}: 1 for each expert that a replica has. */
  public Parameter present() {
    return present;
  }

  /** The gamma factors' shapes, given the values of {@link #noiseShape}. */
  public static NDArray shapes(NDArray noiseShape) {
    return Ops.scale(noiseShape.exp(), NOISE_SHAPE);
  }

  @Override
  public NDArray logGate(ParameterStore store, NDArray x) {
    if (ofGate == null || !(mixture.gate() instanceof Branching gate)) {
      return mixture.logGate(store, x);
    }
    Function<Parameter, NDArray> values = values(store, x);
    NDArray terms = inputs().ofGate(x);
    NDArray logBranches = gate.normalize(store, project(values.apply(ofGate.weight), terms));
    NDArray variances = gate.toGrid(store, ofGate.variances(values, terms));
    NDArray logit = Ops.narrow(logBranches, 2, 1, 1).sub(Ops.narrow(logBranches, 2, 0, 1));
    NDArray blur = Bounds.logistic(Ops.within(logit, 1e9), Ops.narrow(variances, 2, 1, 1));
    if (binary != null) {
      blur =
          Ops.where(
              values.apply(binary).gt(0),
              blur,
              Bounds.softmax(logBranches, variances).expandDims(2));
    }
    return gate.alongPaths(store, logBranches.sub(blur));
  }

  @Override
  public NDArray logWeights(ParameterStore store, NDArray x) {
    return logGate(store, x);
  }

  @Override
  public NDArray logExperts(ParameterStore store, Rows rows) {
    Function<Parameter, NDArray> values = values(store, rows.terms());
    Distribution.Blurrable members = (Distribution.Blurrable) mixture.members(store, rows.terms());
    NDArray bound =
        members
            .logDensity(rows.targets())
            .sub(members.blur(ofExperts.variances(values, inputs().ofExperts(rows.terms()))));
    if (noiseShape == null) {
      return bound;
    }
    NDArray shapes = shapes(values.apply(noiseShape)).expandDims(2);
    return Ops.addScaled(bound, Ops.digamma(shapes).sub(shapes.log()), 0.5);
  }

  @Override
  public Inputs inputs() {
    return mixture.inputs();
  }

  @Override
  public long freeParameters(int count) {
    return mixture.freeParameters(count);
  }

  @Override
  public long valuesPerRow() {
    return 2 * mixture.valuesPerRow()
        + (long) Math.pow(inputs().width(), 2) / 16 / present.getShape().get(0);
  }

  private static Function<Parameter, NDArray> values(ParameterStore store, NDArray like) {
    return parameter -> store.getValue(parameter, like.getDevice(), false);
  }

  private Parameter spreadOf(Parameter weight) {
    return learn(
        weight.getName() + ".spread",
        Initializer.ZEROS,
        weight.getShape().add(weight.getShape().tail()).getShape());
  }

  private Normals ofBranches(Parameter weight, List<Tree> trees) {
    int count = (int) weight.getShape().get(1);
    float[] free = new float[trees.size() * count];
    float[] contrasts = new float[free.length * count];
    for (int replica = 0; replica < trees.size(); replica++) {
      int first = replica * count;
      trees
          .get(replica)
          .visit((gate, branches, firstExperts) -> {
            for (int i = 1; i < branches.length; i++) {
              int row = first + branches[i];
              free[row] = 1;
              contrasts[row * count + branches[i]] = 1;
              contrasts[row * count + branches[0]] = -1;
            }
          });
    }
    return new Normals(
        weight,
        spreadOf(weight),
        fix("gate.free", free, trees.size(), count),
        fix("gate.contrasts", contrasts, trees.size(), count, count));
  }

  /** {@code [replicas, gates, 1, 1]}: 1 for a gate with two branches. Null if no gate has more. */
  private @Nullable Parameter binaryGates(int gates, List<Tree> trees) {
    float[] marks = new float[trees.size() * gates];
    Arrays.fill(marks, 1);
    for (int replica = 0; replica < trees.size(); replica++) {
      int[] next = {replica * gates};
      trees
          .get(replica)
          .visit((gate, branches, firstExperts) -> marks[next[0]++] = branches.length == 2 ? 1 : 0);
    }
    return IntStream.range(0, marks.length).allMatch(i -> marks[i] == 1)
        ? null
        : fix("gate.binary", marks, trees.size(), gates, 1, 1);
  }

  @Override
  protected NDList forwardInternal(
      ParameterStore store, NDList inputs, boolean training, PairList<String, Object> params) {
    return mixture.forward(store, inputs, training, params);
  }

  @Override
  public Shape[] getOutputShapes(Shape[] inputShapes) {
    return mixture.getOutputShapes(inputShapes);
  }
}
