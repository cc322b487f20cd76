package dev.synod.bench;

import ai.djl.ndarray.NDManager;
import dev.synod.Synod;
import java.util.List;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * One thing to time.
 *
 * @param rows that one run handles
 * @param size its place on a chart's axis, such as its number of experts; null if it has none
 * @param prepare does all that is not timed, in a manager that is closed afterwards
 */
record Case(
    String name, long rows, @Nullable Integer size, BiFunction<Synod, NDManager, Work> prepare) {
  Case(String name, long rows, BiFunction<Synod, NDManager, Work> prepare) {
    this(name, rows, null, prepare);
  }

  /** Cases that take turns. The first is the reference for the others' ratios. */
  record Group(String name, int rounds, List<Case> cases) {}

  /** A prepared case. Each run is in a scope of its own. */
  @FunctionalInterface
  interface Work {
    void run();

    /** A held-out loss, once the runs are over. */
    default @Nullable Double loss() {
      return null;
    }

    /** The share of experts that no held-out row went to, after {@link #loss}. */
    default @Nullable Double unused() {
      return null;
    }

    /** Frees what is not in the manager. */
    default void close() {}
  }
}
