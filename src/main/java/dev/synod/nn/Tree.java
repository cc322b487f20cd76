package dev.synod.nn;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/**
 * An arrangement of experts: one expert, or a gate over two or more branches. Experts are numbered
 * from left to right, and branches in the order of a walk from the root, parents first.
 *
 * <p>In text, {@code 3} is a gate over three experts, {@code 2x3} is a gate over two of those, and
 * {@code (1+2x2)} is a gate over unlike branches.
 */
public record Tree(List<Tree> children) {
  public static final Tree EXPERT = new Tree(List.of());

  /** The most experts under more than one level of gates. */
  public static final int MOST_NESTED = 256;

  /** Receives the branches of one gate. */
  @FunctionalInterface
  public interface Visitor {
    /**
     * {@code branches} are their numbers, and {@code firstExperts} that of each one's first expert.
     */
    void gate(Tree tree, int[] branches, int[] firstExperts);
  }

  /** One gate over so many experts; with one, no gate. */
  public static Tree flat(int experts) {
    return repeat(experts, EXPERT);
  }

  /**
   * Reads the text form.
   *
   * @throws NumberFormatException if it is not one, or has more than {@code most} experts
   */
  public static Tree parse(String text, int most) {
    String form = text.strip().toLowerCase(Locale.ROOT);
    Tree tree;
    if (form.length() > 4 * MOST_NESTED) {
      throw new NumberFormatException("too long");
    } else if (form.startsWith("(") && form.endsWith(")")) {
      List<Tree> children =
          summands(form.substring(1, form.length() - 1)).stream()
              .map(part -> parse(part, MOST_NESTED))
              .toList();
      tree = children.size() == 1 ? children.get(0) : new Tree(children);
    } else {
      String[] factors = form.split("x", 2);
      int count = Integer.parseInt(factors[0].strip());
      if (count < 1 || count > most) {
        throw new NumberFormatException(count + " is out of range");
      }
      tree = repeat(count, factors.length == 1 ? EXPERT : parse(factors[1], MOST_NESTED / count));
    }
    if (tree.experts() > (tree.isFlat() ? most : Math.min(most, MOST_NESTED))) {
      throw new NumberFormatException(text + " has too many experts");
    }
    return tree;
  }

  public int experts() {
    return children.isEmpty() ? 1 : children.stream().mapToInt(Tree::experts).sum();
  }

  /** The branches of all the gates. */
  public int branches() {
    return children.stream().mapToInt(child -> 1 + child.branches()).sum();
  }

  /** Whether there is at most one gate. */
  public boolean isFlat() {
    return children.stream().allMatch(EXPERT::equals);
  }

  /** Visits every gate, parents first. */
  public void visit(Visitor visitor) {
    visit(visitor, 0, 0);
  }

  @Override
  public String toString() {
    if (isFlat()) {
      return Integer.toString(experts());
    }
    return children.stream().distinct().count() == 1
        ? children.size() + "x" + children.get(0)
        : children.stream().map(Tree::toString).collect(Collectors.joining("+", "(", ")"));
  }

  private void visit(Visitor visitor, int firstBranch, int firstExpert) {
    int[] branches = new int[children.size()];
    int[] experts = new int[children.size()];
    for (int i = 0; i < branches.length; i++) {
      branches[i] = i == 0 ? firstBranch : branches[i - 1] + 1 + children.get(i - 1).branches();
      experts[i] = i == 0 ? firstExpert : experts[i - 1] + children.get(i - 1).experts();
    }
    if (branches.length > 0) {
      visitor.gate(this, branches, experts);
    }
    for (int i = 0; i < branches.length; i++) {
      children.get(i).visit(visitor, branches[i] + 1, experts[i]);
    }
  }

  private static Tree repeat(int times, Tree child) {
    return times == 1 ? child : new Tree(Collections.nCopies(times, child));
  }

  /** Splits at each plus sign that is outside parentheses. */
  private static List<String> summands(String text) {
    List<String> parts = new ArrayList<>();
    int depth = 0;
    int start = 0;
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      depth += c == '(' ? 1 : c == ')' ? -1 : 0;
      if (c == '+' && depth == 0) {
        parts.add(text.substring(start, i));
        start = i + 1;
      }
    }
    parts.add(text.substring(start));
    return parts;
  }
}
