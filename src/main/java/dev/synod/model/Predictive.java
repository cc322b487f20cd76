package dev.synod.model;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.DataType;
import dev.synod.family.Distribution;
import dev.synod.tensor.Ops;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * What every model predicts: for each row, a weighted mixture of distributions. The members are
 * experts, posterior draws, or both. Answers are float64 and, unless stated, {@code [rows]}.
 *
 * @param logWeights {@code [replicas, k, rows]}; a row's weights sum to 1 over both axes
 * @param doubt the part of each member's variance that is the posterior variance of its mean; null
 *     if a member is one draw
 * @param noise the uncertainty that is not {@link #ignorance}; null if the replicas are the draws
 *     that tell them apart
 */
public record Predictive(
    NDArray logWeights,
    Distribution members,
    @Nullable NDArray doubt,
    @Nullable Supplier<NDArray> noise) {
  public Predictive(NDArray logWeights, Distribution members, @Nullable NDArray doubt) {
    this(logWeights, members, doubt, null);
  }

  Predictive withNoise(Supplier<NDArray> known) {
    return new Predictive(logWeights, members, doubt, known);
  }

  /** With members that are point estimates or draws. */
  public Predictive(NDArray logWeights, Distribution members) {
    this(logWeights, members, null);
  }

  /** The log density or log probability of {@code y}, {@code [rows]}. */
  public NDArray logDensity(NDArray y) {
    return Ops.logSumExp(logWeights.add(members.logDensity(asTarget(y))), 0, 1);
  }

  /** {@code [classes, rows]}. */
  public NDArray probabilities() {
    NDArray probabilities = ((Distribution.OverClasses) members).probabilities();
    return Ops.sum(probabilities.mul(logWeights.exp().expandDims(2)), 0, 1);
  }

  public NDArray mean() {
    return average(numbers().mean());
  }

  /** The members' noise and their disagreement together, by the law of total variance. */
  public NDArray sd() {
    NDArray disagreement = numbers().mean().sub(mean()).square();
    return average(disagreement.add(numbers().variance())).sqrt();
  }

  /**
   * The uncertainty that more rows would remove: the posterior variance of the mean, or for classes
   * the mutual information between the class and the parameters.
   */
  public NDArray ignorance() {
    if (noise != null) {
      return Ops.atLeast(uncertainty().sub(noise.get()), 0);
    }
    if (logWeights.size(0) == 1 && doubt == null) {
      return Ops.sum(logWeights, 0, 1).zerosLike();
    }
    NDArray shares = Ops.sum(logWeights.exp(), 1); // of each draw
    NDArray within = logWeights.softmax(1);
    if (members instanceof Distribution.OverClasses classes) {
      NDArray ofDraws = entropy(Ops.sum(classes.probabilities().mul(within.expandDims(2)), 1), 1);
      return Ops.atLeast(uncertainty().sub(Ops.sum(shares.mul(ofDraws), 0)), 0);
    }
    NDArray variance = Ops.sum(within.mul(numbers().mean().sub(mean())), 1).square();
    if (doubt != null) {
      variance = variance.add(Ops.sum(within.square().mul(doubt), 1));
    }
    return Ops.sum(shares.mul(variance), 0);
  }

  /** The variance, or for classes the entropy. What is not {@link #ignorance} is noise. */
  public NDArray uncertainty() {
    return members instanceof Distribution.OverClasses
        ? entropy(probabilities(), 0)
        : sd().square();
  }

  /** The probability of a target at or under {@code y}, {@code [rows]}. */
  public NDArray cdf(NDArray y) {
    return average(numbers().cdf(asTarget(y)));
  }

  /**
   * The probability of a target under {@code y}, which for counts is less than the {@link #cdf}.
   */
  public NDArray below(NDArray y) {
    return cdf(isContinuous() ? y : Ops.shift(y, -1));
  }

  public boolean isContinuous() {
    return members instanceof Distribution.Continuous;
  }

  /** The mixture's own quantile; for counts, the least whose cdf reaches the probability. */
  public NDArray quantile(double probability) {
    return members instanceof Distribution.Continuous continuous
        ? QuantileSearch.find(logWeights.exp(), continuous, probability)
        : CountSearch.find(this, probability);
  }

  /** The prediction of one of several targets; of an only target, this. */
  public Predictive marginal(int target) {
    return members instanceof Distribution.OverVectors joint
        ? new Predictive(logWeights, joint.marginal(target), doubt)
        : this;
  }

  /** Of two of several targets: within the members, and between them. */
  public NDArray covariance(int target, int other) {
    Predictive first = marginal(target);
    Predictive second = marginal(other);
    NDArray between =
        first.numbers().mean().sub(first.mean()).mul(second.numbers().mean().sub(second.mean()));
    return average(
        between.add(
            members instanceof Distribution.OverVectors joint
                ? joint.covariance(target, other)
                : numbers().variance()));
  }

  /**
   * Widens each row as {@link Distribution#widen} does, and then mixes the {@code copyCount} copies
   * of each, which lie copy by copy. All that this adds to the uncertainty is {@link #ignorance}.
   */
  public Predictive widenAndPool(NDArray variance, NDArray deviate, int copyCount) {
    long replicas = logWeights.size(0);
    long rowCount = variance.size(2) / copyCount;
    UnaryOperator<NDArray> pool =
        array -> {
          long[] shape = array.getShape().getShape().clone();
          shape[0] = replicas;
          shape[shape.length - 1] = copyCount * rowCount;
          NDArray parted =
              array.broadcast(shape.clone()).reshape(replicas, -1, copyCount, rowCount);
          shape[0] = replicas * copyCount;
          shape[shape.length - 1] = rowCount;
          return parted.swapAxes(1, 2).reshape(shape);
        };
    // Each target's marginal has its own noise, so theirs is found from what was added.
    NDArray added = variance.div(Ops.sum(logWeights.softmax(1).square(), 1).expandDims(1));
    Predictive pooled =
        new Predictive(logWeights, members.widen(variance, deviate), added)
            .map(pool, -Math.log(copyCount));
    return members instanceof Distribution.OverVectors
        ? pooled
        : pooled.withNoise(
            () -> Ops.mean(uncertainty().sub(ignorance()).reshape(copyCount, -1), 0));
  }

  /** With {@code change} made to every array, and the log-weights then raised by a number. */
  Predictive map(UnaryOperator<NDArray> change, double raise) {
    return new Predictive(
        Ops.shift(change.apply(logWeights), raise),
        members.map(change),
        doubt == null ? null : change.apply(doubt));
  }

  private NDArray average(NDArray ofMembers) {
    return Ops.sum(logWeights.exp().mul(ofMembers), 0, 1);
  }

  private Distribution.OverNumbers numbers() {
    return (Distribution.OverNumbers) members;
  }

  private static NDArray asTarget(NDArray y) {
    return y.toType(DataType.FLOAT64, false).reshape(1, -1, y.getShape().tail());
  }

  private static NDArray entropy(NDArray probabilities, int axis) {
    return Ops.sum(probabilities.mul(Ops.atLeast(probabilities, 1e-300).log()), axis).neg();
  }
}
