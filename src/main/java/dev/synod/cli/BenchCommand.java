package dev.synod.cli;

import dev.synod.Synod;
import dev.synod.bench.Bench;
import dev.synod.bench.Measurements;
import dev.synod.bench.Suite;
import dev.synod.data.InputException;
import dev.synod.tensor.Devices;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "bench",
    description = "Measure throughput, memory and held-out quality, on the CPU and on any GPU.",
    subcommands = BenchLayerCommand.class,
    footer = {"%nExample:", "  synod bench kernels scaling --report bench.html"})
final class BenchCommand extends BaseCommand {
  @Parameters(
      paramLabel = "SUITE",
      description = "quick (default), kernels, models, scaling or quality.")
  private List<String> names = new ArrayList<>();

  @Option(
      names = "--baseline",
      order = 0,
      paramLabel = "FILE",
      description = "The --json of an earlier run. Exit 1 if a case has grown slower or worse.")
  private @Nullable Path baselineFile;

  @Option(
      names = "--tolerance",
      order = 1,
      paramLabel = "X",
      description = "How much a ratio may exceed the baseline's. Default: 0.5, which is by half.")
  private double tolerance = Measurements.TOLERANCE;

  @Mixin private ReportFlag report;
  @Mixin IdleSeed seed;

  @Override
  protected void run(Synod synod, Terminal terminal) {
    Suite[] suites = names.stream().map(name -> choose(name, Suite.values())).toArray(Suite[]::new);
    if (!(tolerance >= 0 && tolerance <= 100)) {
      throw new InputException("--tolerance must be from 0 to 100, not " + tolerance);
    }
    Measurements baseline = baselineFile == null ? null : Measurements.read(baselineFile);
    report.check(baselineFile);
    if (isDeviceAuto()) {
      Devices.getCudaStatus().findNotice().ifPresent(terminal::notice);
    }
    Measurements found = new Bench(synod).run(devices(synod).stream().limit(2).toList(), suites);
    finish(
        terminal,
        () -> JsonOutput.fields(found),
        () ->
            found.tables().stream()
                .map(table -> table.caption() + "\n" + table)
                .collect(Collectors.joining("\n")));
    out().flush();
    report.write(found::page);
    if (baseline != null) {
      judge(found, baseline, terminal);
    }
  }

  private void judge(Measurements found, Measurements baseline, Terminal terminal) {
    List<String> regressions = found.regressions(baseline, tolerance);
    int unjudged = found.unjudged(baseline).size();
    if (unjudged > 0) {
      terminal.notice("cases that the baseline lacks, and so were not judged: " + unjudged);
    }
    if (!regressions.isEmpty()) {
      throw new FailedCheck("worse than " + baselineFile + ": " + String.join("; ", regressions));
    }
    terminal.notice("no case is worse than " + baselineFile);
  }
}
