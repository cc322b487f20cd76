package dev.synod.model;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;

/** Supplies a saved model's arrays, and fails if one is not as expected. */
@FunctionalInterface
public interface ArraySource {
  NDArray get(String name, Shape shape, DataType type);
}
