package dev.synod.infer;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import dev.synod.data.Rows;
import dev.synod.nn.Weights;
import dev.synod.tensor.Cores;
import dev.synod.tensor.Host;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Torch;
import java.util.List;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * Deals a stack's replicas out to CPU cores. An {@link Optimizer}'s replicas share their batches
 * and noise and are otherwise independent, so each takes the path that it would in the whole stack.
 */
public final class Shards {
  // Under this, a shard's step is all overhead, which more shards only repeat.
  private static final long LEAST_VALUES = 12_000;

  private Shards() {}

  /** Trains some replicas. {@code share} gives their part of any rows that the stack has. */
  @FunctionalInterface
  public interface Training {
    Optimizer.Result run(int shard, Weights start, UnaryOperator<Rows> share);
  }

  /** Trains {@code start}, each of whose replicas computes {@code valuesPerStep} in a step. */
  public static Optimizer.Result train(Weights start, long valuesPerStep, Training training) {
    int replicas = start.replicas();
    long worthwhile = Math.max(1, Math.min(replicas, replicas * valuesPerStep / LEAST_VALUES));
    int count =
        start.manager().getDevice().isGpu() ? 1 : (int) Math.min(Torch.threads(), worthwhile);
    // In turn, because neighbours are alike and tend to stop early together.
    List<int[]> members =
        IntStream.range(0, count)
            .mapToObj(
                shard -> IntStream.range(0, replicas).filter(r -> r % count == shard).toArray())
            .toList();
    List<Supplier<Optimizer.Result>> tasks =
        members.stream().map(shard -> task(start, shard, valuesPerStep, training)).toList();
    List<Optimizer.Result> results = Cores.sideBySide(tasks, count);

    Weights joined = start.map(NDArray::duplicate);
    for (int shard = 0; shard < count; shard++) {
      joined.put(Host.indices(start.manager(), members.get(shard)), results.get(shard).weights());
    }
    return new Optimizer.Result(
        joined,
        inTurn(results.stream().map(Optimizer.Result::best).toList()),
        inTurn(results.stream().map(Optimizer.Result::curves).toList()));
  }

  /** Undoes the deal. */
  private static <T> List<T> inTurn(List<List<T>> hands) {
    return IntStream.range(0, hands.stream().mapToInt(List::size).sum())
        .mapToObj(replica -> hands.get(replica % hands.size()).get(replica / hands.size()))
        .toList();
  }

  private static Supplier<Optimizer.Result> task(
      Weights start, int[] replicas, long valuesPerStep, Training training) {
    // A manager for each thread: every array that is made takes its manager's lock.
    NDManager manager = start.manager().newSubManager();
    NDArray indices = Host.indices(manager, replicas);
    Weights weights = start.select(indices).map(array -> Ops.viewIn(manager, array));
    UnaryOperator<Rows> share =
        rows -> {
          Rows own = rows.ofReplicas(indices);
          return new Rows(Ops.viewIn(manager, own.terms()), Ops.viewIn(manager, own.targets()));
        };
    return () ->
        Cores.suitedTo(
            replicas.length * valuesPerStep, () -> training.run(replicas[0], weights, share));
  }
}
