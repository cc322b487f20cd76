package dev.synod.model;

import ai.djl.ndarray.NDArray;
import ai.djl.nn.Block;
import ai.djl.training.ParameterStore;
import dev.synod.data.Rows;

/**
 * A stack in which each row has a hidden expert: all that a sweep knows of a model. Answers are
 * {@code [replicas, experts, rows]}.
 */
public interface Latent extends Block {
  /** See {@code Gate.logJoint}. */
  NDArray logGate(ParameterStore store, NDArray x);

  /** The same given the inputs, which differs for a gate that models them. */
  NDArray logWeights(ParameterStore store, NDArray x);

  /** Every expert's log density of the targets. */
  NDArray logExperts(ParameterStore store, Rows rows);

  Inputs inputs();

  /** How many of a replica's numbers shape its predictions, if it uses {@code count} experts. */
  long freeParameters(int count);

  /** Roughly how many values one replica holds in memory for one row. */
  long valuesPerRow();
}
