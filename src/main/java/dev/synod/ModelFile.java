package dev.synod;

import static java.nio.charset.StandardCharsets.UTF_8;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import com.google.gson.JsonObject;
import dev.synod.data.Encoding;
import dev.synod.data.Feature;
import dev.synod.data.InputDistribution;
import dev.synod.data.InputException;
import dev.synod.data.Notation;
import dev.synod.data.SafeFile;
import dev.synod.inspect.Checks;
import dev.synod.inspect.History;
import dev.synod.model.ArraySource;
import dev.synod.nn.Tree;
import dev.synod.tensor.DeviceException;
import dev.synod.tensor.Host;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.zip.CRC32;
import java.util.zip.ZipEntry;
import java.util.zip.ZipException;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;
import org.jspecify.annotations.Nullable;

/** A saved model: a zip of {@code model.json} and safetensors weights. See docs/model-format.md. */
final class ModelFile {
  static final int FORMAT = 2;

  private static final String CARD = "model.json";
  private static final String WEIGHTS = "weights.safetensors";

  private static final int MOST_CARD_BYTES = 500_000_000;
  private static final int MOST_WEIGHT_BYTES = 2_100_000_000;

  private ModelFile() {}

  /** The layout of {@code model.json}. */
  private record Saved(
      int format,
      String libraryVersion,
      long seed,
      String dataHash,
      JsonObject spec,
      @Nullable List<String> trees,
      @Nullable List<SavedMember> members,
      Encoding encoding,
      Map<String, Notation> notations,
      List<InputDistribution> inputs,
      List<Double> lagCorrections,
      Summary summary,
      Checks checks,
      History history,
      List<String> notices) {}

  private record SavedMember(
      JsonObject spec,
      @Nullable List<String> trees,
      double weight,
      List<Integer> expertInputs,
      List<Integer> gateInputs) {
    static SavedMember of(Member member) {
      return new SavedMember(
          member.spec().json(),
          names(member.drawn()),
          member.weight(),
          member.expertInputs(),
          member.gateInputs());
    }

    Member restore() {
      if (!(weight > 0 && weight <= 1)) {
        throw new IllegalArgumentException("a member's weight is " + weight);
      }
      return new Member(Spec.fromJson(spec), parse(trees), weight, expertInputs, gateInputs);
    }
  }

  private static @Nullable List<String> names(List<Tree> trees) {
    return trees.isEmpty() ? null : trees.stream().map(Tree::toString).toList();
  }

  private static List<Tree> parse(@Nullable List<String> names) {
    return names == null
        ? List.of()
        : names.stream().map(text -> Tree.parse(text, Values.MOST_EXPERTS)).toList();
  }

  static void write(Path file, Card card, Map<String, NDArray> arrays) {
    NDList named = Host.named(arrays);
    Saved saved =
        new Saved(
            FORMAT,
            card.libraryVersion(),
            card.spec().get(Option.SEED),
            card.dataHash(),
            card.spec().json(),
            names(card.drawn()),
            card.members().isEmpty() ? null : card.members().stream().map(SavedMember::of).toList(),
            card.encoding(),
            card.notations(),
            card.inputs(),
            card.lagCorrections(),
            card.summary(),
            card.checks(),
            card.history(),
            card.notices());
    SafeFile.write(
        file,
        out -> {
          ZipOutputStream zip = new ZipOutputStream(out);
          zip.putNextEntry(new ZipEntry(CARD));
          zip.write(Json.GSON.toJson(saved).getBytes(UTF_8));
          zip.putNextEntry(new ZipEntry(WEIGHTS));
          named.encode(zip, NDList.Encoding.SAFETENSORS);
          zip.finish();
        });
  }

  static FittedModel read(Synod synod, Path file) {
    byte[] json;
    byte[] weights;
    try (ZipFile zip = new ZipFile(file.toFile())) {
      json = entry(zip, CARD, MOST_CARD_BYTES);
      requireKnownFormat(file, json);
      weights = entry(zip, WEIGHTS, MOST_WEIGHT_BYTES);
    } catch (ZipException | EOFException e) {
      throw damaged(file, e);
    } catch (IOException e) {
      throw InputException.of(file, e);
    }
    synod.resolvedDevice(); // an engine that cannot start is not the file's fault
    try {
      Saved saved = Json.GSON.fromJson(new String(json, UTF_8), Saved.class);
      Encoding encoding = Objects.requireNonNull(saved.encoding, "no encoding");
      boolean isFormat1 = saved.format == 1;
      Card card =
          new Card(
              Spec.fromJson(saved.spec),
              parse(saved.trees),
              saved.members == null
                  ? List.of()
                  : saved.members.stream().map(SavedMember::restore).toList(),
              encoding,
              isFormat1
                  ? migrateNotations(encoding)
                  : new TreeMap<>(Objects.requireNonNull(saved.notations, "no notations")),
              isFormat1
                  ? InputDistribution.approximate(encoding)
                  : List.copyOf(Objects.requireNonNull(saved.inputs, "no inputs")),
              isFormat1
                  ? List.of()
                  : List.copyOf(Objects.requireNonNull(saved.lagCorrections, "no lagCorrections")),
              Objects.requireNonNull(saved.summary, "no summary"),
              Objects.requireNonNull(saved.checks, "no checks"),
              Objects.requireNonNull(saved.history, "no history"),
              List.copyOf(Objects.requireNonNull(saved.notices, "no notices")),
              saved.dataHash,
              saved.libraryVersion);
      // Not the rules of fitting, which may tighten: the arrays must only fit what the spec builds.
      if (card.encoding().target().isNumber()
          == (card.spec().is(Option.FAMILY, Choices.Family.BERNOULLI)
              || card.spec().is(Option.FAMILY, Choices.Family.CATEGORICAL))) {
        throw new IllegalArgumentException("its family does not suit its target");
      }
      int correctionCount =
          LagPosterior.DRAW_COUNT * encoding.targets().size() * encoding.expertInputs().size();
      if (!card.lagCorrections().isEmpty() && card.lagCorrections().size() != correctionCount) {
        throw new IllegalArgumentException("lagCorrections does not fit the encoding");
      }
      Synod selected = synod.selectDevice(() -> Workload.estimatePrediction(card));
      return selected.compute(() -> build(selected, card, weights));
    } catch (DeviceException e) {
      throw e;
    } catch (RuntimeException e) {
      throw damaged(file, e);
    }
  }

  /** Format 1 read no plain number as a date, and two-digit years from 1950. */
  private static Map<String, Notation> migrateNotations(Encoding encoding) {
    Map<String, Notation> notations = new TreeMap<>();
    encoding.targetColumns().forEach(column -> notations.put(column, Notation.UNSETTLED));
    encoding
        .features()
        .forEach(feature ->
            notations.put(
                feature.column(),
                feature.kind() == Feature.Kind.DATES
                    ? Notation.ofDates(null, 1950)
                    : Notation.UNSETTLED));
    return notations;
  }

  private static void requireKnownFormat(Path file, byte[] json) {
    int format;
    try {
      format =
          Json.GSON.fromJson(new String(json, UTF_8), JsonObject.class).get("format").getAsInt();
    } catch (RuntimeException e) {
      throw damaged(file, new IOException(CARD + " gives no format version", e));
    }
    if (format < 1 || format > FORMAT) {
      throw new InputException(
          "%s has model format %d, and Synod %s reads formats 1 to %d; a newer Synod may open it"
              .formatted(file, format, Synod.version(), FORMAT));
    }
  }

  private static FittedModel build(Synod synod, Card card, byte[] weights) {
    Set<String> unread = new TreeSet<>();
    FittedModel model =
        new FittedModel(synod, card, manager -> arrays(NDList.decode(manager, weights), unread));
    if (!unread.isEmpty()) {
      model.close();
      throw new IllegalArgumentException(unread.iterator().next() + " does not fit the spec");
    }
    return model;
  }

  private static ArraySource arrays(NDList arrays, Set<String> unread) {
    arrays.forEach(array -> unread.add(array.getName()));
    return (name, shape, type) -> {
      NDArray array = unread.remove(name) ? arrays.get(name) : null;
      if (array == null || !array.getShape().equals(shape) || array.getDataType() != type) {
        throw new IllegalArgumentException(name + " is absent or does not fit the spec");
      }
      if (Host.doubles(array.isNaN().logicalOr(array.isInfinite()).any())[0] != 0) {
        throw new IllegalArgumentException(name + " is not finite");
      }
      return Host.own(array);
    };
  }

  private static byte[] entry(ZipFile zip, String name, int most) throws IOException {
    ZipEntry entry = zip.getEntry(name);
    if (entry == null) {
      throw new ZipException("it has no " + name);
    }
    if (entry.getSize() < 0 || entry.getSize() > most) {
      throw new InputException(
          "%s: its %s holds %d bytes, and the limit is %d"
              .formatted(zip.getName(), name, entry.getSize(), most));
    }
    try (InputStream in = zip.getInputStream(entry)) {
      byte[] bytes = in.readNBytes((int) entry.getSize());
      CRC32 checksum = new CRC32();
      checksum.update(bytes);
      if (checksum.getValue() != entry.getCrc()) { // ZipFile does not look
        throw new ZipException(name + " fails its checksum");
      }
      return bytes;
    }
  }

  private static InputException damaged(Path file, Exception cause) {
    String detail = String.valueOf(cause.getMessage()).lines().findFirst().orElse("");
    return new InputException(file + " is damaged or is not a Synod model (" + detail + ")", cause);
  }
}
