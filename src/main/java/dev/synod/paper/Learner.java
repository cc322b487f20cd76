package dev.synod.paper;

import java.util.List;

/** A way of fitting trials, which puts the library's blocks and trainers together. */
interface Learner {
  /** A result for each of the stack's trials, in order. */
  List<Result> run(Stack stack);

  /** Roughly how long a stack takes, in steps of a small model. It orders the work. */
  double cost(List<Trial> stack);

  /** Whether trials can be replicas of one stack. */
  default boolean stacks() {
    return true;
  }
}
