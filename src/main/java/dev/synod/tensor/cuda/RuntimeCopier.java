package dev.synod.tensor.cuda;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.synod.tensor.cuda.Installation.FileRecord;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.OptionalLong;
import java.util.function.DoubleConsumer;
import java.util.zip.CRC32;
import org.apache.commons.compress.archivers.zip.ZipArchiveEntry;
import org.apache.commons.compress.archivers.zip.ZipFile;
import org.apache.commons.io.function.IOSupplier;
import org.apache.commons.lang3.exception.ExceptionUtils;

/** Copies the shared libraries of a libtorch archive or directory into an {@link Installation}. */
final class RuntimeCopier {
  private static final int BUFFER_BYTES = 1 << 20;

  private final Installation target;
  private final String sourceName;
  private final DoubleConsumer progress;
  private long totalBytes;
  private long copiedBytes;

  /**
   * A file to copy.
   *
   * @param path relative to the installation's directory
   */
  private record SourceFile(
      String path, long size, OptionalLong crc32, IOSupplier<InputStream> content) {}

  /** {@code sourceName} names the source in error messages. */
  RuntimeCopier(Installation target, String sourceName, DoubleConsumer progress) {
    this.target = target;
    this.sourceName = sourceName;
    this.progress = progress;
  }

  /** Throws unless the file system of {@code directory} has {@code requiredBytes} free. */
  static void requireSpace(Path directory, long requiredBytes) throws IOException {
    long freeBytes = Files.getFileStore(directory).getUsableSpace();
    if (requiredBytes > freeBytes) {
      throw new IOException(
          String.format(
              Locale.ROOT,
              "%,d MB of disk space is required and %,d MB is free",
              Math.ceilDiv(requiredBytes, 1_000_000),
              freeBytes / 1_000_000));
    }
  }

  /** Extracts a zip that is laid out as PyTorch's is, and verifies each file's size and CRC-32. */
  void extractArchive(Path archive) throws IOException {
    try (ZipFile zip = readSource(() -> ZipFile.builder().setPath(archive).get())) {
      List<SourceFile> files = new ArrayList<>();
      for (ZipArchiveEntry entry : Collections.list(zip.getEntries())) {
        String path = entry.getName();
        if (path.startsWith("/") || List.of(path.split("[/\\\\]", -1)).contains("..")) {
          throw createException("has the entry '" + path + "', which is outside its directory");
        }
        if (isRequiredEntry(path)) {
          OptionalLong crc32 = OptionalLong.of(entry.getCrc());
          files.add(new SourceFile(path, entry.getSize(), crc32, () -> zip.getInputStream(entry)));
        }
      }
      copyFiles(files);
    }
  }

  /** Preserves the relative paths of pip's packages, on which their libraries' RPATHs depend. */
  void copyDirectory(Libtorch source) throws IOException {
    List<Path> paths = new ArrayList<>(source.listSharedLibraries());
    Libtorch.VERSION_FILES.stream()
        .map(source.directory()::resolve)
        .filter(Files::isRegularFile)
        .forEach(paths::add);
    Path root = target.directory().getFileSystem().getPath(Installation.LIBTORCH);
    List<SourceFile> files = new ArrayList<>();
    for (Path file : paths) {
      String path =
          root.resolve(source.directory().relativize(file).toString()).normalize().toString();
      files.add(
          new SourceFile(
              path, Files.size(file), OptionalLong.empty(), () -> Files.newInputStream(file)));
    }
    copyFiles(files);
  }

  /** Headers and static libraries are not needed. */
  private static boolean isRequiredEntry(String path) {
    String prefix = Installation.LIBTORCH + "/";
    return (path.startsWith(prefix + "lib/") && Libtorch.isSharedLibrary(path))
        || Libtorch.VERSION_FILES.stream().anyMatch(name -> path.equals(prefix + name));
  }

  private void copyFiles(List<SourceFile> files) throws IOException {
    totalBytes = (long) files.stream().mapToDouble(SourceFile::size).sum();
    Files.createDirectories(target.directory());
    requireSpace(target.directory(), totalBytes);
    List<FileRecord> records = new ArrayList<>();
    for (SourceFile file : files) {
      records.add(copyFile(file));
    }
    target.writeManifest(records);
  }

  private FileRecord copyFile(SourceFile source) throws IOException {
    Path file = target.directory().resolve(source.path());
    Files.createDirectories(file.getParent());
    CRC32 checksum = new CRC32();
    byte[] buffer = new byte[BUFFER_BYTES];
    long size = 0;
    try (InputStream in = readSource(source.content());
        FileChannel channel = FileChannel.open(file, CREATE_NEW, WRITE)) {
      OutputStream out = Channels.newOutputStream(channel);
      int byteCount;
      while (size <= source.size() && (byteCount = readSource(() -> in.read(buffer))) >= 0) {
        out.write(buffer, 0, byteCount);
        checksum.update(buffer, 0, byteCount);
        size += byteCount;
        copiedBytes += byteCount;
        progress.accept(Math.min(1, (double) copiedBytes / totalBytes));
      }
      channel.force(true);
    }
    long crc32 = checksum.getValue();
    if (size != source.size() || crc32 != source.crc32().orElse(crc32)) {
      throw createException("is corrupt: " + source.path() + " does not match its checksum");
    }
    return new FileRecord(source.path(), size, crc32);
  }

  /** Marks a failure of {@code read} as the source's, as opposed to the target disk's. */
  private <T> T readSource(IOSupplier<T> read) {
    try {
      return read.get();
    } catch (IOException e) {
      Throwable cause = ExceptionUtils.getRootCause(e);
      throw createException("is corrupt or cannot be read: " + cause.getMessage());
    }
  }

  private CudaSetupException createException(String predicate) {
    return new CudaSetupException(sourceName + " " + predicate);
  }
}
