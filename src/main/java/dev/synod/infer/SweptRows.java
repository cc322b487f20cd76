package dev.synod.infer;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.DataType;
import dev.synod.data.Observations;
import dev.synod.nn.Weights;
import dev.synod.part.Part;
import dev.synod.tensor.Ops;
import java.util.List;

/** A {@link Sweep} over some rows. */
record SweptRows(Sweep sweep, Observations data) implements Landscape {
  private static final double LEAST_ROWS = 0.5;

  @Override
  public Pass over(Weights at, boolean withMetrics) {
    return sweep.over(data, at, withMetrics);
  }

  @Override
  public NDArray step(Weights at, NDArray gradient, List<List<NDArray>> metrics) {
    return sweep.step(at, gradient, metrics);
  }

  @Override
  public Box box(Weights stack) {
    return Box.of(sweep, stack);
  }

  @Override
  public NDArray states(Weights at, NDArray rows) {
    NDArray empty = rows.lt(sweep.parts().stream().anyMatch(Part::needsRows) ? LEAST_ROWS : 0);
    NDArray collapsed = empty;
    for (Part part : sweep.parts()) {
      NDArray more = part.collapsed(at, rows);
      collapsed = more == null ? collapsed : collapsed.logicalOr(more);
    }
    return Ops.scale(collapsed.toType(DataType.FLOAT64, false), 2)
        .sub(empty.toType(DataType.FLOAT64, false));
  }

  @Override
  public int rows() {
    return data.rows();
  }

  @Override
  public double total() {
    return data.total();
  }
}
