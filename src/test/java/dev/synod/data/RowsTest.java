package dev.synod.data;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import dev.synod.Fixtures;
import dev.synod.tensor.Host;
import dev.synod.tensor.Ops;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

class RowsTest {
  @Property(tries = 30, seed = "1")
  void chunkingChangesNoAnswer(@ForAll @IntRange(min = 1, max = 100) int count) {
    try (NDManager manager = Fixtures.manager()) {
      NDArray values = Fixtures.normal(manager, new Random(count), 1, 2, count);
      Rows rows = new Rows(values, Ops.narrow(values, 1, 0, 1));
      long tooManyForOneChunk = 1 << 30;

      assertThat(rows.mapChunks(tooManyForOneChunk, chunk -> chunk.terms().neg()))
          .isEqualTo(values.neg());
      assertThat(
              rows.meanOfChunks(tooManyForOneChunk, chunk -> Ops.mean(chunk.terms(), 2).flatten()))
          .containsExactly(Host.doubles(Ops.mean(values, 2)), within(1e-12));
    }
  }
}
