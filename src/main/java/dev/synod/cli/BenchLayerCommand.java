package dev.synod.cli;

import dev.synod.Synod;
import dev.synod.bench.Bench;
import dev.synod.bench.LayerShape;
import dev.synod.bench.Measurement;
import dev.synod.report.TextTable;
import dev.synod.tensor.Memory;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "layer",
    description =
        "Time one training step of a sparse layer, beside a dense layer of the same active work.",
    showDefaultValues = true,
    footer = {"%nExample:", "  synod bench layer --experts 4096 --gate two-level --noise"})
final class BenchLayerCommand extends BaseCommand {
  private static final String TWO_LEVEL = "two-level";
  private static final String DENSE = "dense";

  @Option(names = "--experts", order = 0, paramLabel = "E", description = "The number of experts.")
  private int experts = 512;

  @Option(
      names = "--width",
      order = 1,
      paramLabel = "D",
      description = "Of the input and the output.")
  private int width = 32;

  @Option(
      names = "--hidden",
      order = 2,
      paramLabel = "H",
      description = "Of an expert's hidden layer.")
  private int hidden = 64;

  @Option(names = "--batch", order = 3, paramLabel = "B", description = "Rows in a step.")
  private int batch = 8_192;

  @Option(
      names = "--top-k",
      order = 4,
      paramLabel = "K",
      description = "Experts that take each row.")
  private int topK = 2;

  @Option(names = "--gate", order = 5, paramLabel = "topk|two-level", description = "The gate.")
  private String gate = "topk";

  @Option(names = "--noise", order = 6, description = "Add gate noise and both balancing losses.")
  private boolean noise;

  @Option(
      names = "--adam",
      order = 7,
      paramLabel = "dense|sparse",
      description =
          "Update every expert, or only those used. Default: sparse under two-level with experts of batch times k or more, else dense.")
  private @Nullable String adam;

  @Option(names = "--bfloat16", order = 8, description = "Multiply the experts in bfloat16.")
  private boolean bfloat16;

  @Option(names = "--repeats", order = 9, paramLabel = "N", description = "Timed rounds.")
  private int repeats = 15;

  @Mixin IdleSeed seed;

  @Override
  protected void run(Synod synod, Terminal terminal) {
    boolean twoLevel = choose(gate, new String[] {"topk", TWO_LEVEL}).equals(TWO_LEVEL);
    boolean dense =
        adam == null
            ? !twoLevel || experts < (long) batch * topK
            : choose(adam, new String[] {DENSE, "sparse"}).equals(DENSE);
    LayerShape shape =
        new LayerShape(experts, width, hidden, batch, topK, twoLevel, noise, dense, bfloat16);
    List<Measurement> found = new Bench(synod).layer(shape, repeats);
    finish(
        terminal,
        () -> JsonOutput.of(shape, found.get(1), found.get(0)),
        () -> text(found.get(1), found.get(0), dense));
  }

  private static String text(Measurement sparse, Measurement dense, boolean denseAdam) {
    Function<Measurement, String> time =
        each ->
            "%s ms, spread %s"
                .formatted(
                    TextTable.fixed(each.millis(), 2), TextTable.fixed(each.spreadMillis(), 2));
    return TextTable.facts("Step")
        .fact("step", time.apply(sparse))
        .fact("dense layer's step", time.apply(dense))
        .fact("rows/s", TextTable.grouped(sparse.rowsPerSecond()))
        .fact("Adam updates", denseAdam ? "every expert" : "the experts used")
        .fact(
            "peak memory",
            sparse.peakBytes() == null ? null : Memory.describe((double) sparse.peakBytes()))
        .toString();
  }
}
