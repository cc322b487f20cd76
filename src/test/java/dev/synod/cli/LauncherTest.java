package dev.synod.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.Fixtures;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Runs the launcher against a stand-in for Maven and for Java, which record their calls. */
@DisabledOnOs(OS.WINDOWS)
class LauncherTest {
  @TempDir Path folder;

  @Test
  void buildsOnFirstUseAndAfterAChangeFromAnyFolder() throws Exception {
    Path checkout =
        Files.createDirectories(folder.resolve("my checkout/src/main")).getParent().getParent();
    Path source = Fixtures.write(checkout.resolve("src/main/A.java"), "one");
    Fixtures.write(checkout.resolve("pom.xml"), "");
    Files.copy(Path.of("settings.sh"), checkout.resolve("settings.sh"));
    Path launcher = script(checkout.resolve("synod"), Files.readString(Path.of("synod")));
    Files.createSymbolicLink(folder.resolve("link"), folder.relativize(launcher));
    Path tools = Files.createDirectories(folder.resolve("jdk/bin"));
    script(
        tools.resolve("mvn"),
        "#!/bin/sh\nmkdir -p target/launcher; echo x >target/launcher/classpath\n");
    writeJavaStub(tools, "21.0.8");
    assertThat(launch(tools).err()).contains("Java 25 or later is required", "is Java 21;");
    writeJavaStub(tools, "25");

    assertThat(launch(tools))
        .isEqualTo(new Fixtures.Exit(2, "true|a b.csv\n", "synod: building\n"));
    assertThat(launch(tools).err()).isEmpty();
    Fixtures.write(source, "two");
    assertThat(launch(tools).err()).isEqualTo("synod: building\n");

    Files.delete(source);
    script(tools.resolve("mvn"), "#!/bin/sh\necho broken; exit 1\n");
    assertThat(launch(tools))
        .isEqualTo(new Fixtures.Exit(1, "", "synod: building\nbroken\nsynod: the build failed\n"));
  }

  private Fixtures.Exit launch(Path tools) throws Exception {
    ProcessBuilder builder =
        new ProcessBuilder("./link", "fit", "a b.csv").directory(folder.toFile());
    builder.environment().put("JAVA_HOME", tools.getParent().toString());
    builder.environment().put("OPT_OUT_TRACKING", "unset by the test");
    builder.environment().merge("PATH", tools.toString(), (old, first) -> first + ":" + old);
    return Fixtures.run(builder);
  }

  private static void writeJavaStub(Path tools, String version) {
    script(
        tools.resolve("java"),
        """
        #!/bin/sh
        for last; do :; done
        [ "$last" != -version ] || { echo 'openjdk version "VERSION" 2025-09-16' >&2; exit; }
        echo "$OPT_OUT_TRACKING|$last"
        exit 2
        """
            .replace("VERSION", version));
  }

  private static Path script(Path file, String text) {
    assertThat(Fixtures.write(file, text).toFile().setExecutable(true)).isTrue();
    return file;
  }
}
