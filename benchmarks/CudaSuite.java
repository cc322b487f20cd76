import com.google.gson.GsonBuilder;
import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import com.google.gson.JsonPrimitive;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * Runs everything that needs a GPU, prints one JSON object, and exits 1 if a check fails. The
 * arguments are pairs of DATA and TARGET to compare on; without any, it uses generated rows.
 */
public final class CudaSuite {
  private static final double NLL_TOLERANCE = 0.05;
  private static final List<Layer> LAYERS =
      List.of(
          new Layer(8, 256, 512, 8_192, false, "loop,padded,grouped,grouped+graph,blocked+graph"),
          new Layer(64, 1_024, 2_048, 16_384, false, "loop,padded,grouped,grouped+graph"),
          new Layer(512, 32, 64, 8_192, false, "padded,blocked,grouped+graph,blocked+graph"),
          new Layer(4_096, 32, 64, 8_192, true, "padded,blocked,blocked+graph"));

  private final JsonArray failures = new JsonArray();

  /** A top-2 layer with bfloat16 experts, and the peer's strategies to time on it. */
  private record Layer(
      int experts, int width, int hidden, int batch, boolean twoLevel, String strategies) {
    String formatSynodOptions() {
      return "--experts %s --width %s --hidden %s --batch %s --gate %s"
          .formatted(experts, width, hidden, batch, twoLevel ? "two-level" : "topk");
    }

    String formatPeerCase() {
      return "%s,%s,%s,%s,2,%s:%s"
          .formatted(experts, width, hidden, batch, twoLevel ? 1 : 0, strategies);
    }
  }

  private record Output(boolean succeeded, String text) {
    /** The printed object, which is empty if the command printed nothing. */
    JsonObject parseJson() {
      return text.isBlank() ? new JsonObject() : JsonParser.parseString(text).getAsJsonObject();
    }
  }

  private CudaSuite() {}

  public static void main(String[] args) throws IOException {
    if (args.length % 2 != 0) {
      System.err.println("usage: benchmarks/run cuda [DATA TARGET]...");
      System.exit(2);
    }
    JsonObject result = new CudaSuite().runAll(args);
    System.out.println(
        new GsonBuilder().setPrettyPrinting().disableHtmlEscaping().create().toJson(result));
    System.exit(result.get("passed").getAsBoolean() ? 0 : 1);
  }

  private JsonObject runAll(String[] args) throws IOException {
    long startNanos = System.nanoTime();
    JsonObject result = new JsonObject();
    JsonObject doctor = runCommand(splitWords("./synod doctor --device cuda --json")).parseJson();
    result.add("doctor", doctor);
    Output tests =
        runCommand(
            splitWords("mvn -B -q -P!checks,!spark test -Dtest=GpuTest -Dsynod.requireGpu=true"));
    System.err.print(tests.text());
    result.addProperty("testsPassed", tests.succeeded());
    if (!doctor.isEmpty()) { // it prints nothing if there is no usable GPU
      result.add("compare", compareTables(args));
      result.add("layer", timeLayers());
    }
    result.addProperty("seconds", (System.nanoTime() - startNanos) / 1e9);
    result.add("failures", failures);
    result.addProperty("passed", failures.isEmpty());
    return result;
  }

  private JsonArray compareTables(String[] args) throws IOException {
    JsonArray tables = new JsonArray();
    if (args.length == 0) {
      tables.add(compareDevices("generated rows", List.of()));
    }
    for (int i = 0; i < args.length; i += 2) {
      String data = args[i];
      tables.add(
          compareDevices(
              data,
              List.of(data + ".train.csv", "--test", data + ".test.csv", "--target", args[i + 1])));
    }
    return tables;
  }

  /** Runs {@code compare} on each device, and checks the NLL of every mixture of experts. */
  private JsonObject compareDevices(String name, List<String> dataOptions) throws IOException {
    JsonObject table = new JsonObject();
    table.addProperty("data", name);
    for (String device : List.of("cpu", "cuda")) {
      List<String> command = splitWords("./synod compare --json --quiet --device " + device);
      command.addAll(dataOptions);
      table.add(device, summarizeComparison(runCommand(command).parseJson()));
    }
    JsonObject cudaNll = table.getAsJsonObject("cuda").getAsJsonObject("nll");
    table
        .getAsJsonObject("cpu")
        .getAsJsonObject("nll")
        .asMap()
        .forEach((model, expected) -> {
          double actual = cudaNll.has(model) ? cudaNll.get(model).getAsDouble() : Double.NaN;
          boolean isClose = Math.abs(actual - expected.getAsDouble()) <= NLL_TOLERANCE;
          if (model.startsWith("moe") && !isClose) {
            failures.add(
                "%s, %s: NLL %s on CUDA and %s on the CPU"
                    .formatted(name, model, actual, expected));
          }
        });
    return table;
  }

  private static JsonObject summarizeComparison(JsonObject comparison) {
    JsonObject nll = new JsonObject();
    JsonObject fitSeconds = new JsonObject();
    for (JsonElement element :
        comparison.has("models") ? comparison.getAsJsonArray("models") : new JsonArray()) {
      JsonObject model = element.getAsJsonObject();
      nll.add(model.get("name").getAsString(), model.get("nll"));
      fitSeconds.add(model.get("name").getAsString(), model.get("seconds"));
    }
    JsonObject summary = new JsonObject();
    summary.add("seconds", comparison.get("seconds"));
    summary.add("nll", nll);
    summary.add("fitSeconds", fitSeconds);
    return summary;
  }

  private JsonArray timeLayers() throws IOException {
    List<String> peerLines = List.of();
    String python = System.getenv().getOrDefault("PYTHON", "");
    if (!python.isEmpty()) {
      Stream<String> script = Stream.of(python, "benchmarks/moe_layer_cuda.py");
      Stream<String> cases = LAYERS.stream().map(Layer::formatPeerCase);
      peerLines = runCommand(Stream.concat(script, cases).toList()).text().lines().toList();
    }
    JsonArray layers = new JsonArray();
    for (int i = 0; i < LAYERS.size(); i++) {
      String command = "./synod bench layer --device cuda --bfloat16 --adam dense --json ";
      JsonObject layer =
          runCommand(splitWords(command + LAYERS.get(i).formatSynodOptions())).parseJson();
      if (i < peerLines.size()) {
        addPeer(layer, JsonParser.parseString(peerLines.get(i)).getAsJsonObject());
      }
      layers.add(layer);
    }
    return layers;
  }

  /** In {@code peer}, a strategy has its milliseconds, or an error message if it cannot run. */
  private static void addPeer(JsonObject layer, JsonObject peer) {
    peer.remove("shape");
    layer.add("pytorchMillis", peer);
    if (layer.has("stepMillis")) {
      peer.asMap().values().stream()
          .map(JsonElement::getAsJsonPrimitive)
          .filter(JsonPrimitive::isNumber)
          .mapToDouble(JsonPrimitive::getAsDouble)
          .min()
          .ifPresent(fastest ->
              layer.addProperty("speedup", fastest / layer.get("stepMillis").getAsDouble()));
    }
  }

  /** Runs a command, and records it as a failure unless it exits 0. */
  private Output runCommand(List<String> command) throws IOException {
    String commandLine = String.join(" ", command);
    System.err.println(commandLine);
    ProcessBuilder builder = new ProcessBuilder(command).redirectError(Redirect.INHERIT);
    builder.environment().remove("SYNOD_MAIN"); // it names this file
    Process process = builder.start();
    String text = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    int status = process.onExit().join().exitValue();
    if (status != 0) {
      failures.add(commandLine + " exited with status " + status);
    }
    return new Output(status == 0, text);
  }

  private static List<String> splitWords(String commandLine) {
    return new ArrayList<>(List.of(commandLine.split(" ")));
  }
}
