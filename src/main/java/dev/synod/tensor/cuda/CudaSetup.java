package dev.synod.tensor.cuda;

import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.ObjDoubleConsumer;
import org.apache.commons.lang3.SystemUtils;

/**
 * Installs a CUDA build of libtorch in the user's cache, where every process that starts afterwards
 * finds it.
 *
 * <pre>{@code
 * new CudaSetup(System.err::println, (task, fraction) -> {}).download(CudaSetup.OFFICIAL_URL, true);
 * }</pre>
 *
 * <p>An unsuitable machine or libtorch throws {@link CudaSetupException}, and a network or disk
 * failure {@link java.io.UncheckedIOException}. Either leaves an existing installation unchanged.
 */
public final class CudaSetup {
  /** PyTorch's libtorch for Linux x86-64 and CUDA 12.8, with NVIDIA's libraries. */
  public static final URI OFFICIAL_URL =
      URI.create(
          "https://download.pytorch.org/libtorch/cu128/libtorch-cxx11-abi-shared-with-deps-"
              + Libtorch.REQUIRED_VERSION
              + "%2Bcu128.zip");

  private static final Duration TIMEOUT = Duration.ofSeconds(30);
  private static final Set<String> LOOPBACK_HOSTS = Set.of("localhost", "127.0.0.1", "[::1]");

  private final Installer installer;

  /**
   * Creates a setup for this user's cache directory.
   *
   * @param progress receives a task's name and the fraction of it that is complete
   */
  public CudaSetup(Consumer<String> notices, ObjDoubleConsumer<String> progress) {
    installer =
        new Installer(
            Installation.findCacheDirectory(), TIMEOUT, LoadCheck::findFailure, notices, progress);
  }

  /**
   * Downloads and installs a libtorch archive, unless an intact runtime is installed.
   *
   * @param url {@link #OFFICIAL_URL} or a mirror of it
   * @param requireDriver whether to refuse a machine that has no suitable driver and GPU
   * @return the directory of the installation
   */
  public Path download(URI url, boolean requireDriver) {
    requireSupportedPlatform();
    String host = url.getHost();
    boolean isSecure =
        host != null
            && ("https".equals(url.getScheme())
                || ("http".equals(url.getScheme()) && LOOPBACK_HOSTS.contains(host)));
    if (!isSecure) {
      throw new CudaSetupException(
          "--url must be an https URL, since the archive holds native code, not '" + url + "'");
    }
    Optional<CudaProblem> problem = CudaDriver.getInstance().findProblem();
    if (requireDriver && problem.isPresent()) {
      throw new CudaSetupException(
          problem.get().message() + "; --skip-driver-check installs the runtime regardless");
    }
    return installer.installFromUrl(url);
  }

  /**
   * Installs a copy of a local libtorch in place of any installed runtime. It needs no driver.
   *
   * @param source PyTorch's zip, an unpacked libtorch, or {@code site-packages/torch}
   * @return the directory of the installation
   */
  public Path installFrom(Path source) {
    requireSupportedPlatform();
    return installer.installFromPath(source);
  }

  private static void requireSupportedPlatform() {
    if (!SystemUtils.IS_OS_LINUX || !SystemUtils.OS_ARCH.equals("amd64")) {
      throw new CudaSetupException(
          "the CUDA runtime is for Linux on x86-64, including WSL 2, and this is %s on %s"
              .formatted(SystemUtils.OS_NAME, SystemUtils.OS_ARCH));
    }
  }
}
