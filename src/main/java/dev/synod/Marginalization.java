package dev.synod;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import dev.synod.data.Rows;
import dev.synod.data.UnknownInputs;
import dev.synod.model.Predictive;
import dev.synod.model.Predictor;
import dev.synod.tensor.Host;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Scope;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.IntStream;

/**
 * Predicts rows with what is unknown about their inputs. A row with an unknown cell gets the
 * mixture of its imputed copies' predictions, and one outside the training range a wider one.
 *
 * @param isCount whether the target is a count, which only a mixture of copies can widen
 */
record Marginalization(Predictor predictor, UnknownInputs unknown, boolean isCount) {
  private static final long VALUES_PER_CHUNK = 1 << 20;

  /**
   * Puts a {@code question}, which is also given the targets, to every row: {@code [..., rows]}.
   */
  double[] ask(Rows rows, BiFunction<Predictive, NDArray, NDArray> question) {
    int rowCount = rows.count();
    double[] answers =
        Host.doubles(
            rows.mapChunks(
                predictor.valuesPerRow(),
                chunk -> question.apply(predictor.predict(chunk.terms()), chunk.targets())));
    for (int copyCount : new int[] {1, UnknownInputs.COPIES}) {
      int[] affected =
          IntStream.range(0, rowCount).filter(row -> countCopies(row) == copyCount).toArray();
      int size =
          (int)
              Math.max(
                  1,
                  VALUES_PER_CHUNK / copyCount / (predictor.valuesPerRow() + rows.terms().size(1)));
      for (int start = 0; start < affected.length; start += size) {
        int[] some = Arrays.copyOfRange(affected, start, Math.min(affected.length, start + size));
        double[] revised =
            Scope.call(() -> {
              Rows chunk = rows.take(Host.indices(rows.manager(), some));
              return Host.doubles(
                  question.apply(predict(chunk.terms(), some, copyCount), chunk.targets()));
            });
        for (int i = 0; i < revised.length; i++) {
          answers[i / some.length * rowCount + some[i % some.length]] = revised[i];
        }
      }
    }
    return answers;
  }

  /** 0 for a row whose plain prediction stands. */
  private int countCopies(int row) {
    boolean isOutside = unknown.computeExtraVariance(row) > 0;
    return unknown.isIncomplete(row) || (isOutside && isCount)
        ? UnknownInputs.COPIES
        : isOutside ? 1 : 0;
  }

  private Predictive predict(NDArray terms, int[] rows, int copyCount) {
    NDManager manager = terms.getManager();
    int total = copyCount * rows.length;
    Predictive plain = predictor.predict(copyCount == 1 ? terms : impute(terms, rows));
    double[] variances =
        IntStream.range(0, total)
            .mapToDouble(i -> unknown.computeExtraVariance(rows[i % rows.length]))
            .toArray();
    double[] levels =
        IntStream.range(0, total)
            .mapToDouble(i -> (Math.floorDiv(i, rows.length) + 0.5) / copyCount)
            .toArray();
    return plain.widenAndPool(
        Host.upload(manager, variances, 1, 1, total),
        Ops.probit(Host.upload(manager, levels, 1, 1, total)),
        copyCount);
  }

  /** {@code [1, terms, COPIES * rows]}, copy by copy. Any context after the terms is kept. */
  private NDArray impute(NDArray terms, int[] rows) {
    NDManager manager = terms.getManager();
    float[] imputed = unknown.getImputedTerms();
    int width = imputed.length / UnknownInputs.COPIES;
    NDArray values =
        Host.upload(manager, imputed, UnknownInputs.COPIES, width, 1)
            .toType(terms.getDataType(), false);
    NDArray isUnknown =
        Host.upload(manager, unknown.computeMask(rows), 1, width, rows.length).gt(0);
    NDArray context = Ops.narrow(terms, 1, width, terms.size(1) - width);
    NDArray copies =
        Ops.concat(
            List.of(
                Ops.where(isUnknown, values, Ops.narrow(terms, 1, 0, width)),
                context.broadcast(UnknownInputs.COPIES, context.size(1), rows.length)),
            1);
    return copies.swapAxes(0, 1).reshape(1, terms.size(1), -1);
  }
}
