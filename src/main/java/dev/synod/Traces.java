package dev.synod;

import ai.djl.ndarray.NDArray;
import dev.synod.data.Encoding;
import dev.synod.data.Rows;
import dev.synod.data.Term;
import dev.synod.infer.Diagnostics;
import dev.synod.inspect.History;
import dev.synod.model.Mixture;
import dev.synod.nn.Weights;
import dev.synod.tensor.Host;
import dev.synod.tensor.Ops;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Picks what to keep of a sampler's chains: a log-likelihood, and the worst-mixed coefficients. */
record Traces(Job job, Mixture stack, boolean ofCoefficients) {
  static final int MOST_CHAINS = 8;
  private static final int COEFFICIENTS = 3;

  /**
   * The traces of the first chains.
   *
   * @param positions {@code [chains, records, coordinates]}
   * @param layout one replica's weights
   */
  History of(NDArray positions, Weights layout, Rows monitored) {
    int chains = (int) Math.min(MOST_CHAINS, positions.size(0));
    NDArray records = Host.indices(layout.manager(), History.spaced((int) positions.size(1)));
    Weights draws =
        layout.unflatten(Ops.take(Ops.narrow(positions, 0, 0, chains), 1, records).flatten(0, 1));
    double[] fit =
        Arrays.stream(Job.score(stack, draws, monitored))
            .map(score -> score + job.logJacobian())
            .toArray();
    List<History.Trace> traces = new ArrayList<>();
    traces.add(
        History.Trace.of(
            "mean log-likelihood of " + monitored.count() + " rows",
            Diagnostics.series(fit, chains, (int) records.size(), 0)));
    if (ofCoefficients) {
      traces.addAll(
          coefficients(
              Host.doubles(draws.get(stack.experts().firstWeight())),
              chains,
              (int) records.size()));
    }
    return new History(List.of(), traces);
  }

  private List<History.Trace> coefficients(double[] values, int chains, int records) {
    IntFunction<double[][]> series = index -> Diagnostics.series(values, chains, records, index);
    double[] rhats = new double[values.length / chains / records];
    Arrays.setAll(rhats, index -> Diagnostics.of(series.apply(index)).rhat());
    return IntStream.range(0, rhats.length)
        .boxed()
        .sorted(Comparator.comparingDouble(index -> -rhats[index]))
        .limit(COEFFICIENTS)
        .map(index -> History.Trace.of(name(index), series.apply(index)))
        .toList();
  }

  private String name(int coefficient) {
    Encoding encoding = job.data().encoding();
    List<Term> terms = encoding.terms();
    String outcome =
        stack.family().outputs() == 1
            ? ""
            : " for " + encoding.target().classes().get(coefficient / terms.size());
    return "standardised coefficient of " + terms.get(coefficient % terms.size()).name() + outcome;
  }
}
