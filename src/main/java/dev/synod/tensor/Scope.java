package dev.synod.tensor;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDScope;
import java.util.List;
import java.util.function.Supplier;

/**
 * Frees the arrays that a piece of work makes on this thread. Native memory is invisible to the
 * garbage collector, so every step and every chunk of rows runs in a scope.
 */
public final class Scope {
  private Scope() {}

  /** Runs {@code work} and frees all that it made. */
  public static void run(Runnable work) {
    try (NDScope scope = new NDScope()) {
      scope.suppressNotUsedWarning();
      work.run();
    }
  }

  /** The same, for a result that holds no array made inside. */
  public static <T> T call(Supplier<T> work) {
    try (NDScope scope = new NDScope()) {
      scope.suppressNotUsedWarning();
      return work.get();
    }
  }

  /** Frees all but the result, which passes to the enclosing scope. */
  public static NDArray array(Supplier<NDArray> work) {
    return arrays(() -> List.of(work.get())).get(0);
  }

  /** Frees all but the results, which pass to the enclosing scope. */
  public static List<NDArray> arrays(Supplier<List<NDArray>> work) {
    return arrays(new NDScope(), work);
  }

  /** The same, in a scope that has just been opened. */
  static List<NDArray> arrays(NDScope scope, Supplier<List<NDArray>> work) {
    List<NDArray> results;
    try (scope) {
      scope.suppressNotUsedWarning();
      results = work.get();
      results.forEach(NDScope::unregister);
    }
    results.forEach(NDScope::register);
    return results;
  }

  /** Takes an array out of the current scope: it lives until it or its manager is closed. */
  public static NDArray escape(NDArray array) {
    NDScope.unregister(array);
    return array;
  }
}
