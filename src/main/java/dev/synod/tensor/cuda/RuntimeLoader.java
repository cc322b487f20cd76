package dev.synod.tensor.cuda;

import ai.djl.pytorch.jni.LibUtils;
import ai.djl.util.Utils;
import com.sun.jna.NativeLibrary;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.zip.CRC32;
import org.apache.commons.io.IOUtils;
import org.apache.commons.lang3.SystemUtils;

/** Selects a libtorch, loads it, and directs DJL to it. */
final class RuntimeLoader {
  static final String LIBTORCH_VARIABLE = "SYNOD_LIBTORCH";
  static final String JNI_VARIABLE = "SYNOD_LIBTORCH_JNI";
  static final String DJL_PATH_VARIABLE = "PYTORCH_LIBRARY_PATH";

  private static final String JNI_LIBRARY = "libdjl_torch.so";
  // PyTorch's archive appends a hash to these file names, or drops the version.
  private static final Pattern NVRTC =
      Pattern.compile("libnvrtc(-builtins)?(-\\p{XDigit}{8})?\\.so[.\\d]*");

  private RuntimeLoader() {}

  /** The runtime, which the first call selects and loads. */
  static NativeRuntime getRuntime() {
    return Holder.RUNTIME;
  }

  private static NativeRuntime loadRuntime() {
    Optional<Path> custom = Installation.readPathSetting(LIBTORCH_VARIABLE);
    Optional<Path> djlPath = Installation.readPathSetting(DJL_PATH_VARIABLE);
    if (custom.isPresent() && djlPath.isPresent()) {
      return new NativeRuntime.Misconfigured(
          LIBTORCH_VARIABLE + " and " + DJL_PATH_VARIABLE + " are both set; unset one");
    }
    if (djlPath.isPresent()) {
      Path cudaLibrary = djlPath.get().resolve(System.mapLibraryName("torch_cuda"));
      return new NativeRuntime.Custom(
          DJL_PATH_VARIABLE, djlPath.get(), Libtorch.UNKNOWN_VERSION, Files.exists(cudaLibrary));
    }
    return custom.map(RuntimeLoader::loadCustom).orElseGet(RuntimeLoader::loadInstalled);
  }

  private static NativeRuntime loadCustom(Path directory) {
    Libtorch libtorch = new Libtorch(directory);
    Optional<Path> jni = Installation.readPathSetting(JNI_VARIABLE);
    if (jni.isPresent() && !Files.isRegularFile(jni.get())) {
      return new NativeRuntime.Misconfigured(JNI_VARIABLE + "=" + jni.get() + " is not a file");
    }
    return tryLoad(
        libtorch,
        jni,
        version ->
            new NativeRuntime.Custom(LIBTORCH_VARIABLE, directory, version, libtorch.isCudaBuild()),
        cause ->
            new NativeRuntime.Misconfigured(LIBTORCH_VARIABLE + "=" + directory + " " + cause));
  }

  private static NativeRuntime loadInstalled() {
    Installation installation = Installation.locateIn(Installation.findCacheDirectory());
    Path directory = installation.directory();
    if (!installation.exists()) {
      return new NativeRuntime.Bundled(directory);
    }
    Optional<String> damage = installation.findDamage(false);
    if (damage.isPresent()) {
      return new NativeRuntime.Damaged(directory, damage.get());
    }
    return tryLoad(
        installation.getLibtorch(),
        Optional.empty(),
        version -> new NativeRuntime.Installed(directory, version),
        cause -> new NativeRuntime.Damaged(directory, "it " + cause));
  }

  /**
   * Loads {@code libtorch}.
   *
   * @param jni the user's JNI library, in place of DJL's
   * @param onSuccess receives its version
   * @param onFailure receives the cause, as a phrase that follows its name
   */
  private static NativeRuntime tryLoad(
      Libtorch libtorch,
      Optional<Path> jni,
      Function<String, NativeRuntime> onSuccess,
      Function<String, NativeRuntime> onFailure) {
    try {
      Optional<String> incompatibility = libtorch.findIncompatibility(jni.isPresent());
      if (incompatibility.isPresent()) {
        return onFailure.apply(incompatibility.get());
      }
      loadLibraries(libtorch, jni);
      return onSuccess.apply(libtorch.readVersion());
    } catch (IOException | UnsatisfiedLinkError e) {
      return onFailure.apply("cannot be loaded: " + e);
    }
  }

  private static void loadLibraries(Libtorch libtorch, Optional<Path> jni) throws IOException {
    // DJL loads every library in the directory that it is given, and some of libtorch's optional
    // ones fail to load. So it gets a directory of links.
    Path linkDirectory = Files.createTempDirectory("synod-libtorch");
    linkDirectory.toFile().deleteOnExit();
    createLink(linkDirectory.resolve("libtorch.so"), libtorch.resolveLibrary("torch"));
    // With a JNI library there, DJL ignores PYTORCH_VERSION, and so never downloads another one.
    createLink(
        linkDirectory.resolve(JNI_LIBRARY), jni.isPresent() ? jni.get() : extractJni(libtorch));
    if (libtorch.isCudaBuild()) {
      loadCudaLibraries(libtorch);
    }
    System.load(libtorch.resolveLibrary("torch").toString());
    // DJL counts GPUs through JNA, which would prefer a system copy of cudart, or find none.
    Optional<Path> cudart = findLoadedCudart();
    if (cudart.isPresent()) {
      createLink(linkDirectory.resolve("libcudart.so"), cudart.get());
      NativeLibrary.addSearchPath("cudart", linkDirectory.toString());
    }
    System.setProperty(DJL_PATH_VARIABLE, linkDirectory.toString());
  }

  /** Copies DJL's JNI library for {@code libtorch} from the class path to DJL's cache, once. */
  private static Path extractJni(Libtorch libtorch) throws IOException {
    String platform = SystemUtils.OS_ARCH.equals("amd64") ? "x86_64" : SystemUtils.OS_ARCH;
    String resource =
        "jnilib/linux-%s/%s/%s"
            .formatted(platform, libtorch.isCudaBuild() ? "cu128" : "cpu", JNI_LIBRARY);
    byte[] content = IOUtils.resourceToByteArray(resource, LibUtils.class.getClassLoader());
    CRC32 checksum = new CRC32();
    checksum.update(content);
    Path directory = Files.createDirectories(Utils.getEngineCacheDir("pytorch"));
    Path file = directory.resolve(Long.toHexString(checksum.getValue()) + "-" + JNI_LIBRARY);
    if (!Files.exists(file)) {
      Path temporary = Files.write(Files.createTempFile(directory, "jni", ".tmp"), content);
      Files.move(temporary, file, StandardCopyOption.ATOMIC_MOVE);
    }
    return file;
  }

  /** Loads the libraries that libtorch would otherwise open at their first use. */
  private static void loadCudaLibraries(Libtorch libtorch) throws IOException {
    // Operators such as lgamma open NVRTC by its SONAME, which finds a loaded library whatever its
    // file name.
    for (Path library : libtorch.listSharedLibraries()) {
      if (NVRTC.matcher(library.getFileName().toString()).matches()) {
        System.load(library.toString());
      }
    }
    // Its lazy loading is not thread-safe. It depends on the rest of libtorch, and the linker loads
    // all of those or none, so a failure here leaves the process able to load the CPU build.
    Path linearAlgebra = libtorch.resolveLibrary("torch_cuda_linalg");
    if (Files.exists(linearAlgebra)) {
      System.load(linearAlgebra.toString());
    }
  }

  private static Optional<Path> findLoadedCudart() throws IOException {
    return new String(Files.readAllBytes(Path.of("/proc/self/maps")), StandardCharsets.UTF_8)
        .lines()
        .filter(mapping -> mapping.matches(".*/libcudart[^/]*"))
        .map(mapping -> Path.of(mapping.substring(mapping.indexOf('/'))))
        .findFirst();
  }

  private static void createLink(Path link, Path target) throws IOException {
    Files.createSymbolicLink(link, target).toFile().deleteOnExit();
  }

  private static final class Holder {
    static final NativeRuntime RUNTIME = loadRuntime();
  }
}
