package dev.synod;

import static dev.synod.data.InputException.quote;

import dev.synod.data.InputException;
import dev.synod.data.Table;
import dev.synod.select.Criterion;
import dev.synod.select.Search;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A fit to a table that is on other machines. The search and the M-steps run here, and each pass
 * over every row runs there. It takes EM with linear experts, and exact Bayesian linear regression.
 */
public final class ClusterFit {
  private static final int SAMPLE_ROWS = 100_000;
  private static final int SAMPLE_CELLS = 5_000_000;
  private static final List<Option<?>> LOCAL =
      List.of(
          Option.LAGS,
          Option.SEQUENCE,
          Option.TIME,
          Option.GROUP,
          Option.VALIDATION,
          Option.FOLDS,
          Option.BUDGET,
          Option.HIDDEN,
          Option.TOP_K,
          Option.GATE_HIDDEN,
          Option.KERNEL,
          Option.INDUCING,
          Option.CONCENTRATION,
          Option.STATES);

  private static final String TAKEN =
      "; Spark fits --method em with linear experts under --gate softmax or localized, and --method exact. Fit others to a sample with synod fit: Spark can score them";

  private final Table header;
  private final List<String> targets;
  private final Spec spec;
  private final List<String> columns;

  /**
   * Checks all that it can without a row.
   *
   * @param header the table's name and columns
   * @throws InputException if a column is absent, or the spec is not one that a cluster can fit
   */
  public ClusterFit(Table header, String target, Spec given) {
    this.header = header;
    targets = TrainingSet.targets(header, target);
    spec =
        given
            .mapColumns(name -> {
              header.require(name);
              return List.of(header.resolve(name));
            })
            .orDefault(
                Option.METHOD, given.is(Option.MODEL, Choices.Model.BMA) ? Method.EXACT : Method.EM)
            .orDefault(Option.SEED, Structure.DEFAULT_SEED);
    String refused = refused();
    if (refused != null) {
      throw new InputException(refused + " does not run on Spark" + TAKEN);
    }

    targets.forEach(header::require);
    Set<String> read = new HashSet<>(spec.getOr(Option.FEATURES, header.columns()));
    read.addAll(spec.getOr(Option.GATE_FEATURES, List.of()));
    spec.getOr(Option.IGNORE, List.of()).forEach(read::remove);
    read.addAll(targets);
    if (spec.has(Option.WEIGHTS)) {
      header.require(spec.get(Option.WEIGHTS));
      read.add(header.resolve(spec.get(Option.WEIGHTS)));
    }
    columns = header.columns().stream().filter(read::contains).toList();
    if (columns.size() > Table.MOST_COLUMNS) {
      throw new InputException(
          "%s has %d columns to read, such as %s, and the limit is %d; choose some with --features"
              .formatted(
                  header.source(),
                  columns.size(),
                  quote(columns.get(Table.MOST_COLUMNS)),
                  Table.MOST_COLUMNS));
    }
  }

  public List<String> targets() {
    return targets;
  }

  /** The columns that it reads, in the table's order. */
  public List<String> columns() {
    return columns;
  }

  /** The columns that the spec says hold labels, even if those are numbers. */
  public List<String> labels() {
    boolean classes =
        spec.is(Option.FAMILY, Choices.Family.BERNOULLI)
            || spec.is(Option.FAMILY, Choices.Family.CATEGORICAL);
    Stream<String> named =
        spec.getOr(Option.CATEGORICAL, List.of()).stream()
            .filter(name -> !spec.has(Option.FAMILY) || !targets.contains(name));
    return Stream.concat(named, classes ? targets.stream() : Stream.empty()).toList();
  }

  /** Whether the spec says that there are two classes. */
  public boolean isBinary() {
    return spec.is(Option.FAMILY, Choices.Family.BERNOULLI);
  }

  /**
   * Fits to batches of the {@link #columns}, whose rows all have different numbers. They are read
   * several times.
   */
  public FittedModel run(Synod synod, Partitions<Table> batches) {
    return run(
        synod,
        batches,
        Math.min(SAMPLE_ROWS, Math.max(Search.SAMPLE_ROWS, SAMPLE_CELLS / columns().size())));
  }

  FittedModel run(Synod synod, Partitions<Table> batches, int sampleRows) {

    Listener listener = synod.listener();
    Set<String> kept = Set.copyOf(columns);
    Spec read = spec.mapColumns(name -> kept.contains(name) ? List.of(name) : List.of());
    TrainingSet data =
        TrainingSet.of(
            Scattered.survey(batches, header.source(), targets, read, sampleRows, listener::notice),
            targets,
            read,
            listener::notice);
    return synod.fit(() -> data, read, null);
  }

  private @Nullable String refused() {
    Map<Option<?>, List<?>> taken = new LinkedHashMap<>();
    taken.put(Option.METHOD, List.of(Method.EM, Method.EXACT));
    taken.put(Option.GATE, List.of(Choices.Gate.SOFTMAX, Choices.Gate.LOCALIZED));
    taken.put(Option.EXPERT, List.of(Choices.Expert.LINEAR));
    taken.put(
        Option.PRIOR, List.of(Choices.Prior.NORMAL, Choices.Prior.CAUCHY, Choices.Prior.NONE));
    taken.put(Option.CRITERION, List.of(Criterion.BIC, Criterion.AIC, Criterion.ICL));
    for (Option<?> option : spec.given()) {
      List<?> values = taken.get(option);
      if (values != null && !values.contains(spec.get(option))) {
        return option + " " + Choices.name((Enum<?>) spec.get(option));
      }
      if (LOCAL.contains(option)) {
        return option.toString();
      }
    }
    return null;
  }
}
