package dev.synod;

import ai.djl.Device;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.Shape;
import dev.synod.cli.Main;
import dev.synod.data.Table;
import dev.synod.select.HeldOut;
import dev.synod.tensor.Host;
import dev.synod.tensor.Torch;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

/** Data and helpers that tests share. */
public final class Fixtures {
  /** On the CPU, with notices discarded. */
  public static final Synod SYNOD = new Synod().withDevice("cpu").withListener(message -> {});

  private Fixtures() {}

  /** How a process ended. */
  public record Exit(int status, String out, String err) {}

  public static NDManager manager() {
    return Torch.newManager(Device.cpu());
  }

  /** Standard normal float64 values. */
  public static NDArray normal(NDManager manager, Random random, long... shape) {
    int size = Math.toIntExact(new Shape(shape).size());
    return Host.upload(manager, normal(random, size), shape);
  }

  public static double[] normal(Random random, int size) {
    return IntStream.range(0, size).mapToDouble(i -> random.nextGaussian()).toArray();
  }

  /**
   * Inputs {@code a}, {@code b} and the label {@code group}, and three targets: {@code y}, which is
   * |a| scaled plus noise of sd 0.2; {@code side}, two classes that no line separates; and {@code
   * zone}, three classes.
   */
  public static Table mixed(int rows, long seed) {
    Random random = new Random(seed);
    double[] a = normal(random, rows);
    double[] b = normal(random, rows);
    double[] y = new double[rows];
    String[] group = new String[rows];
    String[] side = new String[rows];
    String[] zone = new String[rows];
    for (int i = 0; i < rows; i++) {
      group[i] = List.of("red", "green", "blue").get(random.nextInt(3));
      y[i] =
          10 + 3 * Math.abs(a[i]) + (group[i].equals("red") ? 1 : 0) + 0.2 * random.nextGaussian();
      side[i] = a[i] * b[i] > 0 ? "same" : "other";
      zone[i] = Math.abs(a[i]) < 0.5 ? "middle" : b[i] > 0 ? "upper" : "lower";
      b[i] = random.nextInt(20) == 0 ? Double.NaN : b[i];
    }
    return Table.builder("mixed")
        .numbers("a", a)
        .numbers("b", b)
        .text("group", group)
        .numbers("y", y)
        .text("side", side)
        .text("zone", zone)
        .build();
  }

  /** With each missing cell at its median, as in training, where {@code evaluate} marginalizes. */
  public static double computeImputedLogLikelihood(FittedModel model, Table table) {
    Query query = Query.toScore(model.spec(), model.encoding(), table, _ -> {});
    return table.rows()
        * (model.encoding().logJacobian()
            + model.compute((predictor, manager) ->
                HeldOut.of(predictor, query.upload(predictor, manager)).mean()));
  }

  /** The rows in which {@code column} is not missing. */
  public static Table selectComplete(Table table, String column) {
    return table.select(
        IntStream.range(0, table.rows()).filter(row -> !table.isMissing(column, row)).toArray());
  }

  /** A spec from {@code "option=value option=value"}. */
  public static Spec spec(String options) {
    Spec spec = Spec.defaults();
    for (String pair : options.split(" ", -1)) {
      if (!pair.isEmpty()) {
        spec =
            spec.with(pair.substring(0, pair.indexOf('=')), pair.substring(pair.indexOf('=') + 1));
      }
    }
    return spec;
  }

  public static Path write(Path file, String text) {
    try {
      return Files.writeString(file, text);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Writes a table whose cells need no quotes. */
  public static Path write(Path file, Table table) {
    List<List<String>> columns = table.columns().stream().map(table::text).toList();
    StringBuilder text = new StringBuilder(String.join(",", table.columns())).append('\n');
    for (int row = 0; row < table.rows(); row++) {
      int index = row;
      text.append(String.join(",", columns.stream().map(c -> c.get(index)).toList())).append('\n');
    }
    return write(file, text.toString());
  }

  /** A JVM on the tests' class path, in {@code folder}. */
  public static ProcessBuilder java(Path folder, String... arguments) {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.add("--enable-native-access=ALL-UNNAMED");
    command.addAll(List.of("-cp", System.getProperty("java.class.path")));
    command.addAll(List.of(arguments));
    return new ProcessBuilder(command).directory(folder.toFile());
  }

  /** Runs a process, whose output goes to files in its folder. */
  public static Exit run(ProcessBuilder builder) throws IOException, InterruptedException {
    Path out = builder.directory().toPath().resolve("process.out");
    Path err = builder.directory().toPath().resolve("process.err");
    Process process = builder.redirectOutput(out.toFile()).redirectError(err.toFile()).start();
    if (!process.waitFor(5, TimeUnit.MINUTES)) {
      process.destroyForcibly();
      throw new AssertionError("timed out: " + builder.command());
    }
    return new Exit(process.exitValue(), Files.readString(out), Files.readString(err));
  }

  /**
   * Runs a command line in this JVM. A word that starts with {@code @} is a file in {@code folder}.
   */
  public static Exit command(Object commands, Path folder, String line) {
    String[] words =
        Arrays.stream(line.split(" ", -1))
            .map(word -> word.startsWith("@") ? folder.resolve(word.substring(1)).toString() : word)
            .toArray(String[]::new);
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    int status = Main.run(commands, new PrintWriter(out), new PrintWriter(err), words);
    return new Exit(status, out.toString(), err.toString());
  }
}
