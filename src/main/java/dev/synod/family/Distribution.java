package dev.synod.family;

import ai.djl.ndarray.NDArray;
import dev.synod.tensor.Randomness;
import java.util.function.UnaryOperator;

/**
 * Distributions over the target, {@code [replicas, k, rows]} of them. Answers broadcast to that
 * shape, and a target {@code y} is {@code [replicas or 1, targets, rows]}.
 */
public interface Distribution {
  /** The natural log of the density or probability, with all constants. */
  NDArray logDensity(NDArray y);

  /** A target from each, {@code [replicas, k, targets, rows]}. */
  NDArray draw(Randomness randomness);

  /**
   * The same kind of distribution, with {@code change} applied to each array that defines it:
   * {@code [replicas, k, ..., rows]}, where any of the three may be 1.
   */
  Distribution map(UnaryOperator<NDArray> change);

  /**
   * Less certain ones with the same mean, or the same likeliest class.
   *
   * @param variance {@code [1, 1, rows]}, to add to that of a standardized target
   * @param deviate {@code [1, 1, rows]}, standard normal over the copies of a row. A family with no
   *     scale moves each copy by it, so that their mixture is wider.
   */
  Distribution widen(NDArray variance, NDArray deviate);

  /** Distributions that one output moves, which iteratively reweighted least squares can fit. */
  interface Curved extends Distribution {
    /**
     * A row's weight there: minus the log density's second derivative in the output, or a positive
     * stand-in.
     */
    NDArray curvature(NDArray y);
  }

  /** Distributions whose outputs variational Bayes can leave uncertain. */
  interface Blurrable extends Distribution {
    /**
     * At most how far the expected log density is under {@link #logDensity}, whatever the target,
     * if the outputs are independent normals with this variance, {@code [replicas, k, outputs,
     * rows]}.
     */
    NDArray blur(NDArray variance);
  }

  /** Distributions over several numbers at once. */
  interface OverVectors extends Distribution {
    OverNumbers marginal(int target);

    /** {@code [replicas, k, rows or 1]}. */
    NDArray covariance(int target, int other);
  }

  /** Distributions over one number. */
  interface OverNumbers extends Distribution {
    NDArray mean();

    NDArray variance();

    NDArray cdf(NDArray y);
  }

  /** Distributions with a density over the real line. The others are over whole numbers. */
  interface Continuous extends OverNumbers {
    NDArray quantile(double probability);

    @Override
    Continuous map(UnaryOperator<NDArray> change);
  }

  /** Distributions over classes, which {@code y} numbers from 0. */
  interface OverClasses extends Distribution {
    /** {@code [replicas, k, classes, rows]}. */
    NDArray probabilities();

    @Override
    default NDArray draw(Randomness randomness) {
      NDArray each = probabilities();
      return randomness.choice(each.log(), 2).toType(each.getDataType(), false);
    }
  }
}
