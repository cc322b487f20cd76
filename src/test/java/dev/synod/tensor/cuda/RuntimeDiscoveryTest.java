package dev.synod.tensor.cuda;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import ai.djl.ndarray.NDManager;
import ai.djl.pytorch.jni.LibUtils;
import dev.synod.Fixtures;
import dev.synod.cli.Main;
import dev.synod.data.Generated;
import dev.synod.tensor.Torch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Starts the engine in child JVMs, each with a cache directory of its own. */
@EnabledOnOs(value = OS.LINUX, architectures = "amd64")
class RuntimeDiscoveryTest {
  private static final String FIT = "fit train.csv --target y --method exact --out m.synod";

  @TempDir Path directory;

  private final Map<String, String> environment = new HashMap<>();
  private Path cache;

  @BeforeEach
  void isolateCache() {
    cache = directory.resolve("cache");
    environment.put("SYNOD_CACHE_DIR", cache.toString());
    Fixtures.write(directory.resolve("train.csv"), Generated.regimes(50, 1));
  }

  @Test
  void failedSetupLeavesTheCpuWorking() throws Exception {
    try (ArchiveServer server =
        new ArchiveServer(FakeLibtorch.createArchive(FakeLibtorch.createFiles(1)))) {
      Fixtures.Exit setup = runCommand("setup cuda --skip-driver-check --url " + server.getUrl());

      assertThat(setup.status()).isEqualTo(2);
      assertThat(setup.err()).contains("cannot be loaded", "invalid ELF header");
    }
    assertThat(cache.toFile().list())
        .containsExactlyInAnyOrder(
            "setup.lock", "libtorch.zip.part", "libtorch.zip.part.validator");
    assertThat(runCommand(FIT).status()).isZero();
  }

  @ParameterizedTest
  @CsvSource({
    "delete, libtorch_cuda.so is missing",
    "truncate, libtorch_cuda.so has 10 bytes",
    "overwrite, libtorch_cuda.so does not match its checksum",
    "none, invalid ELF header"
  })
  void damagedRuntimeFallsBackOnTheCpuWithANotice(String change, String expectedCause)
      throws Exception {
    Path library = installFakeRuntime().resolve(FakeLibtorch.CUDA_LIBRARY);
    switch (change) {
      case "delete" -> Files.delete(library);
      case "truncate" -> Files.write(library, new byte[10]);
      case "overwrite" -> {
        Files.write(library, new byte[FakeLibtorch.CUDA_LIBRARY_BYTES]);
        Files.setLastModifiedTime(library, FileTime.from(Instant.now().plusSeconds(5)));
      }
      default -> {}
    }

    environment.put("SYNOD_LIBTORCH_JNI", "absent.so"); // it applies only with SYNOD_LIBTORCH

    Fixtures.Exit fit = runCommand(FIT);

    assertThat(fit.status()).as(fit.err()).isZero();
    assertThat(fit.err()).contains("using cpu", "is damaged", expectedCause, "synod setup cuda");
  }

  @Test
  void fullVerificationFindsAChangeThatKeepsSizeAndTime() throws IOException {
    Path installed = installFakeRuntime();
    Path library = installed.resolve(FakeLibtorch.CUDA_LIBRARY);
    NativeRuntime runtime = new NativeRuntime.Installed(installed, "2.7.1");
    assertThat(runtime.verifyChecksums()).isEqualTo(runtime);

    Files.write(library, new byte[FakeLibtorch.CUDA_LIBRARY_BYTES]);
    Files.setLastModifiedTime(library, FileTime.fromMillis(0));

    assertThat(runtime.verifyChecksums()).isInstanceOf(NativeRuntime.Damaged.class);
  }

  @Test
  void programThatStartsDjlFirstGetsTheCustomLibtorch() throws Exception {
    Libtorch libtorch = linkBundledLibtorch();
    environment.put("SYNOD_LIBTORCH", libtorch.directory().toString());

    environment.put("PYTORCH_VERSION", "2.5.1"); // as in PyTorch's container images

    Fixtures.Exit exit = runJava("-Dai.djl.offline=true", DjlProgram.class.getName());

    assertThat(exit.out().strip())
        .as(exit.err())
        .isEqualTo(libtorch.resolveLibrary("torch") + " cpu()");
    assertThat(LoadCheck.findFailure(libtorch)).isEmpty();
  }

  @Test
  void customLibtorchOfAnotherVersionNeedsItsOwnJniLibrary() throws Exception {
    Libtorch libtorch = linkBundledLibtorch();
    Fixtures.write(libtorch.directory().resolve("build-version"), "2.12.0");
    environment.put("SYNOD_LIBTORCH", libtorch.directory().toString());

    Fixtures.Exit refused = runCommand(FIT + " --device cpu");
    assertThat(refused.status()).isEqualTo(2);
    assertThat(refused.err()).endsWith("is libtorch 2.12.0, and DJL needs 2.7.1\n");

    try (Stream<Path> files = Files.list(Path.of(LibUtils.getLibtorchPath()))) {
      Path jni = files.filter(file -> file.toString().endsWith("djl_torch.so")).findAny().get();
      environment.put("SYNOD_LIBTORCH_JNI", jni.toString());
    }
    assertThat(runCommand(FIT).status()).isZero();
  }

  @ParameterizedTest
  @CsvSource({
    "--url http://mirror.invalid/libtorch.zip, must be an https URL",
    "--from absent.zip, absent.zip does not exist",
    "--from train.csv, train.csv is corrupt or cannot be read",
    "--from . --url https://mirror.invalid, cannot be combined"
  })
  void badSetupOptionIsExitTwo(String options, String expectedMessage) throws Exception {
    Fixtures.Exit exit = runCommand("setup cuda " + options);

    assertThat(exit.status()).isEqualTo(2);
    assertThat(exit.err()).contains(expectedMessage).hasLineCount(1);
  }

  @Test
  void setupDownloadsNothingWithoutAGpu() throws Exception {
    environment.put("CUDA_VISIBLE_DEVICES", "-1");
    try (ArchiveServer server = new ArchiveServer(new byte[1])) {
      Fixtures.Exit exit = runCommand("setup cuda --url " + server.getUrl());

      assertThat(exit.status()).isEqualTo(2);
      assertThat(exit.err()).contains("NVIDIA driver", "--skip-driver-check");
      assertThat(server.offsets).isEmpty();
    }
  }

  @Test
  void requiredVersionIsTheOneInThePom() throws IOException {
    assertThat(Files.readString(Path.of("pom.xml")))
        .contains("<torch.version>" + Libtorch.REQUIRED_VERSION + "</torch.version>");
  }

  private Path installFakeRuntime() throws IOException {
    FakeLibtorch.writeFiles(directory, FakeLibtorch.createFiles(1));
    return new Installer(cache, Duration.ZERO, _ -> Optional.empty(), _ -> {}, (_, _) -> {})
        .installFromPath(directory.resolve("libtorch"));
  }

  /**
   * A real libtorch: the CPU build that DJL unpacked, with a library beside it that cannot load.
   */
  private Libtorch linkBundledLibtorch() throws IOException {
    Torch.engine();
    assumeTrue(
        NativeRuntime.getInstance() instanceof NativeRuntime.Bundled,
        "this JVM did not load the CPU build");
    Path libraries = Files.createDirectories(directory.resolve("my libtorch/lib"));
    Files.createSymbolicLink(
        libraries.resolve("libtorch.so"), Path.of(LibUtils.getLibtorchPath(), "libtorch.so"));
    Fixtures.write(libraries.resolve("libcufile_rdma.so.1"), "not a library");
    Fixtures.write(libraries.resolveSibling("build-version"), Libtorch.REQUIRED_VERSION);
    return new Libtorch(libraries.getParent());
  }

  private Fixtures.Exit runCommand(String arguments) throws Exception {
    return runJava(
        Stream.concat(Stream.of(Main.class.getName()), Arrays.stream(arguments.split(" ", -1)))
            .toArray(String[]::new));
  }

  private Fixtures.Exit runJava(String... arguments) throws Exception {
    ProcessBuilder child = Fixtures.java(directory, arguments);
    child.environment().keySet().removeAll(List.of("SYNOD_LIBTORCH", "SYNOD_LIBTORCH_JNI"));
    child.environment().putAll(environment);
    return Fixtures.run(child);
  }

  /** Uses DJL and no class of Synod's, and prints the libtorch that DJL was directed to. */
  static final class DjlProgram {
    private DjlProgram() {}

    public static void main(String[] arguments) throws IOException {
      try (NDManager manager = NDManager.newBaseManager()) {
        Path link = Path.of(LibUtils.getLibtorchPath(), "libtorch.so");
        System.out.println(Files.readSymbolicLink(link) + " " + manager.eye(1).getDevice());
      }
    }
  }
}
