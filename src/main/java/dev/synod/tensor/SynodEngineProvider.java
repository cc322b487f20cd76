package dev.synod.tensor;

import ai.djl.pytorch.engine.PtEngineProvider;
import dev.synod.tensor.cuda.NativeRuntime;
import org.slf4j.LoggerFactory;

/**
 * Selects libtorch in a program that starts DJL before it calls Synod. DJL instantiates every
 * provider on the class path before it sends telemetry or loads a native library.
 */
public final class SynodEngineProvider extends PtEngineProvider {
  /** Called by {@link java.util.ServiceLoader}. An exception here would disable all of DJL. */
  public SynodEngineProvider() {
    Torch.disableTelemetry();
    if (NativeRuntime.getInstance() instanceof NativeRuntime.Misconfigured(String message)) {
      LoggerFactory.getLogger(SynodEngineProvider.class).error(message);
    }
  }
}
