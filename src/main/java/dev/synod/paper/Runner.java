package dev.synod.paper;

import ai.djl.Device;
import ai.djl.ndarray.NDManager;
import dev.synod.Synod;
import dev.synod.infer.Meter;
import dev.synod.tensor.Cores;
import dev.synod.tensor.Devices;
import dev.synod.tensor.Scope;
import dev.synod.tensor.Torch;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Cuts groups of trials into stacks, and trains those side by side. */
final class Runner {
  // On a CPU, a stack this tall has outgrown its overhead, and its arrays still fit in cache.
  private static final int MOST_CPU_REPLICAS = 80;
  private static final int MOST_GPU_REPLICAS = 2_000;

  private final Synod synod;
  private final Device device;
  private final List<Protocol.Group> stacks;
  private final double[] costs;
  private final double[] done;

  Runner(Synod synod, List<Protocol.Group> groups) {
    this.synod = synod;
    device = Devices.resolve(synod.device());
    stacks = groups.stream().flatMap(this::cut).toList();
    costs = stacks.stream().mapToDouble(stack -> stack.learner().cost(stack.trials())).toArray();
    done = new double[costs.length];
  }

  /** A result for each trial, in order. The stacks do not depend on the number of threads. */
  List<Result> run() {
    // The slow ones first, so that the cores finish together.
    List<Integer> order =
        IntStream.range(0, stacks.size())
            .boxed()
            .sorted(Comparator.comparingDouble(i -> -costs[i]))
            .toList();
    List<Supplier<List<Result>>> tasks =
        order.stream().<Supplier<List<Result>>>map(i -> () -> train(i)).toList();
    int workers = device.isGpu() ? 1 : Math.max(1, Math.min(synod.threads(), stacks.size()));
    List<List<Result>> results = Torch.withThreads(workers, () -> Cores.sideBySide(tasks, workers));
    return IntStream.range(0, stacks.size())
        .boxed()
        .flatMap(i -> results.get(order.indexOf(i)).stream())
        .toList();
  }

  /** Into nearly equal runs. Neighbours are alike, so few experts are masked. */
  private Stream<Protocol.Group> cut(Protocol.Group group) {
    int most = device.isGpu() ? MOST_GPU_REPLICAS : MOST_CPU_REPLICAS;
    int size = group.trials().size();
    int parts = group.learner().stacks() ? (size - 1) / most + 1 : size;
    return IntStream.range(0, parts)
        .mapToObj(i -> group.trials().subList(i * size / parts, (i + 1) * size / parts))
        .map(trials -> new Protocol.Group(group.learner(), trials));
  }

  private List<Result> train(int index) {
    Protocol.Group group = stacks.get(index);
    Meter meter = new Meter(share -> progress(index, share));
    try (NDManager manager = Torch.newManager(device)) {
      List<Result> results =
          Scope.call(
              () -> group.learner().run(new Stack(group.trials(), manager, meter, this::notice)));
      progress(index, 1);
      return results;
    }
  }

  private synchronized void notice(String message) {
    synod.listener().notice(message);
  }

  private synchronized void progress(int index, double share) {
    done[index] = share * costs[index];
    synod.listener().progress("reproduce", Arrays.stream(done).sum() / Arrays.stream(costs).sum());
  }
}
