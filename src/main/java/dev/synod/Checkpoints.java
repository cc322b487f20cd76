package dev.synod;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonObject;
import com.google.gson.JsonParseException;
import com.google.gson.JsonParser;
import dev.synod.data.InputException;
import dev.synod.data.SafeFile;
import dev.synod.infer.Checkpoint;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.Stream;

/**
 * Where a long fit saves its state, so that it can be resumed if it is killed.
 *
 * @param folder is made if need be
 * @param interval the least time between two saves
 * @param resume whether to go on from what the folder holds, if anything. Without it, a folder that
 *     holds a checkpoint is refused.
 */
public record Checkpoints(Path folder, Duration interval, boolean resume) {
  private static final String RUN = "run.json";
  private static final String STEM = "fit";

  /** Saves at most once a minute. */
  public Checkpoints(Path folder, boolean resume) {
    this(folder, Duration.ofMinutes(1), resume);
  }

  /** Claims the folder for this fit, or fails if it is another's. */
  Checkpoint open(Synod synod, TrainingSet data, Spec spec) {
    if (spec.is(Option.METHOD, Method.EXACT)) {
      throw new InputException(
          "--checkpoint does not apply to --method exact, which takes no steps");
    }
    if (spec.is(Option.METHOD, Method.GIBBS)) {
      throw new InputException("--checkpoint does not apply to --method gibbs");
    }
    JsonObject run = new JsonObject();
    run.addProperty("version of Synod", Synod.version());
    run.addProperty("training rows' SHA-256", data.matrix().hash());
    for (Option<String> role : Option.ROLES) {
      if (spec.has(role)) {
        run.addProperty("checksum of " + role, data.table().text(spec.get(role)).hashCode());
      }
    }
    run.addProperty("--device", synod.device().replaceFirst(":.*", ""));
    run.addProperty("--threads", synod.threads());
    spec.json().asMap().forEach((name, value) -> run.add("--" + name, value));
    SafeFile.makeFolder(folder);
    if (hasStates()) {
      requireSame(run);
      SafeFile.removeLeftovers(folder);
      synod.listener().notice("resuming from " + folder);
    } else {
      SafeFile.write(folder.resolve(RUN), out -> out.write(Json.GSON.toJson(run).getBytes(UTF_8)));
    }
    return new Checkpoint(folder.resolve(STEM), interval);
  }

  private boolean hasStates() {
    try (Stream<Path> files = Files.list(folder)) {
      return files.anyMatch(file -> file.toString().endsWith(Checkpoint.EXTENSION));
    } catch (IOException e) {
      throw InputException.of(folder, e);
    }
  }

  private void requireSame(JsonObject run) {
    if (!resume) {
      throw new InputException(
          folder + " already holds a checkpoint; pass --resume, or name another folder");
    }
    Path file = folder.resolve(RUN);
    JsonObject saved;
    try {
      saved = JsonParser.parseString(Files.readString(file)).getAsJsonObject();
    } catch (IOException e) {
      throw InputException.of(file, e);
    } catch (JsonParseException | IllegalStateException e) {
      throw new InputException(file + " is damaged", e);
    }
    Stream.concat(run.keySet().stream(), saved.keySet().stream())
        .filter(key -> !String.valueOf(saved.get(key)).equals(String.valueOf(run.get(key))))
        .findFirst()
        .ifPresent(key -> {
          throw new InputException(
              "%s is the checkpoint of another fit: its %s is %s, and this one's is %s"
                  .formatted(folder, key, saved.get(key), run.get(key)));
        });
  }
}
