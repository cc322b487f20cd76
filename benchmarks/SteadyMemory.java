import ai.djl.Device;
import ai.djl.ndarray.NDManager;
import dev.synod.Listener;
import dev.synod.Spec;
import dev.synod.Synod;
import dev.synod.data.Generated;
import dev.synod.tensor.Torch;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Live arrays and resident memory (Linux) at each tenth of 50,000 steps, for each update rule. */
final class SteadyMemory implements Listener {
  private final NDManager everything = Torch.newManager(Device.cpu()).getParentManager();
  private int tenths = 1;

  public static void main(String[] arguments) {
    Spec steps = Spec.defaults().batch(64).epochs(500);
    for (Spec spec :
        new Spec[] {
          steps.experts(4).topK(2).restarts(24).with("patience", 500),
          steps.with("method", "sghmc"),
          steps.with("method", "vi")
        }) {
      System.out.println(spec);
      int rows = spec.toString().contains("restarts") ? 7_111 : 6_400; // 100 steps an epoch
      new Synod()
          .withListener(new SteadyMemory())
          .fit(Generated.regimes(rows, 1), "y", spec)
          .close();
    }
  }

  @Override
  public void notice(String message) {}

  @Override
  public void progress(String task, double done) {
    if (done >= tenths / 10.0 - 0.005 && tenths <= 10) {
      System.out.printf(
          "  %3d%%  %5d arrays  %s%n",
          10 * tenths++, everything.getManagedArrays().size(), resident());
    }
  }

  private static String resident() {
    try {
      return Files.readAllLines(Path.of("/proc/self/status")).stream()
          .filter(line -> line.startsWith("VmRSS"))
          .findAny()
          .orElseThrow();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
