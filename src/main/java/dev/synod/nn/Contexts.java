package dev.synod.nn;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/**
 * What each gate of a tree can remember of the last step: that the path did not pass it, or which
 * of its branches the path took. Each is a context, with a softmax of its own. They are numbered in
 * that order, gate by gate.
 *
 * @param nodes the gates, parents first
 */
public record Contexts(List<Node> nodes) {
  /**
   * One gate.
   *
   * @param entry its first context
   * @param branches their numbers in the tree
   * @param bounds the first expert under each branch, and then the end
   */
  public record Node(int entry, List<Integer> branches, List<Integer> bounds) {
    public int width() {
      return branches.size();
    }

    /** The position of the branch that leads to an expert; -1 if none does. */
    int toward(int expert) {
      return expert >= bounds.get(width())
          ? -1
          : (int) bounds.stream().filter(bound -> bound <= expert).count() - 1;
    }
  }

  public static Contexts of(Tree tree) {
    List<Node> nodes = new ArrayList<>();
    tree.visit((gate, branches, firstExperts) ->
        nodes.add(
            new Node(
                new Contexts(nodes).count(),
                Arrays.stream(branches).boxed().toList(),
                IntStream.concat(
                        Arrays.stream(firstExperts), IntStream.of(firstExperts[0] + gate.experts()))
                    .boxed()
                    .toList())));
    return new Contexts(List.copyOf(nodes));
  }

  public int count() {
    return nodes.stream().mapToInt(node -> 1 + node.width()).sum();
  }

  /** The most branches of one gate. */
  public int width() {
    return nodes.stream().mapToInt(Node::width).max().orElse(0);
  }

  /**
   * For each cell, by context and then branch, of a tree that was made from this one: the cell here
   * that it was. One that is no branch gets -1.
   *
   * @param old the number that each of its branches had here
   */
  public int[] cellsOf(Contexts made, int[] old) {
    int[] cells = new int[made.count() * made.width()];
    Arrays.fill(cells, -1);
    for (Node node : made.nodes) {
      Node was =
          nodes.stream()
              .filter(each -> each.branches.contains(old[node.branches.get(0)]))
              .findAny()
              .orElseThrow();
      IntUnaryOperator position = i -> i < 0 ? -1 : was.branches.indexOf(old[node.branches.get(i)]);
      for (int from = -1; from < node.width(); from++) {
        for (int to = 0; to < node.width(); to++) {
          cells[(node.entry + 1 + from) * made.width() + to] =
              (was.entry + 1 + position.applyAsInt(from)) * width() + position.applyAsInt(to);
        }
      }
    }
    return cells;
  }
}
