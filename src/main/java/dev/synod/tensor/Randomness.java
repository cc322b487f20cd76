package dev.synod.tensor;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.pytorch.jni.JniUtils;
import java.util.SplittableRandom;
import java.util.function.Supplier;

/**
 * A repeatable stream of draws made on the device, for one thread.
 *
 * <p>The engine has one generator for the whole process. Each draw reseeds it under a lock, so
 * streams on other threads do not disturb this one.
 */
public final class Randomness implements Noise {
  private static final Object ENGINE_GENERATOR = new Object();

  private final long seed;
  private final SplittableRandom seeds;
  private long draws;

  public Randomness(long seed) {
    this.seed = seed;
    this.seeds = new SplittableRandom(seed);
  }

  /** An independent stream that depends only on this one's seed and {@code key}, such as a step. */
  public Randomness fork(long key) {
    return new Randomness(new SplittableRandom(seed).nextLong() + key);
  }

  /** How far this stream has gone. */
  public long draws() {
    return draws;
  }

  /** Goes on from where a stream of the same seed was after so many {@link #draws}. */
  public void skipTo(long later) {
    for (; draws < later; draws++) {
      seeds.nextInt();
    }
  }

  @Override
  public NDArray normal(NDArray like) {
    return draw(() -> Noise.ENGINE.normal(like));
  }

  /** Gamma draws of scale 1, one for each shape. */
  public NDArray gamma(NDArray shapes) {
    return draw(() -> Bridge.call("draw_gamma", shapes));
  }

  /** Poisson draws, one for each rate. */
  public NDArray poisson(NDArray rates) {
    return draw(() -> Bridge.call("draw_poisson", rates));
  }

  /** A position on an axis, which is kept with length 1, by these log-probabilities. */
  public NDArray choice(NDArray logWeights, int axis) {
    return logWeights.sub(gamma(logWeights.onesLike()).log()).argMax(axis).expandDims(axis);
  }

  /** The numbers below {@code size}, shuffled. */
  public NDArray permutation(NDManager manager, long size) {
    return draw(() -> manager.randomPermutation(size));
  }

  /** Independent whole numbers below {@code bound}. */
  public NDArray indices(NDManager manager, long bound, Shape shape) {
    return draw(() -> manager.randomInteger(0, bound, shape, DataType.INT64));
  }

  /** Runs code that uses the engine's generator, such as a block's initialisers, repeatably. */
  public <T> T draw(Supplier<T> work) {
    synchronized (ENGINE_GENERATOR) {
      draws++;
      JniUtils.setSeed(seeds.nextInt() & Integer.MAX_VALUE);
      return work.get();
    }
  }
}
