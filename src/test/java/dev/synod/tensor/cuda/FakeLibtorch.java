package dev.synod.tensor.cuda;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Random;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/** Files laid out as in PyTorch's archive, whose libraries hold random bytes. */
final class FakeLibtorch {
  static final String CUDA_LIBRARY = "libtorch/lib/libtorch_cuda.so";
  static final int CUDA_LIBRARY_BYTES = 300_000;

  private FakeLibtorch() {}

  /** Contents by path. Each {@code seed} gives other libraries. */
  static Map<String, byte[]> createFiles(long seed) {
    Random random = new Random(seed);
    Map<String, byte[]> files = new LinkedHashMap<>();
    files.put("libtorch/build-version", "2.7.1+cu128\n".getBytes(UTF_8));
    files.put("libtorch/lib/libtorch.so", createBytes(random, 1_000));
    files.put(CUDA_LIBRARY, createBytes(random, CUDA_LIBRARY_BYTES));
    files.put("libtorch/lib/libcudart-218eec4c.so.12", createBytes(random, 1_000));
    files.put("libtorch/lib/libasmjit.a", createBytes(random, 1_000));
    files.put("libtorch/include/torch.h", createBytes(random, 1_000));
    return files;
  }

  static byte[] createArchive(Map<String, byte[]> files) throws IOException {
    ByteArrayOutputStream archive = new ByteArrayOutputStream();
    try (ZipOutputStream zip = new ZipOutputStream(archive)) {
      for (Map.Entry<String, byte[]> file : files.entrySet()) {
        zip.putNextEntry(new ZipEntry(file.getKey()));
        zip.write(file.getValue());
      }
    }
    return archive.toByteArray();
  }

  static void writeFiles(Path directory, Map<String, byte[]> files) throws IOException {
    for (Map.Entry<String, byte[]> file : files.entrySet()) {
      Path path = directory.resolve(file.getKey());
      Files.createDirectories(path.getParent());
      Files.write(path, file.getValue());
    }
  }

  private static byte[] createBytes(Random random, int size) {
    byte[] bytes = new byte[size];
    random.nextBytes(bytes);
    return bytes;
  }
}
