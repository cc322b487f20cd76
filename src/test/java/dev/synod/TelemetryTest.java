package dev.synod;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Block;
import dev.synod.data.Generated;
import dev.synod.nn.SoftmaxGate;
import dev.synod.nn.VariationalLinear;
import java.io.IOException;
import java.net.Proxy;
import java.net.URI;
import java.net.URL;
import java.net.URLConnection;
import java.net.URLStreamHandler;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** DJL calls home through {@link URL} as it starts, unless it has been told not to. */
class TelemetryTest {
  @ParameterizedTest
  @ValueSource(strings = {"fit", "block", "gate"})
  void theLibraryOpensNoConnection(String firstUse, @TempDir Path folder) throws Exception {
    ProcessBuilder child = Fixtures.java(folder, Trapped.class.getName(), firstUse);
    child.environment().keySet().removeAll(List.of("OPT_OUT_TRACKING", "DJL_OFFLINE"));

    Fixtures.Exit exit = Fixtures.run(child);

    assertThat(exit.status()).as(exit.err()).isZero();
    assertThat(exit.out().lines())
        .containsExactly("trapped http://localhost/control", "opted out: true");
  }

  /** Uses Synod in a JVM where a URL, instead of being opened, is printed and refused. */
  static final class Trapped {
    private Trapped() {}

    public static void main(String[] arguments) {
      URL.setURLStreamHandlerFactory(protocol -> protocol.startsWith("http") ? new Trap() : null);
      assertThatThrownBy(() -> URI.create("http://localhost/control").toURL().openConnection())
          .isInstanceOf(IOException.class);
      switch (arguments[0]) {
        case "fit" ->
            new Synod().fit(Generated.regimes(50, 1), "y", Spec.bayesianAverage()).close();
        case "block" -> initialize(new VariationalLinear(2));
        default -> initialize(new SoftmaxGate(new int[] {2}, 3));
      }
      System.out.println("opted out: " + System.getProperty("OPT_OUT_TRACKING"));
    }

    private static void initialize(Block block) {
      try (NDManager manager = NDManager.newBaseManager()) {
        block.initialize(manager, DataType.FLOAT32, new Shape(1, 3, 3));
      }
    }
  }

  private static final class Trap extends URLStreamHandler {
    @Override
    protected URLConnection openConnection(URL url) throws IOException {
      System.out.println("trapped " + url);
      throw new IOException("refused");
    }

    @Override
    protected URLConnection openConnection(URL url, Proxy proxy) throws IOException {
      return openConnection(url);
    }
  }
}
