package dev.synod.data;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFileAttributeView;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;

/** Writes a file whole or not at all: a failure leaves what was there before. */
public final class SafeFile {
  // Unlike File.deleteOnExit, this keeps no record of a finished file.
  private static final Set<Path> PARTIAL_FILES = ConcurrentHashMap.newKeySet();

  static {
    try {
      Runtime.getRuntime()
          .addShutdownHook(new Thread(() -> PARTIAL_FILES.forEach(file -> file.toFile().delete())));
    } catch (IllegalStateException _) {
      // The first write is in a shutdown hook, and the JVM waits for it.
    }
  }

  private SafeFile() {}

  /** Produces a file's bytes. It must flush what it wraps around the stream, and not close it. */
  @FunctionalInterface
  public interface Content {
    void writeTo(OutputStream out) throws IOException;
  }

  /** Fails if {@link #write} plainly would, so that a long fit is not wasted. */
  public static void check(Path file) {
    Path folder = file.toAbsolutePath().getParent();
    if (folder == null || Files.isDirectory(file)) {
      throw new InputException(file + " is a folder; name a file to write");
    }
    if (!Files.isDirectory(folder)) {
      throw new InputException(file + " cannot be written: its folder does not exist");
    }
    if (!Files.isWritable(Files.exists(file) ? file : folder)) {
      throw new InputException(file + " cannot be written: permission denied");
    }
  }

  /** Makes a folder and those above it, unless they exist. */
  public static void makeFolder(Path folder) {
    try {
      Files.createDirectories(folder);
    } catch (FileAlreadyExistsException e) {
      throw new InputException(e.getFile() + " is a file; name a folder to write in", e);
    } catch (IOException e) {
      throw InputException.of(folder, e);
    }
  }

  /** Deletes what killed writes left in a folder that nothing else is writing to. */
  public static void removeLeftovers(Path folder) {
    try (DirectoryStream<Path> partial = Files.newDirectoryStream(folder, ".synod-*.tmp")) {
      for (Path file : partial) {
        Files.delete(file);
      }
    } catch (IOException e) {
      throw InputException.of(folder, e);
    }
  }

  /** Writes beside {@code file}, then renames. A device or a pipe is written directly. */
  public static void write(Path file, Content content) {
    check(file);
    try {
      if (!Files.exists(file)) {
        replace(file, content);
      } else if (Files.isRegularFile(file)) {
        replace(file.toRealPath(), content);
      } else {
        try (OutputStream out = Files.newOutputStream(file)) {
          content.writeTo(out);
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(file + " could not be written: " + e.getMessage(), e);
    }
  }

  private static void replace(Path file, Content content) throws IOException {
    Path partial = file.resolveSibling(".synod-" + UUID.randomUUID() + ".tmp");
    PARTIAL_FILES.add(partial);
    try {
      try (FileChannel channel =
          FileChannel.open(partial, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
        if (Files.exists(file)
            && Files.getFileAttributeView(file, PosixFileAttributeView.class) != null) {
          Files.setPosixFilePermissions(partial, Files.getPosixFilePermissions(file));
        }
        OutputStream out = new BufferedOutputStream(Channels.newOutputStream(channel), 1 << 16);
        content.writeTo(out);
        out.flush();
        channel.force(true);
      }
      Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      PARTIAL_FILES.remove(partial);
      Files.deleteIfExists(partial);
    }
  }
}
