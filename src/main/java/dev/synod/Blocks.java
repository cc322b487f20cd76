package dev.synod;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import dev.synod.data.Encoding;
import dev.synod.data.Matrix;
import dev.synod.data.Notices;
import dev.synod.data.RowWeights;
import dev.synod.data.Rows;
import dev.synod.tensor.Host;
import dev.synod.tensor.Ops;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Consumer;

/**
 * Encoded rows on other machines. A sum over them runs the code that it would on one machine,
 * there, and only its answers come back.
 */
final class Blocks {
  /**
   * One batch.
   *
   * @param first the number of its first row
   */
  record Block(int first, Matrix matrix, RowWeights weights, Notices notices)
      implements Serializable {
    Block select(int[] rows) {
      return new Block(first, matrix.select(rows), weights.select(rows), new Notices());
    }
  }

  /** Makes arrays that add up of some rows, given the arrays that were sent with it. */
  interface Reducer extends Serializable {
    List<NDArray> apply(Rows rows, RowWeights weights, NDList operands);
  }

  private record Census(NavigableMap<Integer, Integer> sizes, Notices notices)
      implements Serializable {
    Census merge(Census other) {
      sizes.putAll(other.sizes);
      notices.add(other.notices);
      return this;
    }
  }

  private final Partitions<Block> blocks;
  private final DataType targetType;

  private Blocks(Partitions<Block> blocks, DataType targetType) {
    this.blocks = blocks;
    this.targetType = targetType;
  }

  /** They are encoded whenever they are read. */
  static Blocks of(Scattered whole, Encoding encoding, DataType targetType) {
    String weights = whole.weightColumn();
    return new Blocks(
        whole
            .batches()
            .map((local, batch) -> {
              Notices own = new Notices();
              return new Block(
                  batch.numberOf(0),
                  encoding.encode(batch, own),
                  RowWeights.read(batch, weights),
                  own);
            }),
        targetType);
  }

  Blocks cached() {
    return new Blocks(blocks.cached(), targetType);
  }

  /**
   * The rows of each block, by its first. {@code notices} hears what encoding them had to fill in.
   */
  NavigableMap<Integer, Integer> sizes(Consumer<String> notices) {
    Census census =
        Objects.requireNonNull(
            blocks.reduce(
                (local, block) ->
                    new Census(
                        new TreeMap<>(Map.of(block.first, block.matrix.rows())),
                        block.notices.copy()),
                Census::merge));
    census.notices.tell(notices);
    return census.sizes;
  }

  /** Brings some rows of some blocks here. */
  Block fetch(Map<Integer, int[]> picks) {
    Collection<Block> found =
        Objects.requireNonNull(
                blocks.<TreeMap<Integer, Block>>reduce(
                    (local, block) -> {
                      int[] own = picks.get(block.first);
                      return own == null
                          ? null
                          : new TreeMap<>(Map.of(block.first, block.select(own)));
                    },
                    Scattered::union))
            .values();
    return new Block(
        0,
        Matrix.join(found.stream().map(Block::matrix).toList()),
        RowWeights.join(found.stream().map(Block::weights).toList()),
        new Notices());
  }

  /** The sum over every block, in new arrays that are {@code like} these. */
  List<NDArray> sum(List<NDArray> like, NDList operands, Reducer reducer) {
    byte[] sent = operands.isEmpty() ? new byte[0] : operands.encode();
    DataType type = targetType;
    Sums sums =
        blocks.reduce(
            (local, block) ->
                local.onDevice(manager -> {
                  List<NDArray> answers =
                      reducer.apply(
                          block.matrix.upload(manager, type),
                          block.weights,
                          receive(manager, sent));
                  return Sums.of(
                      Host.doubles(Ops.concat(answers.stream().map(NDArray::flatten).toList(), 0)));
                }),
            Sums::plus);
    double[] values = Objects.requireNonNull(sums).values();
    NDArray flat = Host.upload(like.get(0).getManager(), values, values.length);
    List<NDArray> totals = new ArrayList<>();
    long start = 0;
    for (NDArray array : like) {
      totals.add(Ops.narrow(flat, 0, start, array.size()).reshape(array.getShape()));
      start += array.size();
    }
    return totals;
  }

  private static NDList receive(NDManager manager, byte[] sent) {
    NDList received = sent.length == 0 ? new NDList() : NDList.decode(manager, sent);
    received.replaceAll(array -> {
      String name = array.getName();
      NDArray own = Host.own(array);
      own.setName(name);
      return own;
    });
    return received;
  }
}
