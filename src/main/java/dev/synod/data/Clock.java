package dev.synod.data;

import ai.djl.ndarray.NDArray;
import dev.synod.tensor.Host;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Scans;
import java.util.Arrays;
import java.util.List;
import java.util.stream.DoubleStream;

/**
 * What a model that reads rows in order must know of each. It travels as a row's last two terms, so
 * any choice of rows breaks a chain just where they were not neighbours.
 *
 * @param first {@code [1, 1, rows]}: 1 for a row that does not follow the one before it
 * @param known 1 for a row whose target is to be believed
 */
public record Clock(NDArray first, NDArray known) {
  /** The most steps and sequences together: a tick is a float32. */
  public static final int MOST_TICKS = 16_000_000;

  private static final int TERMS = 2;
  private static final double FAR = 10; // sds

  /** Every step of a series, with its clock. */
  public static Rows addTo(Rows steps, Series series) {
    if (steps.count() + series.sequences().count() > MOST_TICKS) {
      throw new InputException(
          "%s: a model that reads rows in order takes at most %d rows and sequences together"
              .formatted(series.table().source(), MOST_TICKS));
    }
    double[] both =
        DoubleStream.concat(
                Arrays.stream(series.timeline().ticks()).asDoubleStream(),
                Arrays.stream(series.marks()))
            .toArray();
    NDArray terms = Host.upload(steps.manager(), both, 1, TERMS, steps.count());
    return new Rows(
        Ops.concat(List.of(steps.terms(), terms.toType(steps.terms().getDataType(), false)), 1),
        steps.targets());
  }

  /**
   * With the mean in place of any far input of a step that is not known, which would still drive a
   * gate.
   */
  public static Rows calmed(Rows steps) {
    NDArray x = steps.terms();
    NDArray terms = Ops.narrow(x, 1, 0, x.size(1) - TERMS);
    return new Rows(
        moved(x, terms.mul(terms.abs().lt(FAR).logicalOr(of(x).known.gt(0)))), steps.targets());
  }

  /** Reads it from the terms. */
  public static Clock of(NDArray x) {
    NDArray ticks = Ops.narrow(x, 1, x.size(1) - TERMS, 1);
    NDArray late = Ops.shift(ticks.sub(Scans.delayed(ticks)), -1);
    return new Clock(Ops.between(late.abs(), 0, 1), Ops.narrow(x, 1, x.size(1) - 1, 1));
  }

  /** The same clock with other terms. */
  public static NDArray moved(NDArray x, NDArray terms) {
    return Ops.concat(List.of(terms, Ops.narrow(x, 1, x.size(1) - TERMS, TERMS)), 1);
  }

  /** Each chain's first row. On a GPU this waits for the device. */
  public NDArray starts() {
    return first.flatten().nonzero().flatten();
  }
}
