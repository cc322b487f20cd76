package dev.synod.data;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.synod.Fixtures;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

class SafeFileTest {
  @TempDir Path folder;

  @Test
  void aFailedWriteLeavesTheOldFileAndNoOther() {
    Path file = Fixtures.write(folder.resolve("out"), "old");

    assertThatThrownBy(() ->
            SafeFile.write(
                file,
                out -> {
                  out.write(new byte[100_000]);
                  throw new IOException("disk full");
                }))
        .hasMessageContaining("disk full");

    assertThat(file).hasContent("old");
    assertThat(folder.toFile().list()).containsExactly("out");
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void aLinkAndAPrivateFileStayWhatTheyAre() throws IOException {
    Path file = Fixtures.write(folder.resolve("out"), "old");
    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-------"));
    Path link = Files.createSymbolicLink(folder.resolve("link"), file);

    SafeFile.write(link, out -> out.write('n'));

    assertThat(link).isSymbolicLink();
    assertThat(file).hasContent("n");
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
        .isEqualTo("rw-------");
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void terminatedProcessRemovesItsPartialFile() throws Exception {
    Path file = Fixtures.write(folder.resolve("out"), "old");
    Process child = Fixtures.java(folder, BlockedWriter.class.getName()).start();
    assertThat(child.inputReader(UTF_8).readLine()).isEqualTo("writing");
    assertThat(folder.toFile().list()).hasSize(2);

    child.toHandle().destroy(); // SIGTERM
    child.waitFor();

    assertThat(folder.toFile().list()).containsExactly("out");
    assertThat(file).hasContent("old");
  }

  /** Blocks on standard input in the middle of a write. */
  static final class BlockedWriter {
    private BlockedWriter() {}

    public static void main(String[] arguments) {
      SafeFile.write(
          Path.of("out"),
          out -> {
            System.out.println("writing");
            System.in.transferTo(out);
          });
    }
  }
}
