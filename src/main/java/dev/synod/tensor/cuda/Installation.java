package dev.synod.tensor.cuda;

import ai.djl.util.Utils;
import com.google.gson.Gson;
import com.google.gson.JsonParseException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.Optional;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;
import org.jspecify.annotations.Nullable;

/** A directory that setup has filled: a libtorch, and a manifest of its files. */
record Installation(Path directory) {
  /** The subdirectory that holds libtorch, here and in PyTorch's archive. */
  static final String LIBTORCH = "libtorch";

  private static final String MANIFEST = "manifest.json";

  /**
   * One line of the manifest.
   *
   * @param path relative to the installation's directory
   */
  record FileRecord(String path, long size, long crc32) {}

  /** The installation that the engine loads from {@code cacheDirectory}. It may not exist. */
  static Installation locateIn(Path cacheDirectory) {
    return new Installation(
        cacheDirectory.resolve("libtorch-" + Libtorch.REQUIRED_VERSION + "-cuda"));
  }

  /** {@code SYNOD_CACHE_DIR}, or else {@code synod} in the user's cache directory. */
  static Path findCacheDirectory() {
    Path home = readPathSetting("HOME").orElse(Path.of(System.getProperty("user.home")));
    Path userCache = readPathSetting("XDG_CACHE_HOME").orElse(home.resolve(".cache"));
    return readPathSetting("SYNOD_CACHE_DIR").orElse(userCache.resolve("synod"));
  }

  /** The environment variable or, without one, the system property. An empty value is absent. */
  static Optional<Path> readPathSetting(String name) {
    return Optional.ofNullable(Utils.getEnvOrSystemProperty(name))
        .filter(value -> !value.isEmpty())
        .map(value -> Path.of(value).toAbsolutePath());
  }

  boolean exists() {
    return Files.exists(directory);
  }

  Libtorch getLibtorch() {
    return new Libtorch(directory.resolve(LIBTORCH));
  }

  void writeManifest(List<FileRecord> files) throws IOException {
    Files.writeString(
        directory.resolve(MANIFEST),
        new Gson().toJson(files),
        StandardOpenOption.CREATE_NEW,
        StandardOpenOption.SYNC);
  }

  /**
   * The first difference between the files and the manifest. Loading a damaged library can crash
   * the process, so every start calls this.
   *
   * @param verifyAllChecksums whether to read every file, or only those newer than the manifest
   */
  Optional<String> findDamage(boolean verifyAllChecksums) {
    Path manifest = directory.resolve(MANIFEST);
    try {
      FileTime installTime = Files.getLastModifiedTime(manifest);
      FileRecord @Nullable [] records =
          new Gson().fromJson(Files.readString(manifest), FileRecord[].class);
      if (records == null) {
        return Optional.of(MANIFEST + " is empty");
      }
      for (FileRecord expected : records) {
        Path file = directory.resolve(expected.path());
        if (!Files.isRegularFile(file)) {
          return Optional.of(expected.path() + " is missing");
        }
        if (Files.size(file) != expected.size()) {
          return Optional.of(
              "%s has %d bytes, not %d"
                  .formatted(expected.path(), Files.size(file), expected.size()));
        }
        boolean isModified = Files.getLastModifiedTime(file).compareTo(installTime) > 0;
        if ((verifyAllChecksums || isModified) && computeCrc32(file) != expected.crc32()) {
          return Optional.of(expected.path() + " does not match its checksum");
        }
      }
      return Optional.empty();
    } catch (IOException | JsonParseException e) {
      return Optional.of("it cannot be verified against " + MANIFEST + ": " + e);
    }
  }

  private static long computeCrc32(Path file) throws IOException {
    CRC32 checksum = new CRC32();
    try (InputStream in = new CheckedInputStream(Files.newInputStream(file), checksum)) {
      in.transferTo(OutputStream.nullOutputStream());
    }
    return checksum.getValue();
  }
}
