package dev.synod.nn;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Activation;
import dev.synod.tensor.Autodiff;
import dev.synod.tensor.Indexing;
import dev.synod.tensor.Noise;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Products;
import dev.synod.tensor.Scope;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Finds each row's best few of a linear gate's many experts. The matrix of every row's every logit
 * is made a chunk at a time and with no gradient; only the shortlisted logits are made again with
 * one.
 */
final class Shortlist {
  private static final long VALUES_PER_CPU_CHUNK = 1 << 21;
  private static final long VALUES_PER_GPU_CHUNK = 1 << 26;
  // Past this, erf is 1 even in float64, and its slope would underflow, which is slow.
  private static final double FARTHEST = 6;

  private final NDArray rows; // [replicas or 1, rows, terms]
  private final Keys keys;
  private final long[] chunks;
  private final @Nullable NDArray noise; // [1, rows, experts]
  private final List<Others> others = new ArrayList<>();
  private final NDArray experts; // [replicas, rows, count]

  /**
   * A gate's weights, each {@code [replicas, experts, terms]}.
   *
   * @param noiseWeight null for no noise
   * @param offset {@code [replicas, experts, 1]}, added to the logits; null for none
   */
  record Keys(NDArray weight, @Nullable NDArray noiseWeight, @Nullable NDArray offset) {}

  /**
   * For a chunk's experts off the shortlist: the sum over the rows of erf(z / sqrt 2), and its
   * slopes in each logit and each noise logit, up to constant factors.
   */
  private record Others(NDArray sum, NDArray slope, NDArray noiseSlope) {}

  /**
   * Shortlists {@code count} experts for each row of {@code x}.
   *
   * @param forLoad whether {@link #loadOfOthers} is wanted; {@code count} is then k + 1
   */
  Shortlist(NDArray x, Keys keys, Noise draws, int count, boolean forLoad) {
    this.keys = keys;
    rows = x.swapAxes(1, 2);
    long all = keys.weight.size(1);
    long budget = x.getDevice().isGpu() ? VALUES_PER_GPU_CHUNK : VALUES_PER_CPU_CHUNK;
    long size = Math.max(64, budget / (keys.weight.size(0) * all * (forLoad ? 4 : 1)));
    long total = x.size(2);
    chunks =
        LongStream.iterate(0, from -> from < total, from -> from + size)
            .map(from -> Math.min(size, total - from))
            .toArray();
    // Each row reads a window of one series. Its draws are independent, at no cost for each expert.
    noise =
        keys.noiseWeight == null
            ? null
            : Indexing.windows(
                    draws.normal(
                        x.getManager().create(new Shape(total + all - 1), x.getDataType())),
                    all)
                .expandDims(0);
    List<NDArray> found = new ArrayList<>();
    for (long from = 0; from < total; from += size) {
      long start = from;
      List<NDArray> kept =
          Autodiff.recording(
              false,
              () -> Scope.arrays(() -> scan(start, Math.min(size, total - start), count, forLoad)));
      found.add(kept.get(0));
      if (forLoad) {
        others.add(new Others(kept.get(1), kept.get(2), kept.get(3)));
      }
    }
    experts = Ops.concat(found, 1);
  }

  /** The shortlisted experts' logits, best first. */
  Logits logits() {
    NDArray flat = Indexing.flatten(experts, keys.weight.size(1));
    NDArray clean = project(keys.weight, flat);
    if (keys.offset != null) {
      clean = clean.add(lookUp(keys.offset, flat).squeeze(3).swapAxes(1, 2));
    }
    NDArray indices = experts.swapAxes(1, 2);
    if (noise == null || keys.noiseWeight == null) {
      return new Logits(indices, clean, null, clean);
    }
    NDArray draws =
        noise.broadcast(experts.size(0), noise.size(1), noise.size(2)).gather(experts, 2);
    return Logits.noisy(indices, clean, project(keys.noiseWeight, flat), draws.swapAxes(1, 2));
  }

  /**
   * Each expert's expected rows, {@code [replicas, experts]}, among those for which it is off the
   * shortlist. The scan found the slopes, so the gradient is that of a product with them.
   *
   * @param rival each row's k-th best noisy logit, {@code [replicas, 1, rows]}
   */
  NDArray loadOfOthers(NDArray rival) {
    NDArray weight = keys.weight;
    NDArray noiseWeight = Objects.requireNonNull(keys.noiseWeight);
    // The margin, logit less rival, is linear in these together.
    NDArray each = rows.broadcast(weight.size(0), rows.size(1), rows.size(2));
    List<NDArray> margins =
        Indexing.split(Ops.concat(List.of(each, rival.swapAxes(1, 2)), 2), 1, chunks);
    NDArray marginWeight =
        Ops.concat(List.of(weight, Ops.narrow(weight, 2, 0, 1).onesLike().neg()), 2);
    List<NDArray> inputs = Indexing.split(rows, 1, chunks);
    NDArray ofMargins = total(i -> others.get(i).slope.swapAxes(1, 2).matMul(margins.get(i)));
    NDArray ofNoise = total(i -> others.get(i).noiseSlope.swapAxes(1, 2).matMul(inputs.get(i)));
    NDArray linear =
        Ops.addScaled(
            Ops.scale(Ops.sum(ofMargins.mul(marginWeight), 2), 1 / Math.sqrt(2 * Math.PI)),
            Ops.sum(ofNoise.mul(noiseWeight), 2),
            -1 / Math.sqrt(Math.PI));
    NDArray value = Ops.affine(total(i -> others.get(i).sum), 0.5, 0.5 * rows.size(1));
    return value.add(linear.sub(linear.stopGradient()));
  }

  private List<NDArray> scan(long from, long length, int count, boolean forLoad) {
    NDArray chunk = Ops.narrow(rows, 1, from, length);
    NDArray clean = Products.timesTransposed(chunk, keys.weight); // [replicas, rows, experts]
    if (keys.offset != null) {
      clean.addi(keys.offset.swapAxes(1, 2));
    }
    if (noise == null || keys.noiseWeight == null) {
      return List.of(Indexing.greatest(clean, count));
    }
    NDArray noiseLogits = Products.timesTransposed(chunk, keys.noiseWeight);
    NDArray sd = Ops.softplus(noiseLogits);
    NDArray noisy = Ops.addProduct(clean, sd, Ops.narrow(noise, 1, from, length), 1);
    NDArray best = Indexing.greatest(noisy, count);
    if (!forLoad) {
      return List.of(best);
    }
    NDArray rival = noisy.gather(Ops.narrow(best, 2, count - 2, 1), 2);
    NDArray floored = Ops.atLeast(sd, Logits.LEAST_NOISE);
    NDArray z = Ops.within(Ops.scale(clean.subi(rival).divi(floored), Math.sqrt(0.5)), FARTHEST);
    Indexing.fill(z, 2, best, -FARTHEST);
    NDArray slope = z.mul(z).negi().exp().divi(floored);
    return List.of(
        best, Ops.sum(z.erf(), 1), slope, Activation.sigmoid(noiseLogits).muli(z).muli(slope));
  }

  /** The shortlisted rows of {@code weight} times their input: {@code [replicas, count, rows]}. */
  private NDArray project(NDArray weight, NDArray flat) {
    return Ops.sum(lookUp(weight, flat).mul(rows.expandDims(2)), 3).swapAxes(1, 2);
  }

  /** {@code [replicas, rows, count, width]}, from {@code [replicas, experts, width]}. */
  private NDArray lookUp(NDArray table, NDArray flat) {
    return Ops.take(table.flatten(0, 1), 0, flat).reshape(experts.getShape().add(table.size(2)));
  }

  private NDArray total(IntFunction<NDArray> ofChunk) {
    return IntStream.range(0, chunks.length).mapToObj(ofChunk).reduce(NDArray::add).orElseThrow();
  }
}
