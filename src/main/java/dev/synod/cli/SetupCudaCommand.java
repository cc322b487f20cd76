package dev.synod.cli;

import com.google.gson.JsonObject;
import dev.synod.data.InputException;
import dev.synod.report.TextTable;
import dev.synod.tensor.cuda.CudaDriver;
import dev.synod.tensor.cuda.CudaSetup;
import dev.synod.tensor.cuda.Gpu;
import java.net.URI;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "cuda",
    description =
        "Download PyTorch's libtorch for CUDA 12.8 into the user's cache, where every later command finds it. It needs only an NVIDIA driver.",
    footer = {
      "%nExample:",
      "  synod setup cuda && synod doctor",
      "  synod setup cuda --from libtorch.zip"
    })
final class SetupCudaCommand extends OutputCommand {
  @Option(
      names = "--from",
      order = 0,
      paramLabel = "ZIP_OR_DIRECTORY",
      description =
          "Copy PyTorch's zip, an unpacked libtorch or site-packages/torch, and download nothing.")
  private @Nullable Path source;

  @Option(
      names = "--url",
      order = 1,
      paramLabel = "URL",
      description = "Download the zip from this mirror.")
  private @Nullable URI mirrorUrl;

  @Option(
      names = "--skip-driver-check",
      order = 2,
      description = "Download even without a suitable driver and GPU, as when building an image.")
  private boolean skipDriverCheck;

  @Mixin IdleSeed seed;

  @Override
  void run(Terminal terminal) {
    if (source != null && mirrorUrl != null) {
      throw new InputException("--from and --url cannot be combined");
    }
    CudaSetup setup = new CudaSetup(terminal::notice, terminal::progress);
    Path directory =
        source == null
            ? setup.download(
                mirrorUrl == null ? CudaSetup.OFFICIAL_URL : mirrorUrl, !skipDriverCheck)
            : setup.installFrom(source);
    CudaDriver driver = CudaDriver.getInstance();
    terminal.notice(
        driver
            .findProblem()
            .map(problem -> "no GPU can be used yet: " + problem.message())
            .orElse("run 'synod doctor' to check the GPU's results"));
    finish(terminal, () -> formatJson(directory, driver), () -> formatText(directory, driver));
  }

  private static JsonObject formatJson(Path directory, CudaDriver driver) {
    JsonObject json = new JsonObject();
    json.addProperty("directory", directory.toString());
    json.add("gpus", JsonOutput.fields(driver).get("gpus"));
    return json;
  }

  private static String formatText(Path directory, CudaDriver driver) {
    TextTable facts = TextTable.facts("Setup").fact("CUDA runtime", directory.toString());
    for (Gpu gpu : driver.gpus()) {
      facts.fact("cuda:" + gpu.index(), gpu.describeModel());
    }
    return facts.toString();
  }
}
