package dev.synod.spark;

import static dev.synod.Fixtures.SYNOD;
import static org.assertj.core.api.Assertions.assertThat;

import dev.synod.Examples;
import dev.synod.FittedModel;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SparkPageTest {
  @Test
  void theExampleRuns(@TempDir Path folder) throws Exception {
    Stream<String> opened =
        ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
            .filter(option -> option.startsWith("--add-opens"));
    String[] options =
        Stream.concat(
                opened,
                Stream.of(
                    "-Dspark.master=local[1]",
                    "-Dspark.ui.enabled=false",
                    "-XX:TieredStopAtLevel=1"))
            .toArray(String[]::new);

    String printed = Examples.run(Examples.of("docs/spark.md").get(0), folder, options);

    assertThat(printed).contains("prediction", "only showing top 3 rows");
    try (FittedModel model = SYNOD.load(folder.resolve("m.synod"))) {
      assertThat(model.summary().experts()).isEqualTo(2);
    }
  }
}
