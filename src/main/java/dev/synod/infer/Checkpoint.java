package dev.synod.infer;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Where one stage of a fit saves its state now and then, and finds it again. For one thread. */
public final class Checkpoint {
  /** Saves nothing. */
  public static final Checkpoint NONE = new Checkpoint(null, Duration.ZERO);

  /** The end of each stage's file name. */
  public static final String EXTENSION = ".state";

  private final @Nullable Path stem;
  private final Duration interval;
  private long lastSaved = System.nanoTime();

  /** Stages' files are named by adding to {@code stem}. */
  public Checkpoint(@Nullable Path stem, Duration interval) {
    this.stem = stem;
    this.interval = interval;
  }

  /** That of a part of this stage, which has a file of its own. */
  public Checkpoint stage(String name) {
    return stem == null ? this : new Checkpoint(Path.of(stem + "-" + name), interval);
  }

  /** A new stage for each climb, in the order that they are asked for. */
  public Supplier<Checkpoint> climbs() {
    int[] next = {0};
    return () -> stage("climb-" + next[0]++);
  }

  /** Takes up the saved state, if there is any. */
  void restore(Consumer<State> contents) {
    if (stem != null && Files.exists(file())) {
      StateFile.read(file(), contents);
    }
  }

  /** Saves the state if the interval has passed, or the stage is over. */
  void offer(boolean over, Consumer<State> contents) {
    if (stem != null && (over || System.nanoTime() - lastSaved >= interval.toNanos())) {
      StateFile.write(file(), contents);
      lastSaved = System.nanoTime();
    }
  }

  private Path file() {
    return Path.of(stem + EXTENSION);
  }
}
