package dev.synod.bench;

import ai.djl.Device;
import ai.djl.ndarray.NDManager;
import dev.synod.Synod;
import dev.synod.tensor.Devices;
import dev.synod.tensor.Host;
import dev.synod.tensor.Scope;
import dev.synod.tensor.Torch;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.stream.IntStream;
import org.apache.commons.statistics.descriptive.Quantile;
import org.jspecify.annotations.Nullable;

/** Times a group of cases on one device: it warms each up, and then lets them take turns. */
final class Stopwatch {
  private static final double WARM_UP_MILLIS = 400; // for the allocator and any GPU kernels
  // Until then the JIT takes a core, and an operator that is split across cores waits for it.
  private static final double GROUP_WARM_UP_MILLIS = 4_000;
  private static final double LEAST_SAMPLE_MILLIS = 20;
  private static final Quantile QUANTILE =
      Quantile.withDefaults().withCopy(true).with(Quantile.EstimationMethod.HF7);

  private final Synod synod;
  private final Device device;

  Stopwatch(Synod synod) {
    this.synod = synod;
    device = Devices.resolve(synod.device());
  }

  List<Measurement> measure(String suite, Case.Group group) {
    PeakMemory peak = new PeakMemory(device);
    List<Case.Work> prepared = new ArrayList<>();
    try (NDManager manager = Torch.newManager(device)) {
      try {
        return Torch.withThreads(
            synod.threads(),
            () -> {
              group.cases().forEach(each -> prepared.add(each.prepare().apply(synod, manager)));
              double[][] millis = time(prepared, group.rounds(), manager);
              Long bytes = peak.bytes();
              return IntStream.range(0, prepared.size())
                  .mapToObj(i -> summarize(suite, group, i, millis, bytes, prepared.get(i)))
                  .toList();
            });
      } finally {
        prepared.forEach(Case.Work::close);
      }
    }
  }

  /** {@code [case][round]}. A group of one round is of long runs, which need no warming. */
  private static double[][] time(List<Case.Work> cases, int rounds, NDManager manager) {
    double each = Math.max(WARM_UP_MILLIS, GROUP_WARM_UP_MILLIS / cases.size());
    int[] runs =
        cases.stream().mapToInt(work -> rounds == 1 ? 1 : warmUp(work, each, manager)).toArray();
    double[][] millis = new double[cases.size()][rounds];
    for (int round = 0; round < rounds; round++) {
      for (int i = 0; i < runs.length; i++) {
        millis[i][round] = sample(cases.get(i), runs[i], manager);
      }
    }
    return millis;
  }

  /** Returns how many runs make a sample that is long enough to time. */
  private static int warmUp(Case.Work work, double millis, NDManager manager) {
    double spent = sample(work, 1, manager);
    double last;
    do {
      last = sample(work, 1, manager);
      spent += last;
    } while (spent < millis);
    return (int) Math.ceil(LEAST_SAMPLE_MILLIS / last);
  }

  private static double sample(Case.Work work, int runs, NDManager manager) {
    if (Thread.currentThread().isInterrupted()) {
      throw new CancellationException("the benchmark was interrupted");
    }
    Host.await(manager);
    long began = System.nanoTime();
    for (int run = 0; run < runs; run++) {
      Scope.run(work::run);
    }
    Host.await(manager);
    return (System.nanoTime() - began) / 1e6 / runs;
  }

  private Measurement summarize(
      String suite,
      Case.Group group,
      int index,
      double[][] millis,
      @Nullable Long peakBytes,
      Case.Work work) {
    Case measured = group.cases().get(index);
    double[] quartiles = QUANTILE.evaluate(millis[index], 0.25, 0.5, 0.75);
    double[] ratios = new double[group.rounds()];
    Arrays.setAll(ratios, round -> millis[index][round] / millis[0][round]);
    Double loss = Scope.call(() -> Optional.ofNullable(work.loss())).orElse(null);
    return new Measurement(
        suite,
        group.name(),
        measured.name(),
        synod.device(),
        measured.size(),
        quartiles[1],
        quartiles[2] - quartiles[0],
        1_000 * measured.rows() / quartiles[1],
        QUANTILE.evaluate(ratios, 0.5),
        peakBytes,
        loss,
        work.unused());
  }
}
