package dev.synod.model;

import ai.djl.ndarray.NDArray;
import dev.synod.tensor.Host;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Randomness;
import java.util.stream.IntStream;

/**
 * Simulated futures of some sequences, laid out as rows: by posterior draw, then by path, then by
 * sequence. A path keeps its draw at every step, so doubt about the parameters builds up as it
 * should.
 *
 * @param each the paths for each draw
 */
public record Paths(int draws, int each, int sequences) {
  /** At least so many paths for each sequence. */
  public static Paths of(Predictor predictor, int paths, int sequences) {
    int draws = predictor instanceof Gated gated ? gated.weights().replicas() : 1;
    return new Paths(draws, Math.max(draws == 1 ? 1 : 2, (paths - 1) / draws + 1), sequences);
  }

  public int rows() {
    return draws * each * sequences;
  }

  /** Each row's prediction by its own draw alone. */
  public Predictive own(Predictive all) {
    if (draws == 1) {
      return all;
    }
    NDArray owner =
        Host.indices(
            all.logWeights().getManager(),
            IntStream.range(0, rows()).map(row -> row / (each * sequences)).toArray());
    return all.map(
        array -> {
          long[] shape = whole(array, draws, array.size(1));
          NDArray full = array.broadcast(shape.clone());
          shape[0] = 1;
          return full.gather(owner.broadcast(shape), 0);
        },
        Math.log(draws));
  }

  /** The next target of each row, {@code [1, targets, rows]}, from its {@link #own} prediction. */
  public NDArray draw(Predictive own, Randomness randomness) {
    NDArray all = own.members().draw(randomness);
    NDArray member = randomness.choice(own.logWeights(), 1).expandDims(2);
    return all.gather(member.broadcast(1, 1, all.size(2), rows()), 1).squeeze(1);
  }

  /** Each sequence's prediction: the mixture of its paths' {@link #own}. */
  public Predictive pooled(Predictive own) {
    Predictive pooled = grouped(own, draws, each);
    // Draws also differ by the luck of their few paths, which is noise, and which single paths
    // show.
    return draws == 1
        ? pooled
        : pooled.withNoise(() -> {
          NDArray between = pooled.ignorance();
          NDArray luck = grouped(own, draws * each, 1).ignorance().sub(between);
          return Ops.addScaled(pooled.uncertainty().sub(between), luck, 1.0 / (each - 1));
        });
  }

  private Predictive grouped(Predictive own, int draws, int each) {
    long members = own.logWeights().size(1);
    // Paths share one posterior, so their doubts do not average away as those of experts do.
    NDArray doubt = own.doubt() == null ? null : Ops.scale(own.doubt(), each);
    return new Predictive(own.logWeights(), own.members(), doubt)
        .map(
            array -> {
              long[] shape = whole(array, 1, members);
              NDArray parted =
                  array.broadcast(shape.clone()).reshape(members, -1, draws, each, sequences);
              shape[0] = draws;
              shape[1] = members * each;
              shape[shape.length - 1] = sequences;
              return parted.transpose(2, 3, 0, 1, 4).reshape(shape);
            },
            -Math.log((double) draws * each));
  }

  /** The mean of {@code [n, rows]} over each sequence's paths. */
  public NDArray mean(NDArray ofRows) {
    return Ops.mean(ofRows.reshape(ofRows.size(0), -1, sequences), 1);
  }

  private long[] whole(NDArray array, long replicas, long members) {
    long[] shape = array.getShape().getShape().clone();
    shape[0] = replicas;
    shape[1] = members;
    shape[shape.length - 1] = rows();
    return shape;
  }
}
