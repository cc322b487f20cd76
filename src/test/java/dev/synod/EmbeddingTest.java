package dev.synod;

import static dev.synod.Fixtures.SYNOD;
import static dev.synod.Fixtures.spec;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.synod.data.Format;
import dev.synod.data.Source;
import dev.synod.data.Table;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EmbeddingTest {
  private static final Table TABLE = Fixtures.mixed(200, 1);

  @Test
  void manyThreadsPredictAsOneDoes() {
    try (FittedModel model = SYNOD.fit(TABLE, "y", spec("features=a,b,group experts=3 epochs=5"))) {
      double[] expected = model.predict(TABLE).quantile(0.9);
      List<Supplier<Double>> tasks =
          IntStream.range(0, 200)
              .<Supplier<Double>>mapToObj(
                  row -> () -> model.predict(TABLE.select(row)).quantile(0.9)[0])
              .toList();
      assertThat(together(tasks).stream().mapToDouble(value -> value).toArray())
          .containsExactly(expected, within(1e-4));
    }
  }

  @Test
  void fitsAtOnceGiveWhatTheyDoAlone() {
    List<Supplier<Double>> fits =
        Stream.of(
                "top-k=2 experts=4 epochs=30",
                "method=sghmc epochs=60",
                "method=em experts=2",
                "method=vi epochs=60")
            .<Supplier<Double>>map(options ->
                () -> {
                  try (FittedModel model =
                      SYNOD.withThreads(1).fit(TABLE, "y", spec("features=a,b " + options))) {
                    return model.summary().logLikelihood();
                  }
                })
            .toList();
    assertThat(together(fits)).isEqualTo(fits.stream().map(Supplier::get).toList());
  }

  @Test
  void aStreamedFileGivesTheWholeTablesAnswersAndNotices(@TempDir Path folder) {
    Path file = Fixtures.write(folder.resolve("t.csv"), Fixtures.mixed(40_000, 2));
    List<String> notices = new ArrayList<>();
    try (FittedModel model =
            SYNOD
                .withListener(notices::add)
                .fit(TABLE, "y", spec("features=a,b,group experts=2 method=em"));
        Source scored = Source.open(file, Format.AUTO, notices::add);
        Source predicted = Source.open(file, Format.AUTO, notices::add)) {
      notices.clear();
      Evaluation whole = model.evaluate(Table.read(file));
      Evaluation streamed = model.evaluate(scored);
      assertThat(notices).containsExactly(notices.get(0), notices.get(0));
      assertThat(streamed)
          .usingRecursiveComparison()
          .withEqualsForType((a, b) -> Math.abs(a - b) < 1e-9, Double.class)
          .isEqualTo(whole);
      List<double[]> parts = new ArrayList<>();
      model.forEachBatch(predicted, (view, batch) -> view.predict(batch).mean(), parts::add);
      assertThat(parts).hasSize(3);
      assertThat(parts.stream().flatMapToDouble(Arrays::stream).toArray())
          .containsExactly(model.predict(Table.read(file)).mean(), within(1e-9));
    }
  }

  private static <T> List<T> together(List<Supplier<T>> tasks) {
    ExecutorService pool = Executors.newFixedThreadPool(8);
    try {
      return tasks.stream().map(task -> CompletableFuture.supplyAsync(task, pool)).toList().stream()
          .map(CompletableFuture::join)
          .toList();
    } finally {
      pool.shutdown();
    }
  }
}
