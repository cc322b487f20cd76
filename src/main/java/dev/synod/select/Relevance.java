package dev.synod.select;

import ai.djl.ndarray.NDArray;
import dev.synod.data.Encoding;
import dev.synod.data.Rows;
import dev.synod.data.Split;
import dev.synod.model.Predictor;
import dev.synod.tensor.Host;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Scope;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.apache.commons.statistics.descriptive.StandardDeviation;

/**
 * Which features a fitted model uses: those whose values cannot be dealt to other rows without a
 * loss.
 */
public final class Relevance {

  private static final double MOST_LOSS = 10; // of one row, so that no single one decides
  private static final double LEAST_SHARE = 0.002; // of the greatest loss

  private Relevance() {}

  /**
   * Their columns, whose mean loss on some rows is over so many standard {@code errors}. The
   * model's gate must read the experts' terms.
   */
  public static List<String> of(
      Predictor model, Encoding encoding, Rows rows, double errors, long seed) {
    double[] whole = logDensities(model, rows);
    NDArray dealt =
        rows.take(Host.indices(rows.manager(), Split.shuffled(rows.count(), seed))).terms();
    Map<String, Double> gains = new LinkedHashMap<>();
    encoding
        .positions()
        .forEach((feature, own) -> {
          double[] marks =
              encoding.expertInputs().stream()
                  .mapToDouble(term -> own.contains(term) ? 1 : 0)
                  .toArray();
          double[] without =
              Scope.call(() ->
                  logDensities(
                      model,
                      new Rows(
                          Ops.where(
                              Host.upload(rows.manager(), marks, 1, marks.length, 1).gt(0),
                              dealt,
                              rows.terms()),
                          rows.targets())));
          double[] losses =
              IntStream.range(0, whole.length)
                  .mapToDouble(
                      row -> Math.max(-MOST_LOSS, Math.min(MOST_LOSS, whole[row] - without[row])))
                  .toArray();
          double mean = Arrays.stream(losses).average().orElseThrow();
          if (mean
              > errors * StandardDeviation.of(losses).getAsDouble() / Math.sqrt(losses.length)) {
            gains.put(feature.column(), mean);
          }
        });
    double most = gains.values().stream().mapToDouble(gain -> gain).max().orElse(0);
    return gains.keySet().stream()
        .filter(column -> Objects.requireNonNull(gains.get(column)) > LEAST_SHARE * most)
        .toList();
  }

  private static double[] logDensities(Predictor model, Rows rows) {
    return HeldOut.of(model, rows).logDensities();
  }
}
