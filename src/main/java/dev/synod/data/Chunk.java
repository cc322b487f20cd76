package dev.synod.data;

import ai.djl.ndarray.NDArray;
import dev.synod.tensor.Host;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Segments;
import org.jspecify.annotations.Nullable;

/**
 * Some rows in float64, with whole groups. A unit is what chooses an expert: a group if there are
 * any, and otherwise a row.
 *
 * @param weights {@code [1, 1, rows]}; null if every row counts once
 * @param groups {@code [rows]}, each from 0 to {@code units - 1}; null if there are none
 */
public record Chunk(Rows rows, @Nullable NDArray weights, @Nullable NDArray groups, int units) {
  /** All of some rows, in any order. */
  public static Chunk of(Rows rows, RowWeights weights, @Nullable Groups groups) {
    return new Chunk(
        rows,
        weights.upload(rows),
        groups == null ? null : Host.indices(rows.manager(), groups.ofRow()),
        groups == null ? rows.count() : groups.count());
  }

  /** {@code [replicas, n, rows]} times the rows' weights. */
  public NDArray weigh(NDArray ofRows) {
    return weights == null ? ofRows : ofRows.mul(weights);
  }

  /** Sums {@code [replicas, n, rows]} over each unit's rows. */
  public NDArray pool(NDArray ofRows) {
    return groups == null ? ofRows : new Segments(groups, units).sum(ofRows);
  }

  /** Gives each row its unit's value. */
  public NDArray spread(NDArray ofUnits) {
    return groups == null ? ofUnits : new Segments(groups, units).spread(ofUnits);
  }

  /** Divides each row's value by the number of rows in its unit. */
  public NDArray perMember(NDArray ofRows) {
    return groups == null
        ? ofRows
        : ofRows.div(spread(pool(Ops.narrow(rows.terms(), 1, 0, 1)))); // the intercept counts
  }
}
