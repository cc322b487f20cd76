package dev.synod.nn;

import ai.djl.MalformedModelException;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.nn.Block;
import ai.djl.nn.Parameter;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Reads a layer's parameters from DJL's stream format. DJL's own loader accepts any shape; this one
 * replaces the parameters only if all of them match.
 */
final class LayerLoader {
  // DJL writes this char before each parameter, and a nonzero version byte before each block.
  private static final char PARAMETER_MARK = 'P';

  private final NDManager manager;
  private final DataInputStream stream;
  private final Map<Parameter, NDArray> loaded = new LinkedHashMap<>();

  LayerLoader(NDManager manager, DataInputStream stream) {
    this.manager = manager;
    this.stream = stream;
  }

  /** Loads {@code blocks}, which come next in the stream. */
  void loadBlocks(StackedBlock... blocks) throws IOException, MalformedModelException {
    try {
      for (StackedBlock block : blocks) {
        readBlock(block);
      }
    } catch (IOException | MalformedModelException | RuntimeException e) {
      loaded.values().forEach(NDArray::close);
      throw e;
    }
    loaded.forEach((parameter, array) -> {
      parameter.close();
      parameter.setShape(null); // setArray refuses a parameter that has a shape
      parameter.setArray(array);
    });
  }

  private void readBlock(StackedBlock block) throws IOException, MalformedModelException {
    try {
      block.readMetadata(stream);
    } catch (MalformedModelException e) { // a flat gate has parameters where two-level has blocks
      throw new MalformedModelException("the saved MixtureLayer has another gate", e);
    }
    for (Parameter parameter : block.getDirectParameters().values()) {
      readParameter(parameter);
    }
    if (block.getChildren().isEmpty()) {
      rejectExtraParameter();
    }
    for (Block child : block.getChildren().values()) {
      readBlock((StackedBlock) child);
    }
  }

  private void readParameter(Parameter expected) throws IOException, MalformedModelException {
    Parameter saved =
        Parameter.builder().setName(expected.getName()).setType(expected.getType()).build();
    try {
      saved.load(manager, stream);
    } catch (MalformedModelException | EOFException e) {
      throw new MalformedModelException(
          "the saved MixtureLayer has no parameter " + expected.getName(), e);
    }
    loaded.put(expected, saved.getArray());
    if (!saved.getShape().equals(expected.getShape())) {
      throw new MalformedModelException(
          "%s has shape %s in the saved MixtureLayer and %s in this one"
              .formatted(expected.getName(), saved.getShape(), expected.getShape()));
    }
  }

  private void rejectExtraParameter() throws IOException, MalformedModelException {
    if (!stream.markSupported()) { // the streams of DJL's models support it
      return;
    }
    stream.mark(Character.BYTES);
    if (stream.read() == 0 && stream.read() == PARAMETER_MARK) {
      stream.readByte(); // the parameter's version
      throw new MalformedModelException(
          "the saved MixtureLayer has a parameter " + stream.readUTF() + ", and this one does not");
    }
    stream.reset();
  }
}
