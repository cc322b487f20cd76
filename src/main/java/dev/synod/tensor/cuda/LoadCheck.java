package dev.synod.tensor.cuda;

import static java.nio.charset.StandardCharsets.UTF_8;

import ai.djl.Device;
import ai.djl.engine.Engine;
import ai.djl.ndarray.NDManager;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import org.apache.commons.lang3.exception.ExceptionUtils;

/** Starts DJL on a libtorch in a child JVM, since a library can crash the process that loads it. */
final class LoadCheck {
  private LoadCheck() {}

  /**
   * Why the child failed, as a phrase that follows libtorch's name, or empty if the engine started
   * and computed.
   */
  static Optional<String> findFailure(Libtorch libtorch) throws IOException {
    ProcessBuilder builder =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "--enable-native-access=ALL-UNNAMED",
                "-XX:+SuppressFatalErrorMessage",
                "-Djava.io.tmpdir=" + System.getProperty("java.io.tmpdir"),
                "-Dai.djl.offline=true",
                "-Dorg.slf4j.simpleLogger.defaultLogLevel=off",
                "-cp",
                System.getProperty("java.class.path"),
                LoadCheck.class.getName())
            .redirectErrorStream(true);
    builder.environment().put("OPT_OUT_TRACKING", "true");
    builder.environment().put(RuntimeLoader.LIBTORCH_VARIABLE, libtorch.directory().toString());
    builder.environment().remove(RuntimeLoader.DJL_PATH_VARIABLE);
    builder.environment().remove(RuntimeLoader.JNI_VARIABLE);
    Process child = builder.start();
    String output = new String(child.getInputStream().readAllBytes(), UTF_8).strip();
    int status = child.onExit().join().exitValue();
    return status == 0
        ? Optional.empty()
        : Optional.of(
            "cannot be loaded: "
                + (output.isEmpty() ? "the process exited with status " + status : output));
  }

  /** The child, which loads the libtorch in {@code SYNOD_LIBTORCH}. */
  static void main() {
    if (NativeRuntime.getInstance() instanceof NativeRuntime.Misconfigured(String message)) {
      System.out.println(message.replaceFirst("^.*? cannot be loaded: ", ""));
      System.exit(1);
    }
    try (NDManager manager = Engine.getEngine("PyTorch").newBaseManager(Device.cpu())) {
      manager.eye(2).matMul(manager.eye(2));
    } catch (RuntimeException | LinkageError e) {
      System.out.println(ExceptionUtils.getRootCauseMessage(e));
      System.exit(1);
    }
  }
}
