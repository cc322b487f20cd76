package dev.synod.select;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Block;
import ai.djl.nn.Parameter;
import dev.synod.nn.Contexts;
import dev.synod.nn.MarkovGate;
import dev.synod.nn.StackedBlock;
import dev.synod.nn.Tree;
import dev.synod.nn.Weights;
import dev.synod.tensor.Host;
import dev.synod.tensor.Ops;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * One mixture's learned arrays by name, each {@code [1, experts or branches, ...]}, apart from any
 * stack and its padding.
 */
public record Replica(Tree tree, Map<String, NDArray> arrays) {
  private static final String OF_BRANCHES = "gate.weight";

  /** Takes one out of a stack. */
  public static Replica of(Weights stack, int index, Tree tree) {
    Map<String, NDArray> arrays = new HashMap<>();
    for (Parameter parameter : stack.learnedParameters()) {
      String name = parameter.getName();
      NDArray own = Ops.narrow(stack.get(parameter), 0, index, 1);
      if (name.equals(MarkovGate.TRANSITIONS)) {
        Contexts contexts = Contexts.of(tree);
        own = Ops.narrow(Ops.narrow(own, 1, 0, contexts.count()), 2, 0, contexts.width());
      } else if (!name.startsWith(StackedBlock.SHARED)) {
        own =
            Ops.narrow(own, 1, 0, name.startsWith(OF_BRANCHES) ? tree.branches() : tree.experts());
      }
      arrays.put(name, own);
    }
    return new Replica(tree, arrays);
  }

  /**
   * Float64 weights for {@code stack}, which has these in turn; each may be several draws. What
   * they lack is 0.
   */
  public static Weights stack(Block stack, List<Replica> replicas, NDManager manager) {
    return Weights.assemble(
        stack,
        parameter -> {
          NDArray all = manager.zeros(parameter.getShape(), DataType.FLOAT64);
          long first = 0;
          for (Replica replica : replicas) {
            NDArray own = replica.arrays.get(parameter.getName());
            if (own != null) {
              NDArray place = Ops.narrow(all, 0, first, own.size(0));
              for (int axis = 1; axis < own.getShape().dimension(); axis++) {
                place = Ops.narrow(place, axis, 0, own.size(axis));
              }
              Ops.assign(place, own);
            }
            first += replica.arrays.values().iterator().next().size(0);
          }
          return all;
        });
  }

  /** With its weights moved as an arrangement of its tree says. */
  Replica rearranged(Arrangement arrangement) {
    Map<String, NDArray> moved = new HashMap<>();
    arrays.forEach((name, array) -> {
      int[] order =
          (name.startsWith(OF_BRANCHES) ? arrangement.branches() : arrangement.experts()).toArray();
      if (name.startsWith(StackedBlock.SHARED)) {
        moved.put(name, array);
      } else if (name.equals(MarkovGate.TRANSITIONS)) {
        moved.put(name, transitions(array, arrangement));
      } else if (order.length > 0) {
        moved.put(name, Ops.take(array, 1, Host.indices(array.getManager(), order)));
      }
    });
    return new Replica(arrangement.tree(), moved);
  }

  /** The same under one gate: each copy's logit is the expert's and its side of the plane. */
  Replica splitFlat(int expert, NDArray plane) {
    int count = tree.experts();
    NDArray old =
        count == 1
            ? plane.zerosLike().reshape(1, 1, -1)
            : Objects.requireNonNull(arrays.get(OF_BRANCHES));
    Map<String, NDArray> widened = new HashMap<>(arrays);
    widened.values().removeIf(array -> array.size(1) == 0); // a sole expert's branches
    widened.put(OF_BRANCHES, old);
    widened.replaceAll(
        (name, array) -> Ops.concat(List.of(array, Ops.narrow(array, 1, expert, 1)), 1));
    NDArray logits = Objects.requireNonNull(widened.get(OF_BRANCHES));
    Ops.narrow(logits, 1, expert, 1).addi(plane);
    Ops.narrow(logits, 1, count, 1).subi(plane);
    return new Replica(Tree.flat(count + 1), widened);
  }

  /** With one expert in two copies, on either side of a {@code plane} over the gate's terms. */
  Replica split(int expert, NDArray plane) {
    NDArray half = plane.reshape(1, 1, -1);
    List<NDArray> rows = new ArrayList<>(List.of(half, half.neg()));
    if (tree.branches() > 0) {
      rows.add(0, Objects.requireNonNull(arrays.get(OF_BRANCHES)));
    }
    Map<String, NDArray> widened = new HashMap<>(arrays);
    widened.replaceAll((name, array) -> name.startsWith(OF_BRANCHES) ? withTwoMore(array) : array);
    widened.put(OF_BRANCHES, Ops.concat(rows, 1));
    return new Replica(tree, widened)
        .rearranged(Arrangement.of(tree).split(expert, tree.branches()));
  }

  private static NDArray withTwoMore(NDArray ofBranches) {
    NDArray zeros =
        ofBranches
            .getManager()
            .zeros(
                new Shape(1, 2).addAll(ofBranches.getShape().slice(2)), ofBranches.getDataType());
    return Ops.concat(List.of(ofBranches, zeros), 1);
  }

  private NDArray transitions(NDArray array, Arrangement arrangement) {
    Contexts made = Contexts.of(arrangement.tree());
    int[] cells = Contexts.of(tree).cellsOf(made, arrangement.branches().toArray());
    if (cells.length == 0) {
      return Ops.narrow(Ops.narrow(array, 1, 0, 0), 2, 0, 0);
    }
    NDArray flat = array.flatten(1, 2);
    NDArray afterZero = Ops.concat(List.of(Ops.narrow(flat, 1, 0, 1).zerosLike(), flat), 1);
    return Ops.take(
            afterZero,
            1,
            Host.indices(array.getManager(), Arrays.stream(cells).map(cell -> cell + 1).toArray()))
        .reshape(array.size(0), made.count(), made.width(), -1);
  }
}
