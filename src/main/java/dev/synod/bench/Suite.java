package dev.synod.bench;

import java.util.Locale;

/** What can be measured. docs/benchmarks.md describes each. */
public enum Suite {
  /** A few small cases from the others, for CI. */
  QUICK,
  /** The parts of a sparse layer's step. */
  KERNELS,
  /** Whole fits and predictions, for every model and method. */
  MODELS,
  /** A layer's step as its experts and its rows grow. */
  SCALING,
  /** Held-out loss as experts grow, at equal active work. */
  QUALITY;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
