package dev.synod.cli;

import dev.synod.Listener;
import dev.synod.report.TextTable;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import me.tongfei.progressbar.DelegatingProgressBarConsumer;
import me.tongfei.progressbar.ProgressBar;
import me.tongfei.progressbar.ProgressBarBuilder;
import me.tongfei.progressbar.ProgressBarStyle;
import org.jspecify.annotations.Nullable;

/**
 * Notices and a progress bar on standard error. Notices wait until the work starts or ends, so that
 * bad input gives one line alone.
 */
public final class Terminal implements Listener, AutoCloseable {
  private static final int WIDTH = 72;
  private static final int TICKS = 100;

  private final PrintWriter err;
  private final boolean quiet;
  private final List<String> waiting = new ArrayList<>();
  private boolean started;
  private @Nullable String currentTask;
  private @Nullable ProgressBar bar;

  Terminal(PrintWriter err, boolean quiet) {
    this.err = err;
    this.quiet = quiet;
  }

  @Override
  public synchronized void notice(String message) {
    if (!quiet) {
      waiting.add(message);
    }
    if (started) {
      flush();
    }
  }

  @Override
  public void onDeviceSelected(String device) {
    notice("device auto: using " + device);
  }

  @Override
  public synchronized void progress(String task, double done) {
    if (!task.equals(currentTask)) {
      close();
      flush();
      currentTask = task;
      bar = !quiet && done < 1 && isInteractive() ? newBar(task) : null;
    }
    if (bar != null) {
      bar.stepTo(Math.round(done * TICKS));
    }
  }

  /** Shows the notices so far, and later ones as they come. */
  synchronized void flush() {
    started = true;
    if (bar != null && !waiting.isEmpty()) {
      clearLine();
    }
    waiting.forEach(message -> err.println("synod: " + TextTable.oneLine(message)));
    waiting.clear();
  }

  /** Takes the bar away. */
  @Override
  public void close() {
    if (bar != null) {
      bar.close();
      bar = null;
      clearLine();
    }
  }

  private ProgressBar newBar(String task) {
    return new ProgressBarBuilder()
        .setTaskName(task)
        .setInitialMax(TICKS)
        .setStyle(ProgressBarStyle.ASCII)
        .setUpdateIntervalMillis(200)
        .setConsumer(new DelegatingProgressBarConsumer(this::draw, WIDTH))
        .build();
  }

  private void clearLine() {
    draw(" ".repeat(WIDTH) + "\r");
  }

  private void draw(String line) {
    err.print("\r" + line);
    err.flush();
  }

  /** Java cannot ask about standard error alone, so the launcher does. */
  private static boolean isInteractive() {
    return Boolean.getBoolean("synod.terminal");
  }
}
