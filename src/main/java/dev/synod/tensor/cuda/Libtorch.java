package dev.synod.tensor.cuda;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A libtorch on disk: an unpacked archive, a conda environment or {@code site-packages/torch}.
 *
 * @param directory the one that contains {@code lib/libtorch.so}
 */
record Libtorch(Path directory) {
  /** The version that DJL's JNI library is built against. Another one crashes the process. */
  static final String REQUIRED_VERSION = "2.7.1";

  /** The files that can state the version, relative to {@link #directory}. */
  static final List<String> VERSION_FILES =
      List.of("build-version", "share/cmake/Torch/TorchConfigVersion.cmake");

  static final String UNKNOWN_VERSION = "of an unknown version";

  private static final Pattern VERSION = Pattern.compile("\\d+\\.\\d+\\.\\d+");
  private static final Pattern SHARED_LIBRARY = Pattern.compile(".+\\.so(\\.\\d+)*");

  static boolean isSharedLibrary(String fileName) {
    return SHARED_LIBRARY.matcher(fileName).matches();
  }

  /** The path of {@code lib/libNAME.so}. */
  Path resolveLibrary(String name) {
    return directory.resolve("lib").resolve("lib" + name + ".so");
  }

  boolean isCudaBuild() {
    return Files.isRegularFile(resolveLibrary("torch_cuda"));
  }

  /**
   * Why DJL cannot use this libtorch, as a phrase that follows its name.
   *
   * @param hasCustomJni whether the user supplies a JNI library, which can be for any version
   */
  Optional<String> findIncompatibility(boolean hasCustomJni) throws IOException {
    if (!Files.isRegularFile(resolveLibrary("torch"))) {
      return Optional.of("has no lib/libtorch.so");
    }
    String version = readVersion();
    return hasCustomJni || version.equals(REQUIRED_VERSION)
        ? Optional.empty()
        : Optional.of("is libtorch %s, and DJL needs %s".formatted(version, REQUIRED_VERSION));
  }

  /** Its own shared libraries, and NVIDIA's where pip has installed them beside it. */
  List<Path> listSharedLibraries() throws IOException {
    List<Path> packages =
        new ArrayList<>(List.of(directory, directory.resolveSibling("cusparselt")));
    packages.addAll(listDirectory(directory.resolveSibling("nvidia")));
    List<Path> files = new ArrayList<>();
    for (Path packageDirectory : packages) {
      files.addAll(listDirectory(packageDirectory.resolve("lib")));
    }
    return files.stream()
        .filter(file -> isSharedLibrary(file.getFileName().toString()))
        .filter(Files::isRegularFile)
        .toList();
  }

  /** Such as "2.7.1". */
  String readVersion() throws IOException {
    for (String name : VERSION_FILES) {
      Path file = directory.resolve(name);
      if (Files.isRegularFile(file)) {
        Matcher version = VERSION.matcher(Files.readString(file));
        if (version.find()) {
          return version.group();
        }
      }
    }
    return UNKNOWN_VERSION;
  }

  private static List<Path> listDirectory(Path directory) throws IOException {
    if (!Files.isDirectory(directory)) {
      return List.of();
    }
    try (Stream<Path> files = Files.list(directory)) {
      return files.sorted().toList();
    }
  }
}
