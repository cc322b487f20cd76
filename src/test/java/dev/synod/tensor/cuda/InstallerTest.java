package dev.synod.tensor.cuda;

import static dev.synod.tensor.cuda.FakeLibtorch.CUDA_LIBRARY;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.jimfs.Configuration;
import com.google.common.jimfs.Jimfs;
import dev.synod.Fixtures;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.FileSystem;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.ObjDoubleConsumer;
import java.util.stream.Stream;
import org.apache.commons.io.function.Uncheck;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The libraries here are not loadable, so the load check is replaced. */
class InstallerTest {
  private static final String INSTALLATION = "libtorch-2.7.1-cuda";
  private static final Duration TIMEOUT = Duration.ofSeconds(30);

  @TempDir Path directory;

  private final Map<String, byte[]> files = FakeLibtorch.createFiles(1);
  private final List<String> notices = new CopyOnWriteArrayList<>();
  private Path cache;
  private ArchiveServer server;

  @BeforeEach
  void startServer() throws IOException {
    cache = directory.resolve("my cache");
    server = new ArchiveServer(FakeLibtorch.createArchive(files));
  }

  @AfterEach
  void stopServer() {
    server.close();
  }

  @Test
  void downloadInstallsTheSharedLibrariesAndReportsProgress() throws IOException {
    List<String> completedTasks = new ArrayList<>();

    Path installed =
        createInstaller(
                (task, fraction) -> {
                  assertThat(fraction).isBetween(0.0, 1.0);
                  assertThat(cache.resolve(INSTALLATION)).doesNotExist();
                  if (fraction == 1) {
                    completedTasks.add(task);
                  }
                })
            .installFromUrl(server.getUrl().resolve("redirect"));

    assertInstalled(files);
    assertThat(installed).isEqualTo(cache.resolve(INSTALLATION));
    assertThat(listNames(installed.resolve("libtorch"))).containsExactly("build-version", "lib");
    assertThat(listNames(installed.resolve("libtorch/lib")))
        .containsExactly("libcudart-218eec4c.so.12", "libtorch.so", "libtorch_cuda.so");
    assertThat(completedTasks).containsExactly("download", "install");
  }

  @Test
  void secondSetupDownloadsOnlyIfAFileIsDamaged() throws IOException {
    download();
    download();
    assertThat(server.offsets).hasSize(1);
    assertThat(notices).contains("the CUDA runtime is already installed and intact");

    Files.write(
        cache.resolve(INSTALLATION).resolve(CUDA_LIBRARY),
        new byte[FakeLibtorch.CUDA_LIBRARY_BYTES]);
    download();

    assertThat(server.offsets).hasSize(2);
    assertInstalled(files);
  }

  @Test
  void downloadResumesAfterEachCutConnection() throws IOException {
    server.byteLimit = _ -> 70_001;

    createInstaller((_, _) -> {}).installFromUrl(server.getUrl().resolve("redirect"));

    assertThat(server.offsets).containsExactly(0, 70_000, 140_000, 210_000, 280_000);
    assertInstalled(files);
  }

  @Test
  void downloadResumesAfterATimeout() throws IOException {
    server.byteLimit = request -> request == 0 ? 70_001 : Integer.MAX_VALUE;
    server.stalls = true;

    new Installer(cache, Duration.ofSeconds(1), _ -> Optional.empty(), _ -> {}, (_, _) -> {})
        .installFromUrl(server.getUrl());

    assertThat(server.offsets).startsWith(0, 70_000);
    assertInstalled(files);
  }

  @ParameterizedTest
  @CsvSource({"true, 1, 100000", "false, 1, 0", "true, 2, 0"})
  void laterRunResumesOnlyTheSameFile(boolean supportsRanges, long seed, int expectedOffset)
      throws IOException {
    server.byteLimit = request -> request == 0 ? 100_001 : 0;
    assertThatThrownBy(this::download)
        .isInstanceOf(UncheckedIOException.class)
        .hasMessageContainingAll("cannot download", "run setup again to resume");
    assertThat(cache.resolve(INSTALLATION)).doesNotExist();

    server.byteLimit = _ -> Integer.MAX_VALUE;
    server.supportsRanges = supportsRanges;
    if (seed != 1) {
      server.content = FakeLibtorch.createArchive(FakeLibtorch.createFiles(seed));
    }
    download();

    assertThat(server.offsets.getLast()).isEqualTo(expectedOffset);
    assertInstalled(FakeLibtorch.createFiles(seed));
  }

  @Test
  void serverThatNeverCompletesEndsTheRetries() {
    server.supportsRanges = false;
    server.byteLimit = _ -> 100_000;

    assertThatThrownBy(this::download).hasMessageContaining("cannot download");
    assertThat(server.offsets).hasSize(4);
  }

  @Test
  void httpErrorIsNamed() {
    server.status = 404;

    assertThatThrownBy(this::download).hasMessageContaining("the server answered HTTP 404");
  }

  @ParameterizedTest
  @ValueSource(strings = {"flipped bit", "truncated", "web page"})
  void corruptArchiveIsRejectedAndDeleted(String corruption) throws IOException {
    byte[] archive = server.content;
    switch (corruption) {
      case "flipped bit" -> archive[archive.length / 2] ^= 1;
      case "truncated" -> server.content = Arrays.copyOf(archive, archive.length / 2);
      default -> server.content = "<html>Sign in to continue</html>".getBytes(UTF_8);
    }

    assertThatThrownBy(this::download)
        .isInstanceOf(CudaSetupException.class)
        .hasMessageStartingWith(server.getUrl() + " is corrupt");
    assertThat(listNames(cache)).containsExactly("setup.lock");
  }

  @ParameterizedTest
  @ValueSource(strings = {"../../escaped.so", "libtorch/lib/../../../../escaped.so", "ABSOLUTE"})
  void entryOutsideTheDirectoryIsRejected(String name) throws IOException {
    files.put(name.replace("ABSOLUTE", directory.resolve("escaped.so").toString()), new byte[1]);
    server.content = FakeLibtorch.createArchive(files);

    assertThatThrownBy(this::download).hasMessageEndingWith("outside its directory");
    assertThat(listNames(directory)).containsExactly("my cache");
    assertThat(listNames(cache)).containsExactly("setup.lock");
  }

  /** Another program fills the disk at this stage, after any check of the free space. */
  @ParameterizedTest
  @ValueSource(strings = {"start", "download", "install"})
  void fullDiskLeavesNoFilesAndALaterRunSucceeds(String stage) throws IOException {
    try (FileSystem disk =
        Jimfs.newFileSystem(Configuration.unix().toBuilder().setMaxSize(2_000_000).build())) {
      cache = disk.getPath("/cache");
      Path filler = disk.getPath("/filler");
      ObjDoubleConsumer<String> fillDisk =
          (task, _) -> {
            if (task.equals(stage) && !Files.exists(filler)) {
              Uncheck.run(() -> {
                long freeBytes = Files.getFileStore(disk.getPath("/")).getUsableSpace();
                Files.write(filler, new byte[(int) freeBytes - 20_000]);
              });
            }
          };
      fillDisk.accept("start", 0);
      server.byteLimit = request -> request == 0 ? 50_000 : Integer.MAX_VALUE;

      assertThatThrownBy(() -> createInstaller(fillDisk).installFromUrl(server.getUrl()))
          .isInstanceOf(UncheckedIOException.class)
          .hasMessageContainingAll("cannot install the CUDA runtime in /cache", "disk space");
      assertThat(listNames(cache)).containsExactly("setup.lock");

      Files.delete(filler);
      download();
      assertInstalled(files);
    }
  }

  @Test
  void concurrentThreadsAndProcessesDownloadOnce() throws Exception {
    List<Callable<Object>> setups = new ArrayList<>();
    for (int i = 0; i < 2; i++) {
      Path workingDirectory = Files.createDirectory(directory.resolve("process" + i));
      ProcessBuilder process =
          Fixtures.java(
              workingDirectory, SlowSetup.class.getName(), cache.toString(), server.getUrl() + "");
      setups.add(() -> assertThat(Fixtures.run(process).status()).isZero());
      setups.add(() -> SlowSetup.install(cache, server.getUrl()));
    }

    try (ExecutorService executor = Executors.newFixedThreadPool(setups.size())) {
      for (Future<Object> setup : executor.invokeAll(setups)) {
        setup.get();
      }
    }

    assertThat(server.offsets).hasSize(1);
    assertInstalled(files);
  }

  @Test
  void leftoversOfAKilledSetupAreRemoved() throws IOException {
    FakeLibtorch.writeFiles(cache.resolve("libtorch.staging"), FakeLibtorch.createFiles(2));
    FakeLibtorch.writeFiles(cache.resolve("libtorch.replaced"), FakeLibtorch.createFiles(3));

    download();

    assertInstalled(files);
  }

  @Test
  void setupThatWasKilledBetweenItsRenamesIsRolledBack() throws IOException {
    download();
    Files.move(cache.resolve(INSTALLATION), cache.resolve("libtorch.replaced"));

    download();

    assertThat(server.offsets).hasSize(1);
    assertInstalled(files);
  }

  @Test
  void failedLoadCheckKeepsTheDownloadForTheNextRun() throws IOException {
    Installer failing =
        new Installer(cache, TIMEOUT, _ -> Optional.of("is bad"), _ -> {}, (_, _) -> {});
    assertThatThrownBy(() -> failing.installFromUrl(server.getUrl()))
        .hasMessage(server.getUrl() + " is bad");

    download();

    assertThat(server.offsets).containsExactly(0, server.content.length - 1);
    assertInstalled(files);
  }

  @Test
  void localArchiveReplacesTheInstallationAndIsKept() throws IOException {
    download();
    Map<String, byte[]> other = FakeLibtorch.createFiles(2);
    Path archive = Files.write(directory.resolve("a.zip"), FakeLibtorch.createArchive(other));

    createInstaller((_, _) -> {}).installFromPath(archive);

    assertInstalled(other);
    assertThat(archive).exists();
  }

  @Test
  void pipPackageIsCopiedWithNvidiasPackages() throws IOException {
    Path sitePackages = directory.resolve("site-packages");
    FakeLibtorch.writeFiles(
        sitePackages,
        Map.of(
            "torch/share/cmake/Torch/TorchConfigVersion.cmake",
                "set(PACKAGE_VERSION \"2.7.1\")".getBytes(UTF_8),
            "torch/lib/libtorch.so", new byte[1],
            "torch/lib/libtorch_cuda.so", files.get(CUDA_LIBRARY),
            "nvidia/cublas/lib/libcublas.so.12", new byte[2],
            "cusparselt/lib/libcusparseLt.so.0", new byte[3],
            "numpy/lib/libother.so", new byte[4]));

    Path installed = createInstaller((_, _) -> {}).installFromPath(sitePackages.resolve("torch"));

    assertInstalled(files);
    assertThat(listNames(installed))
        .containsExactly("cusparselt", "libtorch", "manifest.json", "nvidia");
    assertThat(installed.resolve("nvidia/cublas/lib/libcublas.so.12")).hasSize(2);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "libtorch/build-version|2.8.0+cu128|is libtorch 2.8.0, and DJL needs 2.7.1",
        "libtorch/build-version||is libtorch of an unknown version",
        "libtorch/lib/libtorch.so||has no lib/libtorch.so",
        "libtorch/lib/libtorch_cuda.so||is a CPU-only build"
      })
  void unsuitableLibtorchLeavesTheInstallationUnchanged(
      String path, String content, String expectedMessage) throws IOException {
    download();
    Map<String, byte[]> other = FakeLibtorch.createFiles(2);
    other.compute(path, (_, _) -> content == null ? null : content.getBytes(UTF_8));
    FakeLibtorch.writeFiles(directory, other);
    Path archive = Files.write(directory.resolve("a.zip"), FakeLibtorch.createArchive(other));

    for (Path source : List.of(archive, directory.resolve("libtorch"))) {
      assertThatThrownBy(() -> createInstaller((_, _) -> {}).installFromPath(source))
          .isInstanceOf(CudaSetupException.class)
          .hasMessageStartingWith(source + " " + expectedMessage);
      assertInstalled(files);
    }
  }

  private void download() {
    createInstaller((_, _) -> {}).installFromUrl(server.getUrl());
  }

  private Installer createInstaller(ObjDoubleConsumer<String> progress) {
    return new Installer(cache, TIMEOUT, _ -> Optional.empty(), notices::add, progress);
  }

  private void assertInstalled(Map<String, byte[]> expected) throws IOException {
    Installation installation = Installation.locateIn(cache);
    assertThat(installation.findDamage(true)).isEmpty();
    assertThat(installation.directory().resolve(CUDA_LIBRARY))
        .hasBinaryContent(expected.get(CUDA_LIBRARY));
    assertThat(listNames(cache)).containsExactly(INSTALLATION, "setup.lock");
  }

  private static List<String> listNames(Path parent) throws IOException {
    try (Stream<Path> children = Files.list(parent)) {
      return children.map(child -> child.getFileName().toString()).sorted().toList();
    }
  }

  /** A setup whose load check takes a second, so that concurrent ones overlap. */
  static final class SlowSetup {
    private SlowSetup() {}

    public static void main(String[] arguments) {
      install(Path.of(arguments[0]), URI.create(arguments[1]));
    }

    static Path install(Path cache, URI url) {
      return new Installer(cache, TIMEOUT, _ -> checkSlowly(), _ -> {}, (_, _) -> {})
          .installFromUrl(url);
    }

    private static Optional<String> checkSlowly() throws IOException {
      try {
        Thread.sleep(1_000);
        return Optional.empty();
      } catch (InterruptedException e) {
        throw new IOException(e);
      }
    }
  }
}
