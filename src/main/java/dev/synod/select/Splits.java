package dev.synod.select;

import ai.djl.ndarray.NDArray;
import dev.synod.data.Observations;
import dev.synod.data.Rows;
import dev.synod.model.Latent;
import dev.synod.nn.Weights;
import dev.synod.tensor.Host;
import dev.synod.tensor.Matrices;
import dev.synod.tensor.Noise;
import dev.synod.tensor.Ops;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.DoubleStream;

/** Ways to part one expert in two. */
final class Splits {
  private static final int MOST_ROWS = 2_000;
  private static final double SHARPNESS = 2; // each side's logit, one sd from the plane

  private Splits() {}

  /**
   * At least {@code count}, and one for each expert, under a new gate or the {@code flat} one. Each
   * parts one expert along a random plane through the middle of its rows.
   */
  static List<Replica> of(
      Em em, Observations data, Replica from, int count, boolean flat, SplittableRandom random) {
    Latent mixture = em.stacks().apply(List.of(from.tree())).mixture();
    Rows rows = data.sample(MOST_ROWS, 1, random.nextLong()).whole().rows();
    Weights weights = Replica.stack(mixture, List.of(from), data.manager());
    NDArray shares =
        mixture.logWeights(weights.store(Noise.ENGINE), rows.terms()).softmax(1).squeeze(0);
    NDArray x = mixture.inputs().ofGate(rows.terms()).squeeze(0);
    NDArray intercept = Ops.narrow(Matrices.identity(x, x.size(0)), 0, 0, 1);
    int experts = from.tree().experts();
    List<Replica> splits = new ArrayList<>();
    for (int i = 0; i < Math.max(count, experts); i++) {
      NDArray own = Ops.narrow(shares, 0, i % experts, 1);
      NDArray normal =
          Host.upload(
              data.manager(),
              DoubleStream.generate(random::nextGaussian).limit(x.size(0)).toArray(),
              1,
              x.size(0));
      NDArray along = normal.matMul(x);
      NDArray mean = along.mul(own).sum().div(own.sum());
      NDArray sd = along.sub(mean).square().mul(own).sum().div(own.sum()).sqrt();
      NDArray plane =
          Ops.finite(
              Ops.scale(normal.sub(intercept.mul(mean)).div(sd), flat ? SHARPNESS / 4 : SHARPNESS));
      splits.add(flat ? from.splitFlat(i % experts, plane) : from.split(i % experts, plane));
    }
    return splits;
  }

  /**
   * A poor optimum often wastes one expert on a few rows while another covers two regimes. This
   * moves the smallest to half of each other one in turn, for as long as that gains much.
   */
  static Solution reseed(
      Em em, Observations data, Solution from, double tolerance, SplittableRandom random) {
    List<Double> mass = from.outcome().mass();
    if (mass.size() == 1 || !Double.isFinite(from.outcome().objective())) {
      return from;
    }
    int weakest =
        from.outcome().collapsed().stream().findFirst().orElse(mass.indexOf(Collections.min(mass)));
    Replica rest = from.replica().rearranged(Arrangement.of(from.tree()).without(List.of(weakest)));
    Solution best =
        Field.ranked(
                em.climb(
                    data, of(em, data, rest, 0, true, random), tolerance, Double.NEGATIVE_INFINITY))
            .get(0);
    double gain =
        (best.outcome().objective() - from.outcome().objective()) * data.rows() / data.total();
    return best.isSound() && gain > (double) from.parameters() / mass.size()
        ? reseed(em, data, best, tolerance, random)
        : Field.ranked(List.of(from, best)).get(0);
  }
}
