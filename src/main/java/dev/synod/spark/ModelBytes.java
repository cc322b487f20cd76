package dev.synod.spark;

import dev.synod.FittedModel;
import dev.synod.Synod;
import dev.synod.data.InputException;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.lang.ref.Cleaner;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A saved model's file, in memory. Each copy opens it once for each device, and closes it when the
 * copy is collected.
 */
final class ModelBytes implements Serializable {
  private static final long serialVersionUID = 1L;
  private static final Cleaner CLEANER = Cleaner.create();

  private final String name;
  private final byte[] file;
  private transient @Nullable Map<String, FittedModel> opened;

  private interface OnFile<T> {
    T apply(Path file) throws IOException;
  }

  ModelBytes(String name, byte[] file) {
    this.name = name;
    this.file = file;
  }

  static ModelBytes of(FittedModel model) {
    return new ModelBytes(
        "the model",
        withFile(path -> {
          model.save(path);
          return Files.readAllBytes(path);
        }));
  }

  byte[] file() {
    return file;
  }

  /** A model that the caller is to close. */
  FittedModel open(Synod synod) {
    return withFile(path -> {
      try {
        return synod.load(Files.write(path, file));
      } catch (InputException e) {
        throw new InputException(String.valueOf(e.getMessage()).replace(path.toString(), name), e);
      }
    });
  }

  /** A model that lasts as long as this is reachable. */
  synchronized FittedModel shared(Synod synod) {
    if (opened == null) {
      Map<String, FittedModel> models = new HashMap<>();
      CLEANER.register(this, () -> models.values().forEach(FittedModel::close));
      opened = models;
    }
    return opened.computeIfAbsent(synod.device(), device -> open(synod));
  }

  private static <T> T withFile(OnFile<T> work) {
    try {
      Path path = Files.createTempDirectory("synod").resolve("model.synod");
      try {
        return work.apply(path);
      } finally {
        Files.deleteIfExists(path);
        Files.delete(path.getParent());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
