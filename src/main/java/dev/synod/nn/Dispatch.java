package dev.synod.nn;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.Shape;
import dev.synod.tensor.Host;
import dev.synod.tensor.Indexing;
import dev.synod.tensor.Ops;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Takes each row to its experts, and brings their outputs back. No row is dropped. Time and memory
 * follow rows times k, whatever the number of experts and however uneven their loads.
 *
 * <p>The loads are read back once, to plan the batches. The rows stay on the device.
 */
public final class Dispatch {
  private final Shape choices; // [replicas, k, rows]
  private final long[] used;
  private final long[] loads;
  private final DispatchPlan plan;
  private final List<ExpertGroup> groups = new ArrayList<>();
  private final long[] sizes; // each group's slots
  private final NDArray slots; // of each choice

  /**
   * For a routing's indices, {@code [replicas, k, rows]}, among {@code experts} in each replica.
   */
  Dispatch(NDArray chosen, int experts, long weightsEach) {
    choices = chosen.getShape();
    Indexing.Runs runs = Indexing.runs(Indexing.flatten(chosen, experts));
    long[] read = Host.longs(Ops.concat(List.of(runs.values(), runs.counts()), 0));
    used = Arrays.copyOfRange(read, 0, read.length / 2);
    loads = Arrays.copyOfRange(read, read.length / 2, read.length);
    plan = new DispatchPlan(loads, weightsEach, DispatchPlan.Costs.on(chosen.getDevice()));
    sizes = plan.batches().stream().mapToLong(DispatchPlan.Batch::slots).toArray();
    NDArray inOrder =
        Indexing.count(chosen, choices.size())
            .addi(Ops.take(shifts(chosen.getManager()), 0, runs.runOf()));
    slots = inOrder.zerosLike();
    Ops.put(slots, runs.order(), inOrder);
    group(chosen.getManager(), -Math.expm1(-(double) choices.slice(1).size() / experts));
  }

  List<ExpertGroup> groups() {
    return groups;
  }

  /** Adds to each expert's total the rows that it took. */
  void addLoads(long[] totals) {
    for (int i = 0; i < used.length; i++) {
      totals[(int) used[i]] += loads[i];
    }
  }

  /**
   * Each group's rows of {@code x}, {@code [replicas or 1, terms, rows]}, as {@code [experts,
   * capacity, terms]}. A spare slot repeats the first row; its output counts for nothing, so it has
   * no gradient.
   */
  public List<NDArray> send(NDArray x) {
    NDArray ofChoices =
        x.swapAxes(1, 2).expandDims(1).broadcast(choices.add(x.size(1))).flatten(0, 2);
    NDArray first = Ops.narrow(ofChoices.stopGradient(), 0, 0, 1);
    NDArray spare = first.broadcast(Arrays.stream(sizes).sum(), x.size(1)).duplicate();
    List<NDArray> parts = Indexing.split(Indexing.spread(ofChoices, slots, spare), 0, sizes);
    return IntStream.range(0, sizes.length)
        .mapToObj(i -> parts.get(i).reshape(groups.get(i).size(), -1, x.size(1)))
        .toList();
  }

  /**
   * The groups' outputs, each {@code [experts, capacity, width]}, as {@code [replicas, k, rows,
   * width]}.
   */
  NDArray collect(List<NDArray> outputs) {
    return Ops.take(bySlot(outputs), 0, slots).reshape(choices.add(-1));
  }

  /**
   * For one replica, their sums under {@code weights}, {@code [1, k, rows]}: {@code [rows, width]}.
   */
  public NDArray blend(List<NDArray> outputs, NDArray weights) {
    NDArray all = bySlot(outputs);
    long rows = choices.get(2);
    // A spare slot adds nothing to the first row.
    NDArray rowOfSlot = inSlots(Indexing.count(slots, rows).broadcast(choices).flatten());
    NDArray sums = all.getManager().zeros(new Shape(rows, all.size(1)), all.getDataType());
    return Indexing.addRows(all.mul(inSlots(weights.reshape(-1, 1))), rowOfSlot, sums);
  }

  /** Something for each choice, moved to its slot. A spare slot gets zero. */
  private NDArray inSlots(NDArray ofChoices) {
    Shape shape = new Shape(Arrays.stream(sizes).sum()).addAll(ofChoices.getShape().slice(1));
    return Indexing.spread(
        ofChoices, slots, ofChoices.getManager().zeros(shape, ofChoices.getDataType()));
  }

  private static NDArray bySlot(List<NDArray> outputs) {
    return Ops.concat(outputs.stream().map(output -> output.flatten(0, 1)).toList(), 0);
  }

  /** For each used expert, how far its slots are from its choices' places once those are sorted. */
  private NDArray shifts(NDManager manager) {
    int[] shifts = new int[used.length];
    long place = 0;
    for (int i = 0; i < used.length; place += loads[i++]) {
      shifts[i] = Math.toIntExact(plan.firstSlot(i) - place);
    }
    return Host.indices(manager, shifts);
  }

  private void group(NDManager manager, double chanceOfUse) {
    int[] ordered = Arrays.stream(plan.order()).map(i -> (int) used[i]).toArray();
    NDArray onDevice = Host.indices(manager, ordered);
    int from = 0;
    for (DispatchPlan.Batch batch : plan.batches()) {
      groups.add(
          new ExpertGroup(
              ordered[from], Ops.narrow(onDevice, 0, from, batch.experts()), chanceOfUse));
      from += batch.experts();
    }
  }
}
