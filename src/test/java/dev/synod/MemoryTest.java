package dev.synod;

import static dev.synod.Fixtures.SYNOD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ai.djl.ndarray.NDManager;
import dev.synod.data.Table;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MemoryTest {
  private static final Table TABLE = Fixtures.mixed(300, 1);

  @ParameterizedTest
  @ValueSource(
      strings = {
        "top-k=2 experts=4 load-loss=0.1 patience=1000",
        "method=vi hidden=4",
        "method=sghmc"
      })
  void liveArraysDoNotGrowWithStepsAndAreFreedAtTheEnd(String options) {
    Spec spec = Fixtures.spec(options).features("a", "b").batch(32);
    peakLiveArrays(spec.epochs(130)); // also makes the constants, which are never freed
    int before = liveArrays();

    int few = peakLiveArrays(spec.epochs(130));
    int many = peakLiveArrays(spec.epochs(400));

    assertThat(many).isLessThanOrEqualTo(few + 5);
    assertThat(liveArrays()).isEqualTo(before);
  }

  @Test
  void fiveHundredModelsLeaveNothingBehind() {
    List<Spec> kinds =
        Stream.of(
                "method=exact",
                "experts=2 epochs=1 restarts=1",
                "method=em experts=1",
                "method=adam folds=2 ranks=2 epochs=1",
                "gate=markov experts=2 restarts=1 epochs=2")
            .map(options -> Fixtures.spec(options).features("a"))
            .toList();
    Table few = TABLE.select(IntStream.range(0, 40).toArray());
    kinds.forEach(spec -> SYNOD.fit(few, "y", spec).close());
    int before = liveArrays();
    IntStream.range(0, 500).forEach(i -> SYNOD.fit(few, "y", kinds.get(i % kinds.size())).close());
    SYNOD.fit(few, "y", Spec.defaults().features("a")).close();
    assertThat(liveArrays()).isEqualTo(before);
  }

  @Test
  void predictingLeavesNothingBehind() {
    try (FittedModel model = SYNOD.fit(TABLE, "y", Fixtures.spec("experts=2 epochs=2"))) {
      int before = liveArrays();

      assertThat(model.predict(TABLE).quantile(0.9)).hasSize(300);
      assertThat(model.evaluate(TABLE).rows()).isEqualTo(300);

      assertThat(liveArrays()).isEqualTo(before);
    }
  }

  @Test
  void anInterruptedComparisonStopsAndFreesItsArrays() {
    SYNOD.compare(TABLE, "y", Spec.defaults().epochs(8));
    int before = liveArrays();
    Thread caller = Thread.currentThread();

    assertThatThrownBy(() ->
            SYNOD
                .withListener(onProgress(caller::interrupt))
                .compare(TABLE, "y", Spec.defaults().epochs(100_000)))
        .isInstanceOf(CancellationException.class);

    assertThat(Thread.interrupted()).isTrue();
    assertThat(liveArrays()).isEqualTo(before);
  }

  private static int peakLiveArrays(Spec spec) {
    int[] peak = {0};
    Listener watcher = onProgress(() -> peak[0] = Math.max(peak[0], liveArrays()));
    SYNOD.withThreads(1).withListener(watcher).fit(TABLE, "y", spec).close();
    return peak[0];
  }

  private static Listener onProgress(Runnable action) {
    return new Listener() {
      @Override
      public void notice(String message) {}

      @Override
      public void progress(String task, double done) {
        action.run();
      }
    };
  }

  private static int liveArrays() {
    try (NDManager manager = Fixtures.manager()) {
      return manager.getParentManager().getManagedArrays().size();
    }
  }
}
