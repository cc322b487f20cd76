package dev.synod;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParseException;
import com.google.gson.JsonPrimitive;
import dev.synod.data.InputException;
import dev.synod.nn.Tree;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A recipe for a model: the command line's model options, by the same names. What it leaves out is
 * chosen from the data. A spec never changes; each method returns another, and throws {@link
 * InputException} for a value that is out of range.
 */
public final class Spec {
  private final Map<Option<?>, Object> values;

  private Spec(Map<Option<?>, Object> values) {
    this.values = Map.copyOf(values);
  }

  /** No options: {@code fit} races several models, and {@code compare} tries every model. */
  public static Spec defaults() {
    return new Spec(Map.of());
  }

  /** A mixture of experts. */
  public static Spec mixture() {
    return defaults().set(Option.MODEL, Choices.Model.MOE);
  }

  /** A Bayesian model average. */
  public static Spec bayesianAverage() {
    return defaults().set(Option.MODEL, Choices.Model.BMA);
  }

  /** Reads a JSON object whose keys are option names. */
  public static Spec read(Path file) {
    try {
      return parse(Files.readString(file), file.toString());
    } catch (IOException e) {
      throw InputException.of(file, e);
    }
  }

  /** Reads what {@link #toJson} writes. */
  public static Spec parse(String text) {
    return parse(text, "the spec");
  }

  private static Spec parse(String text, String source) {
    try {
      JsonElement json = Json.GSON.fromJson(text, JsonElement.class);
      if (json == null || !json.isJsonObject()) {
        throw new InputException("a spec must be one JSON object, such as {\"experts\": 4}");
      }
      return fromJson(json.getAsJsonObject());
    } catch (JsonParseException e) {
      String where =
          String.valueOf(e.getMessage()).replaceAll("(?s).*( at line \\d+ column \\d+).*", "$1");
      throw new InputException(
          source + " is not valid JSON" + (where.startsWith(" at") ? where : ""), e);
    } catch (InputException e) {
      throw new InputException(source + ": " + e.getMessage(), e);
    }
  }

  /**
   * Sets any option, such as {@code with("friction", 0.05)} or {@code with("experts", "2..8")}.
   *
   * @param option the flag without its dashes
   * @param value text as on the command line, a number, or a list
   */
  public Spec with(String option, Object value) {
    return with(Option.named(option), value);
  }

  public Spec method(Method method) {
    return set(Option.METHOD, method);
  }

  /** The number of experts, or several to choose from. */
  public Spec experts(int... counts) {
    return with(Option.EXPERTS, counts);
  }

  /** A tree of gates: {@code tree(2, 3)} has two branches of three experts each. */
  public Spec tree(int... branching) {
    return with(
        Option.EXPERTS,
        Arrays.stream(branching).mapToObj(String::valueOf).collect(Collectors.joining("x")));
  }

  /** A sparse gate that sends each row to {@code k} experts. */
  public Spec topK(int k) {
    return with(Option.TOP_K, k);
  }

  /** MLPs with hidden layers of these widths. */
  public Spec hidden(int... widths) {
    return with(Option.HIDDEN, widths);
  }

  /** The input columns. With none, the model has an intercept only. */
  public Spec features(String... columns) {
    return with(Option.FEATURES, columns);
  }

  /** The same, unless it has some. */
  public Spec featuresByDefault(String... columns) {
    return has(Option.FEATURES) ? this : features(columns);
  }

  /** The gate's columns. With none, the experts' shares are fixed. */
  public Spec gateFeatures(String... columns) {
    return with(Option.GATE_FEATURES, columns);
  }

  public Spec ignore(String... columns) {
    return with(Option.IGNORE, columns);
  }

  /** Columns whose numbers are labels. */
  public Spec categorical(String... columns) {
    return with(Option.CATEGORICAL, columns);
  }

  /** The same, added to any that it has. */
  public Spec alsoCategorical(List<String> columns) {
    return columns.isEmpty()
        ? this
        : set(
            Option.CATEGORICAL,
            Stream.concat(getOr(Option.CATEGORICAL, List.of()).stream(), columns.stream())
                .distinct()
                .toList());
  }

  /** Rows are steps in time, and so many earlier targets are inputs. */
  public Spec lags(int count) {
    return with(Option.LAGS, count);
  }

  /** The column that names each sequence. */
  public Spec sequence(String column) {
    return with(Option.SEQUENCE, column);
  }

  public Spec priorSd(double sd) {
    return with(Option.PRIOR_SD, sd);
  }

  public Spec restarts(int restarts) {
    return with(Option.RESTARTS, restarts);
  }

  public Spec epochs(int epochs) {
    return with(Option.EPOCHS, epochs);
  }

  public Spec batch(int rows) {
    return with(Option.BATCH, rows);
  }

  public Spec learningRate(double rate) {
    return with(Option.LEARNING_RATE, rate);
  }

  public Spec seed(long seed) {
    return set(Option.SEED, seed);
  }

  /** With each name in its lists of columns replaced by any number of others. */
  public Spec mapColumns(Function<String, List<String>> change) {
    Spec changed = this;
    for (Option<List<String>> option :
        List.of(Option.FEATURES, Option.GATE_FEATURES, Option.IGNORE, Option.CATEGORICAL)) {
      if (has(option)) {
        changed =
            changed.set(option, get(option).stream().map(change).flatMap(List::stream).toList());
      }
    }
    return changed;
  }

  /** The options that are set, as {@link #read} takes them. */
  public String toJson() {
    return Json.GSON.toJson(json());
  }

  @Override
  public String toString() {
    return json().toString();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Spec spec && values.equals(spec.values);
  }

  @Override
  public int hashCode() {
    return values.hashCode();
  }

  static Spec fromJson(JsonObject json) {
    Spec spec = defaults();
    for (Map.Entry<String, JsonElement> entry : json.entrySet()) {
      spec = spec.with(entry.getKey(), entry.getValue());
    }
    return spec;
  }

  JsonObject json() {
    JsonObject json = new JsonObject();
    given().forEach(option -> json.add(option.name(), Json.GSON.toJsonTree(get(option))));
    return json;
  }

  List<Option<?>> given() {
    return Option.all().stream().filter(this::has).toList();
  }

  /** The most experts in any of {@link Option#EXPERTS}; 1 if it is absent. */
  int mostExperts() {
    return getOr(Option.EXPERTS, List.of()).stream().mapToInt(Tree::experts).max().orElse(1);
  }

  /** Whether a group's rows share an expert. */
  boolean hasLatentClasses() {
    return has(Option.GROUP) && !is(Option.METHOD, Method.RACE);
  }

  /** Whether the gate models its inputs. */
  boolean hasRegions() {
    return is(Option.GATE, Choices.Gate.LOCALIZED)
        || is(Option.GATE, Choices.Gate.DIRICHLET_PROCESS);
  }

  /** Whether the gate remembers earlier rows. */
  boolean hasMemory() {
    return is(Option.GATE, Choices.Gate.MARKOV) || is(Option.GATE, Choices.Gate.RECURRENT);
  }

  /** Whether rows are steps in time, each with its own target. */
  boolean isSeries() {
    return has(Option.LAGS) || hasMemory();
  }

  /** Whether each sequence has one class. */
  boolean isWhole() {
    return has(Option.SEQUENCE) && !isSeries();
  }

  boolean isOrdered() {
    return isSeries() || isWhole();
  }

  /** Whether a prediction depends on other rows, even given its lags. */
  boolean readsInOrder() {
    return hasMemory() || isWhole();
  }

  boolean hasNestedGates() {
    return !getOr(Option.EXPERTS, List.of()).stream().allMatch(Tree::isFlat);
  }

  boolean has(Option<?> option) {
    return values.containsKey(option);
  }

  <T> boolean is(Option<T> option, T value) {
    return value.equals(values.get(option));
  }

  @SuppressWarnings("unchecked") // set is the only way in
  <T> @Nullable T find(Option<T> option) {
    return (T) values.get(option);
  }

  <T> T get(Option<T> option) {
    return Objects.requireNonNull(find(option), option::toString);
  }

  <T> T getOr(Option<T> option, T otherwise) {
    return has(option) ? get(option) : otherwise;
  }

  <T> Spec set(Option<T> option, T value) {
    Map<Option<?>, Object> changed = new HashMap<>(values);
    changed.put(option, value);
    return new Spec(changed);
  }

  /** Sets an option only if it is absent. */
  <T> Spec orDefault(Option<T> option, T value) {
    return has(option) ? this : set(option, value);
  }

  /** The same, and only if it applies. */
  <T> Spec orDefaultIfApplies(Option<T> option, T value) {
    return option.appliesTo(this) ? orDefault(option, value) : this;
  }

  Spec without(Option<?> option) {
    Map<Option<?>, Object> changed = new HashMap<>(values);
    changed.remove(option);
    return new Spec(changed);
  }

  private <T> Spec with(Option<T> option, Object value) {
    JsonElement json =
        value instanceof Number ? new JsonPrimitive(value.toString()) : Json.GSON.toJsonTree(value);
    return set(option, option.read(json));
  }
}
