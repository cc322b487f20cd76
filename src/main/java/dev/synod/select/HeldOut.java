package dev.synod.select;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDArrays;
import ai.djl.ndarray.NDList;
import dev.synod.data.Rows;
import dev.synod.model.Predictive;
import dev.synod.model.Predictor;
import dev.synod.tensor.Host;
import java.util.Arrays;
import java.util.function.Function;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/**
 * What a model said of the rows that it had not seen, in standardised units. NaN marks the others.
 *
 * @param errors of the predictive mean; all 0 for classes, as are the predictive {@code variances}
 */
@SuppressWarnings("ArrayRecordComponent")
public record HeldOut(double[] logDensities, double[] errors, double[] variances) {
  /** With none of so many rows yet. */
  public static HeldOut of(int rows) {
    double[] none = new double[rows];
    Arrays.fill(none, Double.NaN);
    return new HeldOut(none, none.clone(), none.clone());
  }

  /** Of every one of some rows. */
  public static HeldOut of(Predictor model, Rows rows) {
    NDArray all =
        rows.mapChunks(
            model.valuesPerRow(),
            chunk -> {
              Predictive predictive = model.predict(chunk.terms());
              NDArray density = predictive.logDensity(chunk.targets());
              return NDArrays.stack(
                  predictive.isContinuous()
                      ? new NDList(
                          density,
                          predictive.mean().sub(chunk.targets().flatten()),
                          predictive.uncertainty())
                      : new NDList(density, density.zerosLike(), density.zerosLike()));
            });
    return new HeldOut(
        Host.doubles(all.get(0)), Host.doubles(all.get(1)), Host.doubles(all.get(2)));
  }

  /** Fills in some rows, less a {@code penalty} on each log density. */
  public void put(int[] rows, HeldOut some, double penalty) {
    for (int i = 0; i < rows.length; i++) {
      logDensities[rows[i]] =
          Double.isNaN(some.logDensities[i])
              ? -1e100
              : Math.max(-1e100, some.logDensities[i] - penalty);
      errors[rows[i]] = Double.isFinite(some.errors[i]) ? some.errors[i] : 1e100;
      variances[rows[i]] = Double.isFinite(some.variances[i]) ? some.variances[i] : 1e200;
    }
  }

  /** With the rows of {@code other} after its own, repeated until the two count equally. */
  public HeldOut appendBalanced(HeldOut other) {
    int count = (int) Arrays.stream(errors).filter(each -> !Double.isNaN(each)).count();
    Function<Function<HeldOut, double[]>, double[]> join =
        part ->
            DoubleStream.concat(
                    Arrays.stream(part.apply(this)),
                    IntStream.range(0, count)
                        .mapToDouble(
                            i -> part.apply(other)[(int) ((long) i * other.errors.length / count)]))
                .toArray();
    return new HeldOut(
        join.apply(HeldOut::logDensities),
        join.apply(HeldOut::errors),
        join.apply(HeldOut::variances));
  }

  /** The mean log density. */
  public double mean() {
    return average(Arrays.stream(logDensities));
  }

  public Plausibility measurePlausibility() {
    return new Plausibility(
        average(Arrays.stream(errors).map(error -> error * error)),
        average(Arrays.stream(variances)));
  }

  private static double average(DoubleStream values) {
    return values.filter(each -> !Double.isNaN(each)).average().orElseThrow();
  }
}
