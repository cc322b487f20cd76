package dev.synod.data;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import dev.synod.tensor.Host;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;

/** Encoded rows on the host. */
public final class Matrix implements Serializable {
  private static final long serialVersionUID = 1L;

  /** The most rows times terms: a buffer holds under 2 GiB. */
  public static final int MOST_VALUES = 500_000_000;

  private static final int FAR_SDS = 25;

  private final float[] terms; // row by row
  private final double[] targets; // one target after another
  private final int rows;

  Matrix(float[] terms, double[] targets, int rows) {
    this.terms = terms;
    this.targets = targets;
    this.rows = rows;
  }

  public int rows() {
    return rows;
  }

  public int width() {
    return terms.length / rows();
  }

  /** The values of the only target, or the first. */
  public double[] targets() {
    return Arrays.copyOf(targets, rows);
  }

  /** The rows with a term or a target over {@value #FAR_SDS} sds out, under a resistant scale. */
  public int[] findFarRows() {
    int width = width();
    BitSet far = new BitSet();
    IntStream.range(0, terms.length)
        .filter(i -> Math.abs(terms[i]) > FAR_SDS)
        .forEach(i -> far.set(i / width));
    IntStream.range(0, targets.length)
        .filter(i -> Math.abs(targets[i]) > FAR_SDS)
        .forEach(i -> far.set(i % rows));
    return far.stream().toArray();
  }

  float getTerm(int row, int index) {
    return terms[row * width() + index];
  }

  /** Some of the rows. */
  public Matrix select(int[] chosen) {
    float[] some = new float[chosen.length * width()];
    for (int i = 0; i < chosen.length; i++) {
      System.arraycopy(terms, chosen[i] * width(), some, i * width(), width());
    }
    double[] theirs = new double[targets.length / rows * chosen.length];
    Arrays.setAll(theirs, i -> targets[i / chosen.length * rows + chosen[i % chosen.length]]);
    return new Matrix(some, theirs, chosen.length);
  }

  /** The rows of several in turn. */
  public static Matrix join(List<Matrix> parts) {
    int rows = parts.stream().mapToInt(Matrix::rows).sum();
    Matrix first = parts.get(0);
    int count = first.targets.length / first.rows;
    Matrix joined =
        new Matrix(
            new float[Math.multiplyExact(rows, first.width())], new double[rows * count], rows);
    int start = 0;
    for (Matrix part : parts) {
      System.arraycopy(part.terms, 0, joined.terms, start * first.width(), part.terms.length);
      for (int i = 0; i < count; i++) {
        System.arraycopy(part.targets, i * part.rows, joined.targets, i * rows + start, part.rows);
      }
      start += part.rows;
    }
    return joined;
  }

  /** The same terms with other targets. */
  public Matrix withTargets(double[] others) {
    return new Matrix(terms, others, rows);
  }

  /** A copy on the manager's device, with float32 terms and targets of the given type. */
  public Rows upload(NDManager manager, DataType targetType) {
    NDArray y =
        Host.upload(manager, targets, 1, targets.length / rows, rows).toType(targetType, false);
    return new Rows(Host.upload(manager, terms, 1, rows(), width()).swapAxes(1, 2), y);
  }

  /** The same for rows with the same terms, and all but never for others. */
  long hashOfTerms(int row) {
    int width = width();
    long hash = 0;
    for (int i = row * width; i < (row + 1) * width; i++) {
      hash = Long.rotateLeft((hash + Float.floatToIntBits(terms[i])) * 0x9E3779B97F4A7C15L, 29);
    }
    return hash;
  }

  /** The SHA-256 of the values, which does not depend on how the file was laid out. */
  public String hash() {
    MessageDigest digest;
    try {
      digest = MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError("every JVM has SHA-256", e);
    }
    ByteBuffer row =
        ByteBuffer.allocate(Float.BYTES * width() + Double.BYTES * (targets.length / rows));
    for (int i = 0; i < rows(); i++) {
      row.asFloatBuffer().put(terms, i * width(), width());
      for (int target = 0; target < targets.length / rows; target++) {
        row.putDouble(Float.BYTES * width() + Double.BYTES * target, targets[target * rows + i]);
      }
      digest.update(row.array());
    }
    return HexFormat.of().formatHex(digest.digest());
  }
}
