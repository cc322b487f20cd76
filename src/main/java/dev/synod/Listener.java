package dev.synod;

import org.slf4j.LoggerFactory;

/**
 * Hears what Synod is doing. During a comparison calls come from several threads, one at a time.
 */
@FunctionalInterface
public interface Listener {
  /** The default: notices go to SLF4J as warnings. */
  Listener LOG = message -> LoggerFactory.getLogger(Synod.class).warn(message);

  /** One line that the user should see, such as how many cells were imputed. */
  void notice(String message);

  /** How much of a task is done, from 0 to 1. Every task that succeeds ends with 1. */
  default void progress(String task, double done) {}

  /** Which device {@code auto} selected for a fit, a comparison or a model that is loaded. */
  default void onDeviceSelected(String device) {}
}
