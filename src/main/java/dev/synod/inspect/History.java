package dev.synod.inspect;

import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;

/** How a model was trained. An exact fit has neither curves nor traces. */
public record History(List<Curve> learning, List<Trace> traces) {
  /** The most points in a curve or a chain. Of more, evenly spaced ones are kept. */
  public static final int MOST_POINTS = 150;

  public static final History NONE = new History(List.of(), List.of());

  public History {
    learning = List.copyOf(learning);
    traces = List.copyOf(traces);
  }

  /**
   * One start's losses for a row, in the data's own units. It ends early if it diverged.
   *
   * @param chosen whether this start became the model
   * @param training the mean over the batches since the last point: the NLL with any balancing
   *     loss, or minus the ELBO
   * @param validation the NLL; empty if no rows were held out
   */
  public record Curve(
      int experts,
      boolean chosen,
      List<Long> steps,
      List<Double> training,
      List<Double> validation) {
    public Curve {
      steps = List.copyOf(steps);
      training = List.copyOf(training);
      validation = List.copyOf(validation);
      if (training.size() != steps.size()
          || (!validation.isEmpty() && validation.size() != steps.size())) {
        throw new IllegalArgumentException("a learning curve's lists differ in length");
      }
    }

    /** With the points that can be saved. Validation losses of NaN mean that there were none. */
    public static Curve of(
        int experts, boolean chosen, long[] steps, double[] training, double[] validation) {
      boolean validated = !Double.isNaN(validation[0]);
      long finite =
          IntStream.range(0, steps.length)
              .takeWhile(
                  i -> Float.isFinite((float) (training[i] + (validated ? validation[i] : 0))))
              .count();
      List<Integer> kept = Arrays.stream(spaced((int) finite)).boxed().toList();
      return new Curve(
          experts,
          chosen,
          kept.stream().map(i -> steps[i]).toList(),
          kept.stream().map(i -> Numbers.brief(training[i])).toList(),
          kept.stream().filter(i -> validated).map(i -> Numbers.brief(validation[i])).toList());
    }
  }

  /** One quantity along each of a sampler's chains, after burn-in. */
  public record Trace(String quantity, List<List<Double>> chains) {
    public Trace {
      Objects.requireNonNull(quantity);
      chains = chains.stream().map(List::copyOf).toList();
    }

    /** From {@code [chain][draw]}. */
    public static Trace of(String quantity, double[][] chains) {
      return new Trace(
          quantity,
          Arrays.stream(chains)
              .map(chain ->
                  Arrays.stream(chain)
                      .map(Numbers::brief)
                      .takeWhile(Double::isFinite)
                      .boxed()
                      .toList())
              .toList());
    }
  }

  /** The points to keep of so many, which include the first and the last. */
  public static int[] spaced(int points) {
    int count = Math.min(points, MOST_POINTS);
    return IntStream.range(0, count)
        .map(i -> (int) (i * (points - 1L) / Math.max(1, count - 1)))
        .toArray();
  }
}
