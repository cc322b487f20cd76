package dev.synod.data;

import static dev.synod.data.InputException.quote;

import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;

/** What becomes of labels that differ only in letter case. */
public enum LetterCase {
  /** Kept apart if they are short codes, joined if they look like slips, and otherwise refused. */
  AUTO,
  /** Each is a level. */
  KEEP,
  /** They are one level, spelled as most are. */
  FOLD;

  private static final int LONGEST_CODE = 2; // such as a letter, or a genotype
  private static final double RARE = 0.25; // of a label's rows

  /** A column's levels, given how many rows have each label. */
  Map<String, Integer> apply(
      Table table, String column, Map<String, Integer> counts, Consumer<String> notices) {
    Comparator<String> commonest =
        Comparator.<String, Integer>comparing(counts::get)
            .reversed()
            .thenComparing(Comparator.naturalOrder());
    Collection<List<String>> families =
        counts.keySet().stream()
            .sorted(commonest)
            .collect(Collectors.groupingBy(Cells::folded, TreeMap::new, Collectors.toList()))
            .values();
    List<List<String>> mixed = families.stream().filter(family -> family.size() > 1).toList();
    if (mixed.isEmpty() || this == KEEP) {
      return counts;
    }
    String found =
        "%s: column %s has the labels %s and %s"
            .formatted(
                table.source(),
                quote(column),
                quote(mixed.get(0).get(0)),
                quote(mixed.get(0).get(1)));
    ToIntFunction<List<String>> rows = family -> family.stream().mapToInt(counts::get).sum();
    if (this == AUTO
        && (families.size() == 1
            || mixed.stream()
                .allMatch(family ->
                    family.get(0).length() <= LONGEST_CODE
                        && !family.get(0).equalsIgnoreCase("no")))) {
      notices.accept(found + ", which are kept apart; --label-case fold would join them");
      return counts;
    }
    if (this == AUTO
        && mixed.stream().noneMatch(family -> family.size() > 2)
        && mixed.stream().mapToInt(family -> rows.applyAsInt(family.subList(1, 2))).sum()
            > Math.max(mixed.size(), RARE * mixed.stream().mapToInt(rows).sum())) {
      throw new InputException(
          found + ", which could be one level or two; pass --label-case fold or --label-case keep");
    }
    if (this == AUTO) {
      notices.accept(found + ", which are taken as one; --label-case keep would part them");
    }
    return families.stream().collect(Collectors.toMap(family -> family.get(0), rows::applyAsInt));
  }
}
