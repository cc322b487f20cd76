package dev.synod.infer;

import java.util.function.DoubleConsumer;
import org.jspecify.annotations.Nullable;

/** Counts the work that a fit does, on any thread, and reports its progress. */
public final class Meter {
  private static final int STEPS_PER_REPORT = 32;

  private final DoubleConsumer progress;
  private final @Nullable Meter whole;
  private final long began = System.nanoTime();
  private volatile double limit = Double.POSITIVE_INFINITY;
  private volatile boolean late;
  private double planned = 1;
  private long skipped;
  private long steps;
  private long modelSteps;
  private long rows;

  /** Tells {@code progress} the share of the planned work that is done. */
  public Meter(DoubleConsumer progress) {
    this(progress, null);
  }

  private Meter(DoubleConsumer progress, @Nullable Meter whole) {
    this.progress = progress;
    this.whole = whole;
  }

  /** Ends the work of a {@link #part} that has gone past the {@link #limit}. */
  public static final class OutOfTime extends RuntimeException {
    private static final long serialVersionUID = 1L;
  }

  /** For one of several fits, whose work counts here but whose progress is not reported. */
  public Meter part() {
    return new Meter(done -> {}, this);
  }

  /** Allows the parts so many seconds, from when this was made. */
  public void limit(double seconds) {
    limit = seconds;
  }

  /** Fails if they have gone. */
  public void checkTime() {
    if ((System.nanoTime() - began) / 1e9 > limit) {
      late = true;
      throw new OutOfTime();
    }
  }

  /** Whether that has happened. */
  public boolean isLate() {
    return late;
  }

  /** Says what share of the parts is done. */
  public void report(double done) {
    progress.accept(done);
  }

  /** Says how much work there will be, unless some replicas stop early. */
  public synchronized void plan(int replicas, long stepsEach) {
    planned = (double) replicas * stepsEach;
  }

  /** Gradient steps, counted once for each replica that took them. */
  public synchronized long modelSteps() {
    return modelSteps;
  }

  /** Rows trained on, counted once for each replica and each visit. */
  public synchronized long rows() {
    return rows;
  }

  synchronized void skip(long unneededModelSteps) {
    skipped += unneededModelSteps;
  }

  /** Counts one step or sweep of so many replicas, on so many rows each. */
  public synchronized void record(int replicas, int batch) {
    count(replicas, batch);
    if (whole != null) {
      whole.count(replicas, batch);
      whole.checkTime();
    }
    if (steps++ % STEPS_PER_REPORT == 0) {
      progress.accept(Math.min(1, (modelSteps + skipped) / planned));
    }
  }

  private synchronized void count(int replicas, int batch) {
    modelSteps += replicas;
    rows += (long) replicas * batch;
  }
}
