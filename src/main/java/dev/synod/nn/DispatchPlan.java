package dev.synod.nn;

import ai.djl.Device;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Puts the experts that have rows into batches, each of which is one batched product. A batch pads
 * its experts to one number of slots, so it holds experts with nearly equal loads. The padding is
 * at most an eighth of the rows, plus what costs less than another batch would.
 */
final class DispatchPlan {
  private static final double MOST_PADDING = 0.1;

  private final List<Batch> batches = new ArrayList<>();
  private final int[] order;
  private final long[] firstSlots;

  /** So many experts, next in {@link #order}, with {@code capacity} slots each. */
  record Batch(int experts, long capacity) {
    long slots() {
      return experts * capacity;
    }
  }

  /**
   * What suits a device.
   *
   * @param overhead the multiplications that take as long as starting a batch
   * @param mostWeights in a batch, which copies them
   * @param alone the weights from which an expert is a batch of its own, and is not copied
   */
  record Costs(long overhead, long mostWeights, long alone) {
    static Costs on(Device device) {
      return device.isGpu()
          ? new Costs(1L << 28, 1L << 28, 1L << 23)
          : new Costs(1L << 21, 1L << 21, 1L << 16);
    }
  }

  /** For experts with these loads, all above 0, and so many weights each. */
  DispatchPlan(long[] loads, long weightsEach, Costs costs) {
    long[] keys = new long[loads.length];
    Arrays.setAll(keys, i -> loads[i] << 32 | i);
    Arrays.sort(keys);
    order = new int[keys.length];
    Arrays.setAll(order, i -> (int) keys[i]);
    long most = weightsEach >= costs.alone ? 1 : costs.mostWeights / weightsEach;
    int size = 0;
    long rows = 0;
    for (int i = 0; i < order.length; i++) {
      long load = loads[order[i]];
      long padding = size * load - rows;
      if (size == most || padding > MOST_PADDING * rows + (double) costs.overhead / weightsEach) {
        batches.add(batch(size, loads[order[i - 1]]));
        size = 0;
        rows = 0;
      }
      size++;
      rows += load;
    }
    batches.add(batch(size, loads[order[order.length - 1]]));
    firstSlots = firstSlots();
  }

  List<Batch> batches() {
    return batches;
  }

  /** The experts as the batches take them, by their positions among the loads. */
  int[] order() {
    return order;
  }

  /** Where the slots of the expert at a position among the loads begin. */
  long firstSlot(int expert) {
    return firstSlots[expert];
  }

  /**
   * A lone expert's capacity is rounded up, by under an eighth, since a kernel is compiled for each
   * shape.
   */
  private static Batch batch(int experts, long load) {
    long unit = experts == 1 ? Math.max(1, Long.highestOneBit(load) / 8) : 1;
    return new Batch(experts, ((load - 1) / unit + 1) * unit);
  }

  private long[] firstSlots() {
    long[] slots = new long[order.length];
    long slot = 0;
    int next = 0;
    for (Batch batch : batches) {
      for (int i = 0; i < batch.experts; i++, slot += batch.capacity) {
        slots[order[next++]] = slot;
      }
    }
    return slots;
  }
}
