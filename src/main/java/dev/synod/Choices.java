package dev.synod;

import java.util.Locale;

/** The values of the options that name a choice. Each is written in lower case. */
final class Choices {
  private Choices() {}

  enum Model {
    MOE,
    BMA
  }

  enum Gate {
    TOPK,
    SOFTMAX,
    LOCALIZED,
    TWO_LEVEL,
    DIRICHLET_PROCESS,
    MARKOV,
    MLP,
    RECURRENT
  }

  enum Expert {
    LINEAR,
    MLP,
    GP,
    HMM
  }

  enum Support {
    ROWS,
    MEANS
  }

  enum Initial {
    STATIONARY,
    LEARNED
  }

  enum Combine {
    MIX,
    BLEND
  }

  enum Family {
    GAUSSIAN,
    STUDENT_T,
    LOG_NORMAL,
    POISSON,
    BERNOULLI,
    CATEGORICAL
  }

  enum Prior {
    NORMAL,
    CAUCHY,
    SPARSE,
    NONE
  }

  enum Acceleration {
    LBFGS,
    NONE
  }

  enum Errors {
    AUTO,
    OBSERVED,
    NONE
  }

  enum Outliers {
    DROP,
    KEEP
  }

  enum Schedule {
    COSINE,
    CONSTANT,
    EXPONENTIAL
  }

  static String name(Enum<?> choice) {
    return choice.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
