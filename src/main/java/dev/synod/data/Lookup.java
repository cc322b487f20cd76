package dev.synod.data;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Finds a label among some levels: as it is or, unless letter case tells any of them apart, in
 * another case.
 */
final class Lookup {
  private final Map<String, Integer> exact = new HashMap<>();
  private final Map<String, Integer> folded = new HashMap<>();

  Lookup(List<String> levels) {
    for (String level : levels) {
      folded.put(Cells.folded(level), exact.size());
      exact.put(level, exact.size());
    }
    if (folded.size() < exact.size()) {
      folded.clear();
    }
  }

  /** Its position; -1 if it has none. */
  int find(String label) {
    Integer position = exact.get(label);
    return position != null ? position : folded.getOrDefault(Cells.folded(label), -1);
  }
}
