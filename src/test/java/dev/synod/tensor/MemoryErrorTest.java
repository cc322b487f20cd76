package dev.synod.tensor;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ai.djl.engine.EngineException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MemoryErrorTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "RuntimeError: CUDA out of memory. Tried to allocate 2.50 GiB. GPU 0 has|memory allocating 2.50 GiB; reduce it",
        "CUDA error: out of memory|memory; reduce it",
        "CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling cublasCreate|memory; reduce it"
      })
  void outOfMemoryErrorGetsTheAdvice(String engineMessage, String expectedMessage) {
    EngineException error = new EngineException("Traceback of TorchScript\n" + engineMessage);

    assertThatThrownBy(() -> throwInside(error))
        .isInstanceOf(DeviceException.class)
        .hasMessageStartingWith("the GPU ran out of " + expectedMessage)
        .hasCause(error);
  }

  @Test
  void otherErrorIsUnchanged() {
    EngineException error = new EngineException("CUDA error: device-side assert triggered");

    assertThatThrownBy(() -> throwInside(error)).isSameAs(error);
  }

  private static void throwInside(EngineException error) {
    Memory.explainOutOfMemory(
        "reduce it",
        () -> {
          throw error;
        });
  }
}
