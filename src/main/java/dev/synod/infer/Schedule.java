package dev.synod.infer;

import ai.djl.nn.Parameter;

/** The learning rate at each step, counted from 0. */
@FunctionalInterface
public interface Schedule {
  double rate(long step);

  /** What one parameter's rate is multiplied by. */
  default double factor(Parameter parameter) {
    return 1;
  }

  /** This schedule, but {@code times} as fast for one parameter. */
  default Schedule faster(Parameter chosen, double times) {
    Schedule base = this;
    return new Schedule() {
      @Override
      public double rate(long step) {
        return base.rate(step);
      }

      @Override
      public double factor(Parameter parameter) {
        return base.factor(parameter) * (parameter.equals(chosen) ? times : 1);
      }
    };
  }

  static Schedule constant(double rate) {
    return step -> rate;
  }

  /** Half a cosine wave, from {@code peak} down to zero at {@code steps}, where it stays. */
  static Schedule cosine(double peak, long steps) {
    return step -> peak * 0.5 * (1 + Math.cos(Math.PI * Math.min(step, steps) / steps));
  }

  /** {@code first * decay^epoch}. */
  static Schedule exponential(double first, double decay, long stepsPerEpoch) {
    return step -> first * Math.pow(decay, (double) Math.floorDiv(step, stepsPerEpoch));
  }
}
