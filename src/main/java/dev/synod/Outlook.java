package dev.synod;

import ai.djl.ndarray.NDArray;
import dev.synod.data.Rows;
import dev.synod.model.Predictive;
import dev.synod.model.Predictor;
import dev.synod.tensor.Host;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * Some predictive distributions that can be asked about, in standardised units. An answer's last
 * axis is the rows.
 */
interface Outlook {
  int rows();

  /** The {@code question} is also given a value for each row, if there are {@code values}. */
  double[] ask(double @Nullable [] values, BiFunction<Predictive, NDArray, NDArray> question);

  /** {@code [experts, rows]}. */
  double[] expertWeights();

  /** Of the rows of a table. */
  record OfRows(FittedModel model, Query query) implements Outlook {
    @Override
    public int rows() {
      return query.rows();
    }

    @Override
    public double[] ask(
        double @Nullable [] values, BiFunction<Predictive, NDArray, NDArray> question) {
      return compute(
          values, (predictor, rows) -> query.ask(model.getCard(), predictor, rows, question));
    }

    @Override
    public double[] expertWeights() {
      return compute(
          null,
          (predictor, rows) ->
              Host.doubles(
                  rows.mapChunks(
                      predictor.valuesPerRow(), chunk -> predictor.expertWeights(chunk.terms()))));
    }

    private double[] compute(
        double @Nullable [] values, BiFunction<Predictor, Rows, double[]> work) {
      if (rows() == 0) {
        return new double[0];
      }
      return query.spread(
          model.compute((predictor, manager) -> {
            Rows rows = query.upload(predictor, manager);
            Rows asked =
                values == null
                    ? rows
                    : new Rows(
                        rows.terms(),
                        Host.upload(manager, query.gather(values), 1, 1, rows.count()));
            return work.apply(predictor, asked);
          }));
    }
  }
}
