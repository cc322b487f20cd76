import ai.djl.Device;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import dev.synod.data.Observations;
import dev.synod.data.RowWeights;
import dev.synod.data.Rows;
import dev.synod.family.Gaussian;
import dev.synod.infer.Assignment;
import dev.synod.infer.Checkpoint;
import dev.synod.infer.Climb;
import dev.synod.infer.Meter;
import dev.synod.infer.Sweep;
import dev.synod.infer.SweepLoop;
import dev.synod.model.Mixture;
import dev.synod.nn.SoftmaxGate;
import dev.synod.nn.StackedExperts;
import dev.synod.nn.Weights;
import dev.synod.part.CoefficientPrior;
import dev.synod.part.Parts;
import dev.synod.tensor.Randomness;
import dev.synod.tensor.Torch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

/**
 * For ROWS of 10 columns and 8 experts, prints the milliseconds of a plain sweep, of an accelerated
 * one, and the megabytes by which sweeping raised the peak of resident memory.
 */
class SweepTime {
  private static final int SWEEPS = 16;

  public static void main(String[] args) throws IOException {
    int rows = Integer.parseInt(args[0]);
    try (NDManager manager = Torch.newManager(Device.cpu())) {
      Rows table =
          new Rows(
              manager.randomNormal(new Shape(1, rows, 11)).swapAxes(1, 2),
              manager.randomNormal(new Shape(1, 1, rows), DataType.FLOAT64));
      Observations data = Observations.of(table, RowWeights.EQUAL, null);
      Mixture mixture =
          new Mixture(
              new SoftmaxGate(new int[] {8}, 11),
              new StackedExperts(1, 8, 11, List.of(), 1),
              new Gaussian(null, 1e-3),
              false);
      Sweep sweep =
          new Sweep(
              mixture,
              new Parts(null, new CoefficientPrior(3, true), 3, rows).of(mixture),
              Assignment.POSTERIOR);
      Weights start = mixture.initialize(manager, DataType.FLOAT64, new Randomness(1));
      double before = peakMegabytes();
      double plain = millis(sweep, data, start, Climb.exactly(SWEEPS));
      double accelerated = millis(sweep, data, start, new Climb(SWEEPS, 0, 0, 0, List.of(), 0));
      System.out.printf("%.1f %.1f %.0f%n", plain, accelerated, peakMegabytes() - before);
    }
  }

  /** The median of five climbs, each of which also passes over its start. */
  private static double millis(Sweep sweep, Observations data, Weights start, Climb climb) {
    double[] times = new double[5];
    for (int i = 0; i < times.length; i++) {
      long began = System.nanoTime();
      SweepLoop.run(
          sweep.on(data), start, List.of(8), climb, new Meter(done -> {}), Checkpoint.NONE);
      times[i] = (System.nanoTime() - began) / 1e6 / (SWEEPS + 1);
    }
    Arrays.sort(times);
    return times[2];
  }

  private static double peakMegabytes() throws IOException {
    return Files.readAllLines(Path.of("/proc/self/status")).stream()
        .filter(line -> line.startsWith("VmHWM"))
        .mapToDouble(line -> Long.parseLong(line.replaceAll("\\D", "")) / 1e3)
        .sum();
  }
}
