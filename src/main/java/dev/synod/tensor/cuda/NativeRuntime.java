package dev.synod.tensor.cuda;

import dev.synod.tensor.cuda.CudaProblem.Kind;
import java.nio.file.Path;
import java.util.Optional;

/** The libtorch that this process uses, and how it was selected. */
public sealed interface NativeRuntime {
  /** The command that installs or repairs the CUDA runtime. */
  String SETUP_COMMAND = "synod setup cuda";

  /** Selects and loads the runtime on the first call, which must precede DJL's start. */
  static NativeRuntime getInstance() {
    return RuntimeLoader.getRuntime();
  }

  /** No CUDA runtime is installed, so DJL loads the CPU build from the class path. */
  record Bundled(Path expectedDirectory) implements NativeRuntime {}

  /** The runtime that setup installed. */
  record Installed(Path directory, String version) implements NativeRuntime {}

  /** The installed runtime cannot be loaded, so DJL loads the CPU build from the class path. */
  record Damaged(Path directory, String cause) implements NativeRuntime {}

  /** The libtorch in {@code SYNOD_LIBTORCH}, or in DJL's own {@code PYTORCH_LIBRARY_PATH}. */
  record Custom(String variable, Path directory, String version, boolean isCudaBuild)
      implements NativeRuntime {}

  /** {@code SYNOD_LIBTORCH} names a libtorch that cannot be loaded. Nothing replaces it. */
  record Misconfigured(String message) implements NativeRuntime {}

  /** Why this runtime cannot use a GPU whatever the driver, or empty if it can. */
  default Optional<CudaProblem> findProblem() {
    return Optional.ofNullable(
        switch (this) {
          case Installed _ -> null;
          case Custom custom when custom.isCudaBuild() -> null;
          case Custom(String variable, Path directory, _, _) ->
              new CudaProblem(
                  Kind.CPU_ONLY_BUILD,
                  "%s=%s is a CPU-only build of libtorch; unset it and run '%s'"
                      .formatted(variable, directory, SETUP_COMMAND));
          case Bundled(Path directory) ->
              new CudaProblem(
                  Kind.NO_RUNTIME,
                  "no CUDA runtime is installed in %s; run '%s'"
                      .formatted(directory.getParent(), SETUP_COMMAND));
          case Damaged(Path directory, String cause) ->
              new CudaProblem(
                  Kind.DAMAGED_RUNTIME,
                  "the CUDA runtime in %s is damaged: %s; run '%s' to replace it"
                      .formatted(directory, cause, SETUP_COMMAND));
          case Misconfigured(String message) -> new CudaProblem(Kind.RUNTIME_ERROR, message);
        });
  }

  /**
   * This runtime, or {@link Damaged} if an installed file fails its checksum. It reads them all.
   */
  default NativeRuntime verifyChecksums() {
    return this instanceof Installed(Path directory, _)
        ? new Installation(directory)
            .findDamage(true)
            .<NativeRuntime>map(cause -> new Damaged(directory, cause))
            .orElse(this)
        : this;
  }
}
