package dev.synod.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;

class DocumentedCommandsTest {
  @Test
  void theTutorialRuns(@TempDir Path folder) throws IOException {
    List<String[]> commands = commands(Path.of("docs", "tutorial.md"));
    assertThat(commands).hasSizeGreaterThan(5);
    for (String[] words : commands) {
      Arrays.setAll(
          words,
          i ->
              words[i].matches("\\w+\\.(synod|csv|html)")
                  ? folder.resolve(words[i]).toString()
                  : words[i]);
      StringWriter said = new StringWriter();
      assertThat(Main.run(new PrintWriter(said), new PrintWriter(said), words))
          .as("%s", said)
          .isZero();
    }
    assertThat(folder.toFile().list())
        .contains("predictions.csv", "explained.csv", "m.html", "compare.html");
  }

  /** The others name files that only a reader has. */
  @Test
  void everyCommandInTheManualIsWellFormed() throws IOException {
    try (Stream<Path> docs = Files.list(Path.of("docs"))) {
      for (Path page :
          Stream.concat(Stream.of(Path.of("README.md")), docs)
              .filter(file -> file.toString().endsWith(".md"))
              .toList()) {
        for (String[] words : commands(page)) {
          CommandLine.ParseResult parsed =
              new CommandLine(new Main()).parseArgs(words).subcommand();
          assertThat(parsed).as(String.join(" ", words)).isNotNull();
          if (parsed.commandSpec().findOption("--spec") != null) {
            assertThat(ModelFlags.read(parsed.commandSpec())).isNotNull();
          }
        }
      }
    }
  }

  private static List<String[]> commands(Path page) throws IOException {
    return Files.readString(page)
        .replace("\\\n", " ")
        .lines()
        .filter(line -> line.startsWith("./synod "))
        .map(line ->
            line.substring("./synod ".length()).replaceAll(" +[#>|].*|'", "").split(" +", -1))
        .toList();
  }
}
