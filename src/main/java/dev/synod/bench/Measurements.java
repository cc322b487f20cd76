package dev.synod.bench;

import com.google.gson.Gson;
import com.google.gson.JsonParseException;
import dev.synod.data.InputException;
import dev.synod.report.Canvas;
import dev.synod.report.Page;
import dev.synod.report.TextTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;

/** What one run of a {@link Bench} found. As JSON, it is also a baseline for a later run. */
public record Measurements(String libraryVersion, int threads, List<Measurement> measurements) {
  /** How much larger than a baseline's a ratio may be, by default. */
  public static final double TOLERANCE = 0.5;

  private static final double LOSS_TOLERANCE = 0.15;

  public Measurements {
    measurements = List.copyOf(measurements);
  }

  /** Reads what {@code synod bench --json} printed. */
  public static Measurements read(Path file) {
    String json;
    try {
      json = Files.readString(file);
    } catch (IOException e) {
      throw InputException.of(file, e);
    }
    try {
      Measurements read = Objects.requireNonNull(new Gson().fromJson(json, Measurements.class));
      if (!read.measurements.stream().allMatch(each -> each.ratio() > 0)) {
        throw new JsonParseException("a measurement has no ratio");
      }
      return read;
    } catch (RuntimeException e) {
      throw new InputException(file + " is not what 'synod bench --json' prints", e);
    }
  }

  /**
   * A line for each case that has grown slower, or worse on held-out rows. Speed is judged by the
   * ratio to a reference in the same run, so the baseline may come from a faster or slower machine.
   *
   * @throws InputException if the baseline has none of these cases on the same kind of device
   */
  public List<String> regressions(Measurements baseline, double tolerance) {
    if (unjudged(baseline).size() == measurements.size()) {
      throw new InputException(
          "the baseline has none of these cases on this device; run the suites that made it");
    }
    List<String> lines = new ArrayList<>();
    for (Measurement now : measurements) {
      baseline.like(now).ifPresent(before -> judge(now, before, tolerance, lines));
    }
    return lines;
  }

  /** The measurements that a baseline has nothing to say about. */
  public List<Measurement> unjudged(Measurements baseline) {
    return measurements.stream().filter(each -> baseline.like(each).isEmpty()).toList();
  }

  /** One for each group, with the devices side by side. */
  public List<TextTable> tables() {
    return groups().stream().map(group -> new GroupView(group).table()).toList();
  }

  /** The tables, with charts. */
  public Page page() {
    Canvas.check();
    return new Page(
        "Benchmarks on " + threads + " CPU threads",
        groups().stream()
            .map(GroupView::new)
            .map(view ->
                new Page.Section(view.title(), List.of(), view.figures(), List.of(view.table())))
            .toList());
  }

  private List<List<Measurement>> groups() {
    return List.copyOf(
        measurements.stream()
            .collect(
                Collectors.groupingBy(
                    each -> List.of(each.suite(), each.group()),
                    LinkedHashMap::new,
                    Collectors.toList()))
            .values());
  }

  private Optional<Measurement> like(Measurement other) {
    return measurements.stream()
        .filter(each ->
            each.key().equals(other.key())
                && "cpu".equals(each.device()) == other.device().equals("cpu"))
        .findFirst();
  }

  private static void judge(
      Measurement now, Measurement before, double tolerance, List<String> lines) {
    String name = now.key() + " on " + now.device();
    if (now.ratio() > before.ratio() * (1 + tolerance)) {
      lines.add(
          String.format(
              Locale.ROOT,
              "%s: the ratio rose from %.2f to %.2f",
              name,
              before.ratio(),
              now.ratio()));
    }
    if (now.loss() != null
        && before.loss() != null
        && !(now.loss() <= before.loss() + LOSS_TOLERANCE)) {
      lines.add(
          String.format(
              Locale.ROOT, "%s: the loss rose from %.3f to %.3f", name, before.loss(), now.loss()));
    }
  }
}
