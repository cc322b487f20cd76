package dev.synod.infer;

import ai.djl.ndarray.NDArray;
import dev.synod.data.InputException;
import dev.synod.data.SafeFile;
import dev.synod.tensor.Host;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Scope;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.function.Consumer;
import java.util.zip.CRC32C;
import java.util.zip.CheckedInputStream;
import java.util.zip.CheckedOutputStream;

/**
 * A {@link State} on disk: numbers and arrays in the order that they were named, then a checksum.
 * Arrays go a piece at a time, so their size has no limit and costs no heap.
 */
final class StateFile {
  private static final long MAGIC = 0x53796e6f64433031L; // "SynodC01"
  private static final long VALUES_PER_PIECE = 1 << 20;

  private StateFile() {}

  /** Writes the file, whole or not at all. */
  static void write(Path file, Consumer<State> contents) {
    SafeFile.write(
        file,
        raw -> {
          CheckedOutputStream checked = new CheckedOutputStream(raw, new CRC32C());
          DataOutputStream out = new DataOutputStream(checked);
          out.writeLong(MAGIC);
          try {
            contents.accept(new Writing(out));
          } catch (UncheckedIOException e) {
            throw e.getCause();
          }
          out.writeLong(checked.getChecksum().getValue());
        });
  }

  /** Changes nothing unless the file is whole. */
  static void read(Path file, Consumer<State> contents) {
    read(file, contents, true);
  }

  /** Fails, changing nothing, unless the file has the arrays that {@code contents} names. */
  static void requireFit(Path file, Consumer<State> contents) {
    read(file, contents, false);
  }

  private static void read(Path file, Consumer<State> contents, boolean taking) {
    try {
      verify(file);
      try (DataInputStream in =
          new DataInputStream(new BufferedInputStream(Files.newInputStream(file)))) {
        in.skipNBytes(Long.BYTES);
        contents.accept(new Reading(in, file, taking));
        if (in.readNBytes(Long.BYTES + 1).length != Long.BYTES) {
          throw ofAnotherModel(file);
        }
      }
    } catch (IOException e) {
      throw InputException.of(file, e);
    }
  }

  private static void verify(Path file) throws IOException {
    long length = Files.size(file) - 2 * Long.BYTES;
    try (CheckedInputStream checked =
        new CheckedInputStream(Files.newInputStream(file), new CRC32C())) {
      DataInputStream in = new DataInputStream(checked);
      boolean whole = length >= 0 && in.readLong() == MAGIC;
      byte[] buffer = new byte[1 << 20];
      for (long left = length; whole && left > 0; left -= buffer.length) {
        in.readFully(buffer, 0, (int) Math.min(left, buffer.length));
      }
      if (!whole || checked.getChecksum().getValue() != in.readLong()) {
        throw new InputException(
            file + " is damaged, or is not a checkpoint of this version of Synod");
      }
    }
  }

  private static InputException ofAnotherModel(Path file) {
    return new InputException(file + " is the checkpoint of another model");
  }

  private static long[] layout(NDArray array) {
    return array.getShape().add(array.getDataType().getNumOfBytes()).getShape();
  }

  private interface Piece {
    void accept(NDArray view) throws IOException;
  }

  private static void inPieces(NDArray array, Piece work) {
    for (long from = 0; from < array.size(); from += VALUES_PER_PIECE) {
      long start = from;
      Scope.run(() -> {
        try {
          work.accept(
              Ops.narrow(
                  Ops.flatView(array), 0, start, Math.min(VALUES_PER_PIECE, array.size() - start)));
        } catch (IOException e) {
          throw new UncheckedIOException(e);
        }
      });
    }
  }

  private record Writing(DataOutputStream out) implements State {
    @Override
    public long[] numbers(long... values) {
      try {
        out.writeLong(values.length);
        for (long value : values) {
          out.writeLong(value);
        }
        return values;
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    @Override
    public void array(NDArray array) {
      numbers(layout(array));
      inPieces(array, view -> out.write(Host.bytes(view)));
    }
  }

  private record Reading(DataInputStream in, Path file, boolean taking) implements State {
    @Override
    public long[] numbers(long... values) {
      long[] saved = next();
      return taking ? saved : values;
    }

    private long[] next() {
      try {
        long count = in.readLong();
        if (count < 0 || count > Files.size(file) / Long.BYTES) {
          throw ofAnotherModel(file);
        }
        long[] saved = new long[(int) count];
        for (int i = 0; i < saved.length; i++) {
          saved[i] = in.readLong();
        }
        return saved;
      } catch (EOFException e) {
        throw ofAnotherModel(file);
      } catch (IOException e) {
        throw InputException.of(file, e);
      }
    }

    @Override
    public void array(NDArray array) {
      if (!Arrays.equals(next(), layout(array))) {
        throw ofAnotherModel(file);
      }
      inPieces(
          array,
          view -> {
            int bytes = (int) view.size() * view.getDataType().getNumOfBytes();
            if (taking) {
              Host.overwrite(view, in.readNBytes(bytes));
            } else {
              in.skipNBytes(bytes);
            }
          });
    }
  }
}
