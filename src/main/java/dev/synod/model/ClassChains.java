package dev.synod.model;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import dev.synod.data.Clock;
import dev.synod.data.Rows;
import dev.synod.family.JointGaussian;
import dev.synod.nn.MarkovGate;
import dev.synod.nn.SoleGate;
import dev.synod.nn.StackedExperts;
import dev.synod.nn.Tree;
import dev.synod.nn.Weights;
import dev.synod.tensor.Matrices;
import dev.synod.tensor.Noise;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Scope;
import dev.synod.tensor.Segments;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * A mixture whose experts are hidden Markov models of a sequence's terms, one for each class, and
 * whose gate is Bayes' rule.
 *
 * @param chains a replica for each class: see {@link #stack}
 * @param logShares of the classes, {@code [1, classes, 1]}
 * @param power {@code [1]}: on the likelihoods, which count neighbouring rows as more evidence than
 *     they are
 */
public record ClassChains(Mixture chains, Weights weights, NDArray logShares, NDArray power)
    implements SequenceClassifier {
  private static final String SHARES = "classes.log-share";
  private static final String POWER = "classes.power";
  private static final double LEAST_SD = 0.02; // of a standardised term, given the others

  /**
   * Chains whose states emit normal vectors. A tree's root chooses among whole chains.
   *
   * @param trees all with one chain, or all with several
   */
  public static Mixture stack(List<Tree> trees, int dimensions, boolean several) {
    int widest = trees.stream().mapToInt(Tree::experts).max().orElseThrow();
    return new Mixture(
        widest == 1
            ? new SoleGate()
            : new MarkovGate(
                trees, 1, several ? MarkovGate.Start.FOR_GOOD : MarkovGate.Start.LEARNED),
        new StackedExperts(trees.size(), widest, 1, List.of(), dimensions),
        new JointGaussian(Collections.nCopies(dimensions, LEAST_SD)),
        false);
  }

  /** The inverse of {@link #arrays}. */
  public static ClassChains from(ArraySource source, Mixture chains, Weights weights) {
    return new ClassChains(
        chains,
        weights,
        source.get(SHARES, new Shape(1, weights.replicas(), 1), DataType.FLOAT64),
        source.get(POWER, new Shape(1), DataType.FLOAT64));
  }

  /** Steps as the chains see them: every term but the intercept is a target. */
  public static Rows emitted(Rows steps, int dimensions) {
    NDArray x = steps.terms().toType(DataType.FLOAT64, false);
    return new Rows(Clock.moved(x, Ops.narrow(x, 1, 0, 1)), Ops.narrow(x, 1, 1, dimensions));
  }

  /** Each class's log-likelihood of each sequence, {@code [1, classes, sequences]}. */
  public NDArray logLikelihoods(Rows steps) {
    Rows rows = emitted(steps, chains.family().outputs());
    Clock clock = Clock.of(rows.terms());
    Segments sequences =
        new Segments(Segments.beginning(clock.first()).ofRow(), clock.starts().size());
    Serial.requireRoom(rows.terms().getDevice(), chains.valuesPerRow(), rows.count());
    return Ops.concat(
        IntStream.range(0, experts())
            .mapToObj(i ->
                Scope.array(() ->
                    sequences.sum(
                        chains
                            .logLikelihood(weights.replica(i).store(Noise.ENGINE), rows)
                            .expandDims(1))))
            .toList(),
        1);
  }

  /** The classes' log-probabilities, for each of some powers {@code [n, 1, 1]}. */
  public NDArray posterior(NDArray logLikelihoods, NDArray powers) {
    return Ops.addProduct(logShares, logLikelihoods, powers, 1).logSoftmax(1);
  }

  @Override
  public Rows inContext(Rows steps) {
    return new Rows(
        posterior(logLikelihoods(steps), power),
        Ops.take(steps.targets(), 2, Clock.of(steps.terms()).starts()));
  }

  @Override
  public NDArray logits(NDArray x) {
    return Ops.affine(Matrices.identity(x, experts()), 1e9, -1e9)
        .reshape(1, experts(), experts(), 1)
        .broadcast(1, experts(), experts(), x.size(2));
  }

  @Override
  public int experts() {
    return weights.replicas();
  }

  @Override
  public long valuesPerRow() {
    return (long) experts() * experts();
  }

  @Override
  public Map<String, NDArray> arrays() {
    Map<String, NDArray> named = weights.named();
    named.put(SHARES, logShares);
    named.put(POWER, power);
    return named;
  }
}
