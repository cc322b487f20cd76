package dev.synod;

import dev.synod.inspect.Inspection;
import java.util.List;
import java.util.NoSuchElementException;
import org.jspecify.annotations.Nullable;

/**
 * Held-out quality and throughput of several models.
 *
 * @param models if any is a mixture, the first is named {@code moe} and repeats the mixture that
 *     did best on validation rows, with the time that all the mixtures took
 * @param seconds from start to end; on a CPU, models are fitted side by side on a thread each
 */
public record Comparison(
    int trainingRows, int testRows, String device, double seconds, List<Entry> models) {

  public Comparison {
    models = List.copyOf(models);
  }

  /** The entry with this name. */
  public Entry model(String name) {
    return models.stream()
        .filter(entry -> entry.name.equals(name))
        .findAny()
        .orElseThrow(() -> new NoSuchElementException("no model is named " + name));
  }

  /**
   * One model's results.
   *
   * @param spec every option, as chosen
   * @param seconds of fitting
   * @param rowsPerSecond in fitting, counting a row once for each replica and each visit
   * @param predictRowsPerSecond in scoring the test rows
   * @param validationNll for a mixture that had validation rows
   * @param notices what its fit warned of
   * @param inspection on the test rows, for a report; see {@link Synod#withInspections}
   */
  public record Entry(
      String name,
      String structure,
      Spec spec,
      Evaluation test,
      double seconds,
      double rowsPerSecond,
      double predictRowsPerSecond,
      @Nullable Double validationNll,
      List<String> notices,
      @Nullable Inspection inspection) {}
}
