package dev.synod;

import static dev.synod.Fixtures.SYNOD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.synod.data.Table;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CheckpointTest {
  private static final Table ROWS = Fixtures.mixed(300, 1);

  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(
      strings = {
        "experts=1,2,4 epochs=120 patience=12",
        "experts=4 top-k=2 restarts=100 epochs=50",
        "experts=64 gate=two-level hidden=24 epochs=25 validation=0",
        "method=vi epochs=100 batch=64",
        "method=vb experts=2,3 restarts=3",
        "expert=gp experts=2 restarts=2",
        "method=sghmc epochs=100 batch=32",
        "method=sghmc hidden=3 epochs=200"
      })
  void aFitThatIsStoppedAgainAndAgainEndsWithTheSameModel(String options) {
    Spec spec = Fixtures.spec("features=a,b " + options);
    Checkpoints checkpoints = new Checkpoints(folder, Duration.ZERO, true);
    for (double share : new double[] {0.05, 0.15, 0.4, 0.6, 0.9}) {
      try {
        stoppingAt(share).fit(ROWS, "y", spec, checkpoints).close();
      } catch (Stop expected) {
        // as if it were killed
      }
    }

    try (FittedModel whole = SYNOD.fit(ROWS, "y", spec);
        FittedModel resumed = SYNOD.fit(ROWS, "y", spec, checkpoints)) {
      assertThat(resumed.predict(ROWS).mean()).containsExactly(whole.predict(ROWS).mean());
      assertThat(resumed.inspect().history()).isEqualTo(whole.inspect().history());
      assertThat(resumed.summary().modelSteps()).isLessThan(whole.summary().modelSteps() / 2);
    }
  }

  @Test
  void aProcessThatIsKilledResumes() throws Exception {
    Fixtures.write(folder.resolve("t.csv"), ROWS);
    String command =
        "dev.synod.cli.Main fit t.csv --target y --features a,b --experts 3 --top-k 2 --epochs 1000 --patience 1000"
            + " --device cpu --out m.synod --checkpoint run --checkpoint-every 0 --resume";
    Process process = Fixtures.java(folder, command.split(" ")).start();
    while (process.isAlive() && !Files.exists(folder.resolve("run/fit-shard-0.state"))) {
      Thread.sleep(20);
    }
    process.destroyForcibly().waitFor();
    assertThat(folder.resolve("m.synod")).doesNotExist();

    Fixtures.Exit exit =
        Fixtures.run(Fixtures.java(folder, command.replace("every 0", "every 60").split(" ")));

    assertThat(exit.err()).contains("resuming from run");
    Spec spec = Fixtures.spec("features=a,b experts=3 top-k=2 epochs=1000 patience=1000");
    try (FittedModel whole = SYNOD.fit(ROWS, "y", spec);
        FittedModel resumed = SYNOD.load(folder.resolve("m.synod"))) {
      assertThat(resumed.predict(ROWS).mean()).containsExactly(whole.predict(ROWS).mean());
    }
  }

  @Test
  void anotherFitsCheckpointIsNeitherUsedNorOverwritten() {
    Spec spec = Fixtures.spec("features=a experts=2 epochs=5");
    Spec huge = Fixtures.spec("experts=60000 top-k=2 hidden=4000,4000");
    assertThatThrownBy(() -> SYNOD.fit(ROWS, "y", huge, new Checkpoints(folder, false)))
        .hasMessageContaining("needs about");
    SYNOD.fit(ROWS, "y", spec, new Checkpoints(folder, false)).close();
    Checkpoints resuming = new Checkpoints(folder, true);

    assertThatThrownBy(() -> SYNOD.fit(ROWS, "y", spec, new Checkpoints(folder, false)))
        .hasMessageContaining("pass --resume");
    assertThatThrownBy(() -> SYNOD.fit(ROWS, "y", spec.epochs(6), resuming))
        .hasMessageContaining("its --epochs is 5, and this one's is 6");
    assertThatThrownBy(() -> SYNOD.fit(Fixtures.mixed(300, 2), "y", spec, resuming))
        .hasMessageContaining("training rows");
  }

  private static Synod stoppingAt(double share) {
    return SYNOD.withListener(
        new Listener() {
          @Override
          public void notice(String message) {}

          @Override
          public void progress(String task, double done) {
            if (done > share && done < 1) {
              throw new Stop();
            }
          }
        });
  }

  private static final class Stop extends RuntimeException {
    private static final long serialVersionUID = 1L;
  }
}
