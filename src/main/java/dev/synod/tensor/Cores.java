package dev.synod.tensor;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionService;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Spends this thread's CPU allowance, {@link Torch#threads}. Splitting a small operator across
 * cores makes it slower, so small models use the cores by running side by side.
 */
public final class Cores {
  private static final long VALUES_WORTH_SPLITTING = 200_000;

  private Cores() {}

  /** Runs {@code work} on one thread, unless each of its steps computes many values. */
  public static <T> T suitedTo(long valuesPerStep, Supplier<T> work) {
    return valuesPerStep < VALUES_WORTH_SPLITTING ? Torch.withThreads(1, work) : work.get();
  }

  /**
   * Runs tasks in order, {@code workers} at a time, sharing the allowance between them. A failure
   * interrupts the others. No task is still running when this returns or throws.
   */
  public static <T> List<T> sideBySide(List<Supplier<T>> tasks, int workers) {
    if (workers == 1) {
      return tasks.stream().map(Supplier::get).toList();
    }
    int each = Math.max(1, Torch.threads() / workers);
    // Here too, because the engine starts new threads with the count that was set last.
    return Torch.withThreads(each, () -> inPool(tasks, workers, each));
  }

  /**
   * Works on items side by side, on a thread each, and hands the answers on in order. Only a few
   * items are held at once. This thread takes them and feeds the {@code sink}.
   */
  public static <S, T> void inOrder(
      Iterator<S> items, int workers, Function<S, T> work, Consumer<T> sink) {
    ExecutorService pool = Executors.newFixedThreadPool(workers);
    try {
      Torch.withThreads(
          1,
          () -> {
            Deque<Future<T>> waiting = new ArrayDeque<>();
            while (items.hasNext() || !waiting.isEmpty()) {
              if (items.hasNext() && waiting.size() <= workers) {
                S item = items.next();
                waiting.add(pool.submit(() -> Torch.withThreads(1, () -> work.apply(item))));
              } else {
                sink.accept(answer(waiting.remove()));
              }
            }
            return waiting;
          });
    } finally {
      stop(pool);
    }
  }

  private static <T> T answer(Future<T> future) {
    try {
      return future.get();
    } catch (InterruptedException e) {
      throw interrupted();
    } catch (ExecutionException e) {
      if (e.getCause() instanceof Error error) {
        throw error;
      }
      throw e.getCause() instanceof RuntimeException cause ? cause : new IllegalStateException(e);
    }
  }

  private static CancellationException interrupted() {
    Thread.currentThread().interrupt();
    return new CancellationException("the work was interrupted");
  }

  private static <T> List<T> inPool(List<Supplier<T>> tasks, int workers, int threads) {
    ExecutorService pool = Executors.newFixedThreadPool(workers);
    try {
      CompletionService<T> finished = new ExecutorCompletionService<>(pool);
      List<Future<T>> futures =
          tasks.stream().map(t -> finished.submit(() -> Torch.withThreads(threads, t))).toList();
      for (int i = 0; i < futures.size(); i++) {
        answer(finished.take());
      }
      return futures.stream().map(Cores::answer).toList();
    } catch (InterruptedException e) {
      throw interrupted();
    } finally {
      stop(pool);
    }
  }

  /** Waits even if interrupted: the caller is about to free arrays that the tasks are using. */
  private static void stop(ExecutorService pool) {
    pool.shutdownNow();
    boolean interrupted = Thread.interrupted();
    while (!pool.isTerminated()) {
      try {
        pool.awaitTermination(1, TimeUnit.SECONDS);
      } catch (InterruptedException e) {
        interrupted = true;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
