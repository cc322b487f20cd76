package dev.synod.model;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.DataType;
import dev.synod.data.Rows;
import dev.synod.family.Distribution;
import dev.synod.nn.Gate;
import dev.synod.nn.Routing;
import dev.synod.nn.Weights;
import dev.synod.tensor.Host;
import dev.synod.tensor.Ops;
import java.util.List;

/**
 * A predictor with a gate. Experts can swap places from one posterior draw to the next, so what is
 * said of single experts is said of the first replica.
 */
public sealed interface Gated extends Predictor permits Average, Processes {

  Gate gate();

  /** They include the gate's. */
  Weights weights();

  /** The first replica's routing, among its {@link #experts}. */
  Routing firstRoute(NDArray x);

  /** The first replica's experts, which are followed by any that it lacks. */
  Distribution firstMembers(NDArray x);

  @Override
  default NDArray expertWeights(NDArray x) {
    return firstRoute(x).weightsOfAll(experts()).squeeze(0);
  }

  /** Each expert's own mean of a numeric target, or of the first: {@code [experts, rows]}. */
  default NDArray expertMeans(NDArray x) {
    Distribution members = firstMembers(x);
    Distribution.OverNumbers numbers =
        members instanceof Distribution.OverVectors joint
            ? joint.marginal(0)
            : (Distribution.OverNumbers) members;
    return Ops.narrow(numbers.mean(), 1, 0, experts()).squeeze(0);
  }

  @Override
  default NDArray logTerms(Rows rows) {
    NDArray gate = expertWeights(rows.terms()).toType(DataType.FLOAT64, false).log().expandDims(0);
    NDArray each =
        firstMembers(rows.terms())
            .logDensity(typed(rows.targets()))
            .toType(DataType.FLOAT64, false);
    return Ops.concat(List.of(gate, Ops.narrow(each, 1, 0, experts())), 0);
  }

  @Override
  default double[] load(Rows rows) {
    return rows.meanOfChunks(
        gate().valuesPerRow(),
        chunk ->
            Ops.scale(
                firstRoute(chunk.terms()).totalWeights(experts()).squeeze(0), 1.0 / chunk.count()));
  }

  @Override
  default double[] leaders(Rows rows) {
    return Host.doubles(
        rows.mapChunks(gate().valuesPerRow(), chunk -> firstRoute(chunk.terms()).leaders().get(0)));
  }

  /** In the weights' type. */
  default NDArray typed(NDArray values) {
    return values.toType(weights().arrays().get(0).getDataType(), false);
  }
}
