package dev.synod.bench;

import dev.synod.FittedModel;
import dev.synod.Synod;
import dev.synod.data.Table;
import dev.synod.report.Canvas;
import dev.synod.tensor.Memory;
import dev.synod.tensor.Torch;
import dev.synod.tensor.cuda.NativeRuntime;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;

/** Says what engine and devices were found, and checks that each device computes right results. */
public final class Doctor {
  private static final int ROWS = 2_000;
  private static final double SAME = 1e-3; // in nats a row, for one model on two devices
  // A device draws other random numbers, so its fit is as good as the CPU's but not the same.
  private static final double AS_GOOD = 0.35;

  private final Synod synod;
  private final Table train = ModelKind.rows(ROWS, 1);
  private final Table test = ModelKind.rows(ROWS, 2);

  /**
   * One check on one device.
   *
   * @param detail what was compared, or what went wrong
   */
  public record Check(String device, String name, boolean passed, String detail) {}

  /** Facts by name, and the checks. */
  public record Diagnosis(Map<String, String> facts, List<Check> checks) {
    public boolean passed() {
      return checks.stream().allMatch(Check::passed);
    }
  }

  /** A check's answer. */
  record Outcome(boolean passed, String detail) {}

  /** With the threads and the listener of {@code synod}. */
  public Doctor(Synod synod) {
    this.synod = synod;
  }

  /**
   * Checks the devices that {@code named} gives once the engine has started. A failure is a check,
   * and is not thrown.
   */
  public Diagnosis examine(Supplier<List<String>> named) {
    Map<String, String> facts = new LinkedHashMap<>();
    facts.put("Synod", Synod.version());
    facts.put(
        "Java",
        Runtime.version()
            + " on "
            + System.getProperty("os.name")
            + " "
            + System.getProperty("os.arch"));
    facts.put(
        "CPU", synod.threads() + " threads, " + Memory.describe((double) Memory.getHostBytes()));
    NativeRuntime runtime = NativeRuntime.getInstance().verifyChecksums();
    facts.put("charts", attempt(Doctor::fonts).detail);
    Outcome started = attempt(() -> startEngine(runtime, facts));
    List<Check> checks =
        new ArrayList<>(List.of(new Check("cpu", "engine", started.passed, started.detail)));
    if (runtime instanceof NativeRuntime.Damaged damaged) {
      checks.add(new Check("cpu", "CUDA runtime", false, damaged.cause()));
    }
    if (started.passed) {
      List<String> devices = named.get();
      List<ModelKind> kinds = ModelKind.all();
      for (int i = 0; i < kinds.size(); i++) {
        synod.listener().progress("doctor", (double) i / kinds.size());
        for (String device : devices) {
          ModelKind kind = kinds.get(i);
          checks.add(check(device, kind.name(), () -> model(kind, device)));
        }
      }
      devices.forEach(device ->
          LayerChecks.on(device).forEach((name, run) -> checks.add(check(device, name, run))));
    }
    synod.listener().progress("doctor", 1);
    return new Diagnosis(facts, checks);
  }

  private static Outcome fonts() {
    Canvas.check();
    return new Outcome(true, "a font was found");
  }

  private static Outcome startEngine(NativeRuntime runtime, Map<String, String> facts) {
    facts.putAll(EngineFacts.collectFacts(runtime));
    return new Outcome(true, "it started");
  }

  /**
   * The CPU's fit must beat a model with no inputs. Saved and opened on the device it must score
   * the same, and a fit made on the device about as well.
   */
  private Outcome model(ModelKind kind, String device) {
    Synod cpu = synod.withDevice("cpu").withListener(notice -> {});
    Synod there = cpu.withDevice(device);
    try (FittedModel blind = cpu.fit(train, kind.target(), kind.blind());
        FittedModel reference = kind.fit(cpu, train);
        FittedModel moved = reopen(reference, there);
        FittedModel own = device.equals("cpu") ? moved : kind.fit(there, train)) {
      double[] nll =
          Stream.of(blind, reference, moved, own)
              .mapToDouble(model -> model.evaluate(test).nll())
              .toArray();
      boolean learned = Math.max(nll[1], nll[3]) < nll[0];
      return new Outcome(
          learned && Math.abs(nll[2] - nll[1]) < SAME && nll[3] < nll[1] + AS_GOOD,
          String.format(
              Locale.ROOT,
              "nll %.3f; the CPU's fit %.3f, and reopened here %.3f; with no inputs %.3f",
              nll[3],
              nll[1],
              nll[2],
              nll[0]));
    }
  }

  private static FittedModel reopen(FittedModel model, Synod there) {
    try {
      Path file = Files.createTempFile("synod-doctor", ".synod");
      try {
        model.save(file);
        return there.load(file);
      } finally {
        Files.delete(file);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Check check(String device, String name, Supplier<Outcome> work) {
    Outcome outcome = attempt(() -> Torch.withThreads(synod.threads(), work));
    return new Check(device, name, outcome.passed, outcome.detail);
  }

  private static Outcome attempt(Supplier<Outcome> work) {
    try {
      return work.get();
    } catch (RuntimeException | LinkageError e) {
      Throwable cause = e instanceof UncheckedIOException ? e : ExceptionUtils.getRootCause(e);
      return new Outcome(
          false,
          String.valueOf(cause.getMessage())
              .strip()
              .lines()
              .reduce((a, b) -> b)
              .orElse(cause.toString()));
    }
  }
}
