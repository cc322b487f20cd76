package dev.synod;

import static dev.synod.Fixtures.SYNOD;
import static org.assertj.core.api.Assertions.assertThat;

import ai.djl.ndarray.types.DataType;
import dev.synod.data.Matrix;
import dev.synod.data.Table;
import dev.synod.select.Interactions;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class InteractionsTest {
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aProductIsFoundAmongIdleAndHeavyTailedFeatures(boolean classes) {
    Random random = new Random(1);
    double[] a = Fixtures.normal(random, 1_000);
    double[] b = Fixtures.normal(random, 1_000);
    Table.Builder table =
        Table.builder("t")
            .numbers("a", a)
            .numbers("b", b)
            .numbers(
                "y",
                IntStream.range(0, 1_000)
                    .mapToDouble(row -> a[row] * b[row] + random.nextGaussian())
                    .map(y -> classes ? Math.signum(y) : y)
                    .toArray());
    IntStream.range(0, 40)
        .forEach(i ->
            table.numbers(
                "idle" + i,
                Arrays.stream(Fixtures.normal(random, 1_000))
                    .map(z -> i % 2 == 0 ? z : Math.exp(2 * z))
                    .toArray()));

    try (FittedModel linear =
        SYNOD.fit(
            table.build(),
            "y",
            Fixtures.spec(classes ? "method=em experts=1 outliers=keep" : "method=exact"))) {
      Matrix rows = linear.encoding().encode(table.build(), notice -> {});
      List<String> found =
          linear.compute((model, manager) ->
              Interactions.of(model, linear.encoding(), rows.upload(manager, DataType.FLOAT64)));

      assertThat(found).containsExactly("a", "b");
    }
  }
}
