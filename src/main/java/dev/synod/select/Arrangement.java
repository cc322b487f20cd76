package dev.synod.select;

import dev.synod.nn.Tree;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A tree whose experts and branches remember their numbers, so that weights can follow when it is
 * pruned, grown or put in order.
 *
 * @param expert meaningless above the leaves
 * @param branch meaningless at the root
 */
record Arrangement(int expert, int branch, List<Arrangement> children) {
  static Arrangement of(Tree tree) {
    return of(tree, 0, -1);
  }

  Tree tree() {
    return new Tree(children.stream().map(Arrangement::tree).toList());
  }

  /** The experts' old numbers, in their new order. */
  IntStream experts() {
    return children.isEmpty()
        ? IntStream.of(expert)
        : children.stream().flatMapToInt(Arrangement::experts);
  }

  /** The same for the branches. */
  IntStream branches() {
    return children.stream()
        .flatMapToInt(child -> IntStream.concat(IntStream.of(child.branch), child.branches()));
  }

  /**
   * Without some experts, of which one must remain. A gate that is left with one branch goes too.
   */
  Arrangement without(Collection<Integer> dropped) {
    List<Arrangement> kept =
        children.stream()
            .filter(child -> !child.experts().allMatch(dropped::contains))
            .map(child -> child.without(dropped))
            .toList();
    return kept.size() == 1
        ? new Arrangement(kept.get(0).expert, branch, kept.get(0).children)
        : new Arrangement(expert, branch, kept);
  }

  /** With a gate over two copies of one expert, whose branches are {@code first} and the next. */
  Arrangement split(int parted, int first) {
    List<Arrangement> below =
        children.isEmpty() && expert == parted
            ? List.of(
                new Arrangement(expert, first, List.of()),
                new Arrangement(expert, first + 1, List.of()))
            : children.stream().map(child -> child.split(parted, first)).toList();
    return new Arrangement(expert, branch, below);
  }

  /** With each gate's branches in order of their experts' total mass, greatest first. */
  Arrangement sorted(List<Double> mass) {
    return new Arrangement(
        expert,
        branch,
        children.stream()
            .map(child -> child.sorted(mass))
            .sorted(
                Comparator.comparingDouble(child -> -child.experts().mapToDouble(mass::get).sum()))
            .toList());
  }

  private static Arrangement of(Tree tree, int firstExpert, int branch) {
    List<Arrangement> children = new ArrayList<>();
    int expert = firstExpert;
    int next = branch + 1;
    for (Tree child : tree.children()) {
      children.add(of(child, expert, next));
      expert += child.experts();
      next += 1 + child.branches();
    }
    return new Arrangement(firstExpert, branch, children);
  }
}
