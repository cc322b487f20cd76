package dev.synod;

import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.data.Generated;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The manual's Java examples. */
public final class Examples {
  private static final Pattern JAVA = Pattern.compile("```java\n(.*?)```", Pattern.DOTALL);

  private Examples() {}

  public static List<String> of(String page) throws IOException {
    return JAVA.matcher(Files.readString(Path.of(page)))
        .results()
        .map(match -> match.group(1))
        .toList();
  }

  /** Compiles and runs an example, whose statements follow its imports, beside two tables. */
  public static String run(String example, Path folder, String... options) throws Exception {
    Map<Boolean, String> parts =
        example
            .lines()
            .collect(
                Collectors.partitioningBy(
                    line -> line.startsWith("import "), Collectors.joining("\n")));
    Fixtures.write(
        folder.resolve("Example.java"),
        "%s\nclass Example { public static void main(String[] args) throws Exception {\n%s\n} }"
            .formatted(parts.get(true), parts.get(false)));
    Fixtures.write(folder.resolve("train.csv"), Generated.regimes(300, 1));
    Fixtures.write(folder.resolve("test.csv"), Generated.regimes(20, 2));

    Fixtures.Exit exit =
        Fixtures.run(
            Fixtures.java(
                folder,
                Stream.concat(Arrays.stream(options), Stream.of("Example.java"))
                    .toArray(String[]::new)));

    assertThat(exit.status()).as(exit.err()).isZero();
    return exit.out();
  }
}
