package dev.synod.spark;

import dev.synod.Synod;
import dev.synod.data.InputException;
import dev.synod.data.SafeFile;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;
import org.apache.hadoop.fs.FileContext;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Options;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/** Model files wherever Spark can reach: a local path, {@code hdfs://}, {@code s3a://}. */
final class Storage {
  private final String name;
  private final org.apache.hadoop.fs.Path path;
  private final FileSystem system;

  Storage(SparkSession spark, String name) {
    this.name = name;
    try {
      org.apache.hadoop.fs.Path given = new org.apache.hadoop.fs.Path(name);
      system = given.getFileSystem(spark.sparkContext().hadoopConfiguration());
      path = system.makeQualified(given);
    } catch (IOException e) {
      throw new InputException(name + ": " + e.getMessage(), e);
    }
  }

  /** Null unless it is on this machine. */
  @Nullable Path local() {
    return "file".equals(path.toUri().getScheme()) ? Path.of(path.toUri()) : null;
  }

  /** Fails if this, as {@code --out}, is the {@code input} or inside it. */
  void requireApartFrom(Storage input) {
    if ((path + "/").startsWith(input.path + "/")) {
      throw new InputException("--out " + name + " would overwrite the input, or go inside it");
    }
  }

  ModelBytes read() {
    Path local = local();
    try (InputStream in = local == null ? system.open(path) : Files.newInputStream(local)) {
      ModelBytes bytes = new ModelBytes(name, in.readAllBytes());
      bytes.shared(new Synod().withDevice("cpu")); // so that a damaged file is refused here
      return bytes;
    } catch (IOException e) {
      throw local == null
          ? new InputException(name + ": " + e.getMessage(), e)
          : InputException.of(local, e);
    }
  }

  /** Whole or not at all. */
  void write(ModelBytes model) {
    Path local = local();
    if (local != null) {
      SafeFile.write(local, out -> out.write(model.file()));
      return;
    }
    org.apache.hadoop.fs.Path draft = path.suffix("." + UUID.randomUUID() + ".tmp");
    try {
      try (OutputStream out = system.create(draft, false)) {
        out.write(model.file());
      }
      FileContext.getFileContext(path.toUri(), system.getConf())
          .rename(draft, path, Options.Rename.OVERWRITE);
    } catch (IOException e) {
      throw new UncheckedIOException(name + " could not be written: " + e.getMessage(), e);
    }
  }
}
