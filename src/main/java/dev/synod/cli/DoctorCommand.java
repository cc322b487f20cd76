package dev.synod.cli;

import dev.synod.Synod;
import dev.synod.bench.Doctor;
import dev.synod.report.TextTable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "doctor",
    description =
        "Say what engine and devices were found, and check that each computes right results.",
    footer = {"%nExample:", "  synod doctor --device cuda"})
final class DoctorCommand extends BaseCommand {
  @Mixin IdleSeed seed;

  @Override
  protected void run(Synod synod, Terminal terminal) {
    Doctor.Diagnosis diagnosis = new Doctor(synod).examine(() -> devices(synod));
    finish(terminal, () -> JsonOutput.of(diagnosis), () -> text(diagnosis));
    if (!diagnosis.passed()) {
      out().flush();
      throw new FailedCheck("some checks failed; docs/cuda.md has the usual causes");
    }
  }

  private static String text(Doctor.Diagnosis diagnosis) {
    TextTable facts = TextTable.facts("Found");
    diagnosis.facts().forEach(facts::fact);
    TextTable checks =
        TextTable.headed("Checks", "llll").row("device", "check", "result", "detail");
    diagnosis
        .checks()
        .forEach(c -> checks.row(c.device(), c.name(), c.passed() ? "ok" : "FAILED", c.detail()));
    return facts + "\n" + checks;
  }
}
