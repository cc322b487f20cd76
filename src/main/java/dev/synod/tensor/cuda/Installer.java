package dev.synod.tensor.cuda;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.ObjDoubleConsumer;
import org.apache.commons.io.file.PathUtils;
import org.apache.commons.io.function.IOConsumer;
import org.apache.commons.io.function.IOFunction;
import org.apache.commons.io.function.IORunnable;

/**
 * Installs a runtime in a cache directory: it fills a staging directory, verifies that, and renames
 * it. A lock serializes installers across threads and processes.
 *
 * @param loadCheck returns why a libtorch fails to load, as a phrase that follows its name, or
 *     empty if it loads
 */
record Installer(
    Path cacheDirectory,
    Duration timeout,
    IOFunction<Libtorch, Optional<String>> loadCheck,
    Consumer<String> notices,
    ObjDoubleConsumer<String> progress) {
  // The archive itself, and libraries that compress to no less than half their size.
  private static final int DISK_BYTES_PER_ARCHIVE_BYTE = 3;
  // A file lock excludes other processes, but not other threads.
  private static final ReentrantLock THREAD_LOCK = new ReentrantLock();

  /** Downloads and installs the archive at {@code url}, unless a working runtime is installed. */
  Path installFromUrl(URI url) {
    return runExclusively(() -> {
      Installation current = Installation.locateIn(cacheDirectory);
      if (current.exists()
          && current.findDamage(true).isEmpty()
          && loadCheck.apply(current.getLibtorch()).isEmpty()) {
        notices.accept("the CUDA runtime is already installed and intact");
      } else {
        downloadAndInstall(url);
      }
    });
  }

  /** Installs a libtorch archive or directory, and replaces any runtime that is installed. */
  Path installFromPath(Path source) {
    if (!Files.exists(source)) {
      throw new CudaSetupException(source + " does not exist");
    }
    return runExclusively(() -> {
      if (Files.isDirectory(source)) {
        Libtorch libtorch = new Libtorch(source.toRealPath());
        requireCompatible(libtorch, source.toString());
        stageFiles(source.toString(), copier -> copier.copyDirectory(libtorch));
      } else {
        stageFiles(source.toString(), copier -> copier.extractArchive(source));
      }
      commitStaging(source.toString());
    });
  }

  private void downloadAndInstall(URI url) throws IOException {
    ResumableDownload download =
        new ResumableDownload(url, cacheDirectory.resolve("libtorch.zip.part"), timeout);
    notices.accept("downloading " + url);
    try {
      download.run(
          (totalBytes, downloadedBytes) ->
              RuntimeCopier.requireSpace(
                  cacheDirectory, DISK_BYTES_PER_ARCHIVE_BYTE * totalBytes - downloadedBytes),
          fraction -> progress.accept("download", fraction));
      stageFiles(url.toString(), copier -> copier.extractArchive(download.file()));
    } catch (ResumableDownload.NetworkException e) {
      throw new UncheckedIOException(
          "cannot download %s: %s; run setup again to resume, or give a local copy in --from"
              .formatted(url, e.getMessage()),
          e);
    } catch (IOException | CudaSetupException e) {
      download.deleteFiles(); // it is corrupt, or it occupies a disk that is full
      throw e;
    }
    // A failure to load can be the machine's, so the download is kept for the next run.
    commitStaging(url.toString());
    download.deleteFiles();
  }

  private void stageFiles(String sourceName, IOConsumer<RuntimeCopier> copyFiles)
      throws IOException {
    Installation staging = getStaging();
    copyFiles.accept(
        new RuntimeCopier(staging, sourceName, fraction -> progress.accept("install", fraction)));
    requireCompatible(staging.getLibtorch(), sourceName);
  }

  private void commitStaging(String sourceName) throws IOException {
    Optional<String> failure = loadCheck.apply(getStaging().getLibtorch());
    if (failure.isPresent()) {
      throw new CudaSetupException(sourceName + " " + failure.get());
    }
    Path destination = Installation.locateIn(cacheDirectory).directory();
    if (Files.exists(destination)) {
      deleteDirectory(getReplacedDirectory());
      Files.move(destination, getReplacedDirectory(), ATOMIC_MOVE);
    }
    Files.move(getStaging().directory(), destination, ATOMIC_MOVE);
  }

  /** Rolls back an incomplete replacement, and deletes the intermediate directories. */
  private void cleanUpCache() throws IOException {
    Path destination = Installation.locateIn(cacheDirectory).directory();
    if (Files.exists(getReplacedDirectory()) && !Files.exists(destination)) {
      Files.move(getReplacedDirectory(), destination, ATOMIC_MOVE);
    }
    deleteDirectory(getStaging().directory());
    try {
      deleteDirectory(getReplacedDirectory());
    } catch (IOException _) { // on NFS, a library that a process has loaded cannot be deleted
      notices.accept("the previous runtime remains in " + getReplacedDirectory());
    }
  }

  private Installation getStaging() {
    return new Installation(cacheDirectory.resolve("libtorch.staging"));
  }

  private Path getReplacedDirectory() {
    return cacheDirectory.resolve("libtorch.replaced");
  }

  private static void requireCompatible(Libtorch libtorch, String sourceName) throws IOException {
    Optional<String> incompatibility = libtorch.findIncompatibility(false);
    if (incompatibility.isPresent()) {
      throw new CudaSetupException(sourceName + " " + incompatibility.get());
    }
    if (!libtorch.isCudaBuild()) {
      throw new CudaSetupException(
          sourceName + " is a CPU-only build: it has no lib/libtorch_cuda.so");
    }
  }

  /** Runs {@code work} under the cache's lock, and returns the installation's directory. */
  private Path runExclusively(IORunnable work) {
    THREAD_LOCK.lock();
    try {
      Files.createDirectories(cacheDirectory);
      try (FileChannel lockFile =
          FileChannel.open(cacheDirectory.resolve("setup.lock"), CREATE, WRITE)) {
        if (lockFile.tryLock() == null) {
          notices.accept("waiting for another setup to finish");
          lockFile.lock(); // closing the channel releases it
        }
        cleanUpCache(); // after a process that was killed
        try {
          work.run();
        } finally {
          cleanUpCache();
        }
      }
      return Installation.locateIn(cacheDirectory).directory();
    } catch (IOException e) {
      String cause = e.getClass() == IOException.class ? e.getMessage() : e.toString();
      throw new UncheckedIOException(
          "cannot install the CUDA runtime in %s: %s; SYNOD_CACHE_DIR selects another directory"
              .formatted(cacheDirectory, cause),
          e);
    } finally {
      THREAD_LOCK.unlock();
    }
  }

  private static void deleteDirectory(Path directory) throws IOException {
    if (Files.exists(directory)) {
      PathUtils.deleteDirectory(directory);
    }
  }
}
