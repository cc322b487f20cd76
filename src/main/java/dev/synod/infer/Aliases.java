package dev.synod.infer;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.DataType;
import dev.synod.data.Rows;
import dev.synod.tensor.Host;
import dev.synod.tensor.Matrices;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Scope;
import java.util.List;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** Finds the terms that are linear combinations of those before them. */
public final class Aliases {
  private static final int FIRST_ROWS = 1_000;
  private static final double RIDGE = 1e-13;
  private static final double LEAST_OWN_SHARE = 1e-10; // of a term's sum of squares

  private Aliases() {}

  /**
   * Their positions among the terms that {@code part} takes from a row.
   *
   * @param ofAll the {@link #products} of every row, of which {@code rows} are some or all
   */
  public static List<Integer> find(
      Rows rows, UnaryOperator<NDArray> part, Supplier<NDArray> ofAll) {
    // Terms that are independent on some rows are so on all.
    int first = (int) Math.min(rows.count(), FIRST_ROWS + 4 * rows.terms().size(1));
    return among(() -> products(rows.slice(0, first), part)).isEmpty() ? List.of() : among(ofAll);
  }

  /** All that it needs of some rows. They add up. */
  public static NDArray products(Rows rows, UnaryOperator<NDArray> part) {
    return rows.sumOfChunks(rows.terms().size(1), chunk -> crossProduct(part.apply(chunk.terms())));
  }

  private static List<Integer> among(Supplier<NDArray> products) {
    return Scope.call(() -> {
      NDArray gram = products.get();
      NDArray squares = Matrices.diagonal(gram);
      NDArray factor =
          Matrices.cholesky(gram.add(Matrices.fromDiagonal(Ops.affine(squares, RIDGE, 1e-200))));
      double[] own =
          Host.doubles(Matrices.diagonal(factor).square().div(Ops.atLeast(squares, 1e-100)));
      return IntStream.range(1, own.length)
          .filter(i -> !(own[i] >= LEAST_OWN_SHARE))
          .boxed()
          .toList();
    });
  }

  /** Rows are scaled alike, so that one far outlier does not make two terms look the same. */
  private static NDArray crossProduct(NDArray terms) {
    NDArray x = terms.squeeze(0).toType(DataType.FLOAT64, false);
    NDArray scaled = x.div(Ops.max(x.abs(), 0));
    return scaled.matMul(scaled.transpose());
  }
}
