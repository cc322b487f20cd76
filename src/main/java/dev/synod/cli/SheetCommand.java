package dev.synod.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonObject;
import dev.synod.FittedModel;
import dev.synod.data.SafeFile;
import dev.synod.data.Source;
import dev.synod.report.Sheet;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** A command that reads a table and writes predictions as CSV. */
abstract class SheetCommand extends SavedModelCommand {
  @Parameters(
      index = "1",
      paramLabel = "DATA",
      description = "A CSV file, or - for standard input, with the columns that the model reads.")
  Path data;

  @Option(
      names = "--out",
      order = 0,
      paramLabel = "FILE.csv",
      description = "Default: standard output.")
  @Nullable Path output;

  @Mixin PredictionFlags shown;

  @Mixin InputFlags input;

  /** Hands each part of the output to {@code sink}, in order. */
  abstract void sheets(
      FittedModel model,
      Source source,
      Terminal terminal,
      Function<Sheet, Sheet.Text> format,
      Consumer<Sheet.Text> sink);

  @Override
  final void run(FittedModel model, Terminal terminal) {
    boolean uncertainty = shown.columns(false).uncertainty();
    if (output != null) {
      checkOutput("--out", output, data, modelFile);
    }
    SheetWriter writer = new SheetWriter(json && output == null);
    try (Source source = input.open(data, terminal)) {
      if (output == null) {
        sheets(model, source, terminal, writer::format, text -> print(writer, text));
        out().print(writer.end());
      } else {
        SafeFile.write(
            output,
            file ->
                sheets(
                    model,
                    source,
                    terminal,
                    writer::format,
                    text -> write(file, writer.next(text))));
      }
    }
    if (uncertainty && !model.hasPosterior()) {
      terminal.notice(
          "this model is a point estimate, so it counts the uncertainty of its weights as noise; --method vb, sghmc or vi would not");
    }
    if (writer.guardedCells() > 0) {
      terminal.notice(
          "cells that a spreadsheet would run as formulas gained a leading apostrophe: "
              + writer.guardedCells());
    }
    terminal.flush();
    if (output != null && json) {
      JsonObject written = new JsonObject();
      written.addProperty("rows", writer.rows());
      written.addProperty("out", output.toString());
      out().println(JsonOutput.format(written));
    }
  }

  private void print(SheetWriter writer, Sheet.Text text) {
    out().print(writer.next(text));
    if (out().checkError()) {
      throw new Main.OutputLost();
    }
  }

  private void write(OutputStream file, String text) {
    try {
      file.write(text.getBytes(UTF_8));
    } catch (IOException e) {
      throw new UncheckedIOException(output + " could not be written: " + e.getMessage(), e);
    }
  }
}
