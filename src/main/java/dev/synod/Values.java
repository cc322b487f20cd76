package dev.synod;

import com.google.gson.JsonElement;
import dev.synod.data.Cells;
import dev.synod.nn.Tree;
import dev.synod.select.Candidates;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.DoublePredicate;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The values that an option accepts.
 *
 * @param label a placeholder for help text
 * @param expected completes "must be ..."
 * @param reader takes the text of a flag or a value from JSON; it gives null or throws {@link
 *     NumberFormatException} if that is not acceptable
 */
record Values<T>(String label, String expected, Function<JsonElement, @Nullable T> reader) {
  static final int MOST_EXPERTS = 65_536;
  private static final int WIDEST_LAYER = 8_192;

  static <E extends Enum<E>> Values<E> oneOf(E[] choices) {
    String names = Arrays.stream(choices).map(Choices::name).collect(Collectors.joining("|"));
    return new Values<>(
        names,
        "one of " + names.replace("|", ", "),
        json ->
            Arrays.stream(choices)
                .filter(choice -> Choices.name(choice).equalsIgnoreCase(text(json)))
                .findAny()
                .orElse(null));
  }

  static Values<Integer> whole(int least, int most) {
    return new Values<>(
        "N",
        "a whole number from " + least + " to " + most,
        json -> whole(text(json), least, most));
  }

  static Values<Long> seed() {
    return new Values<>("N", "a whole number", json -> Long.valueOf(text(json)));
  }

  static Values<Double> number(String range, DoublePredicate inRange) {
    return new Values<>(
        "X",
        "a number " + range,
        json -> {
          double value = Cells.number(text(json));
          return Double.isFinite(value) && inRange.test(value) ? value : null;
        });
  }

  static Values<Double> positive() {
    return number("from 1e-15 to 1e15", value -> value >= 1e-15 && value <= 1e15);
  }

  static Values<Double> nonNegative() {
    return number("from 0 to 1e15", value -> value >= 0 && value <= 1e15);
  }

  static Values<List<String>> columns() {
    return new Values<>(
        "COL,...",
        "a list of columns",
        json -> json.isJsonPrimitive() && text(json).equals("none") ? List.of() : items(json));
  }

  static Values<List<Integer>> widths() {
    return new Values<>(
        "N,...",
        "layer widths from 1 to " + WIDEST_LAYER + ", such as 64,64",
        json -> wholes(json, WIDEST_LAYER));
  }

  static Values<String> column() {
    return new Values<>("NAME", "a column", json -> json.isJsonPrimitive() ? text(json) : null);
  }

  static Values<List<Tree>> layouts() {
    return new Values<>(
        "N|A..B|AxB",
        "a count from 1 to %d, a range such as 2..8, a list such as 2,4,8, or a tree such as 2x3 of up to %d"
            .formatted(MOST_EXPERTS, Tree.MOST_NESTED),
        json -> {
          String[] ends = text(json).split("\\.\\.", -1);
          if (ends.length != 2) {
            List<Tree> trees =
                items(json).stream()
                    .map(item -> Tree.parse(item, MOST_EXPERTS))
                    .distinct()
                    .sorted(Comparator.comparingInt(Tree::experts))
                    .toList();
            return trees.isEmpty() ? null : trees;
          }
          int least = whole(ends[0], 1, MOST_EXPERTS);
          return Candidates.spread(least, whole(ends[1], least, MOST_EXPERTS)).stream()
              .map(Tree::flat)
              .toList();
        });
  }

  /** Null if the value is not acceptable. */
  @Nullable T read(JsonElement json) {
    try {
      return json.isJsonNull() || json.isJsonObject() ? null : reader.apply(json);
    } catch (NumberFormatException e) {
      return null;
    }
  }

  static String text(JsonElement json) {
    return json.isJsonPrimitive() ? json.getAsString().strip() : json.toString();
  }

  private static List<String> items(JsonElement json) {
    return json.isJsonArray()
        ? json.getAsJsonArray().asList().stream().map(Values::text).toList()
        : Arrays.stream(text(json).split(",", -1)).map(String::strip).toList();
  }

  private static List<Integer> wholes(JsonElement json, int most) {
    if (items(json).isEmpty()) {
      throw new NumberFormatException("no number");
    }
    return items(json).stream().map(item -> whole(item, 1, most)).toList();
  }

  private static int whole(String text, int least, int most) {
    int value = Integer.parseInt(text.strip());
    if (value < least || value > most) {
      throw new NumberFormatException(text + " is out of range");
    }
    return value;
  }
}
