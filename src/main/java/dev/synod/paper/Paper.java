package dev.synod.paper;

import dev.synod.Synod;
import dev.synod.data.InputException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;

/**
 * Runs the experiments of Rushing (2024), "Peirce in the Machine".
 *
 * <pre>{@code
 * new Paper(new Synod()).withSeeds(10).run(Experiment.REGRESSION).write(Path.of("figures"));
 * }</pre>
 *
 * <p>An instance never changes.
 */
public final class Paper {
  /** The most seeds in one run. */
  public static final int MOST_SEEDS = 1_000;

  private final Synod synod;
  private final long firstSeed;
  private final int seeds;
  private final boolean extras;
  private final double temperature;

  /** The paper's models at seed 1, on the device and threads of {@code synod}. */
  public Paper(Synod synod) {
    this(synod, 1, 1, false, 1);
  }

  private Paper(Synod synod, long firstSeed, int seeds, boolean extras, double temperature) {
    this.synod = synod;
    this.firstSeed = firstSeed;
    this.seeds = seeds;
    this.extras = extras;
    this.temperature = temperature;
  }

  public Paper withFirstSeed(long seed) {
    return new Paper(synod, seed, seeds, extras, temperature);
  }

  /** Repeats each experiment on new data, for so many seeds counted from the first. */
  public Paper withSeeds(int count) {
    if (count < 1 || count > MOST_SEEDS) {
      throw new InputException("--seeds must be from 1 to " + MOST_SEEDS + ", not " + count);
    }
    return new Paper(synod, firstSeed, count, extras, temperature);
  }

  /** Adds Synod's default mixture, and a Bayesian average over polynomial bases. */
  public Paper withExtras(boolean added) {
    return new Paper(synod, firstSeed, seeds, added, temperature);
  }

  /** For the {@code sghmc} and {@code vi} models. The paper's VI has 0.1. */
  public Paper withTemperature(double value) {
    if (!(value >= 0.001 && value <= 1_000)) {
      throw new InputException("--temperature must be from 0.001 to 1000, not " + value);
    }
    return new Paper(synod, firstSeed, seeds, extras, value);
  }

  /** Runs the experiments; with none named, regression and classification. */
  public Results run(Experiment... named) {
    long began = System.nanoTime();
    List<Experiment> experiments = settle(named);
    List<Long> all = LongStream.range(0, seeds).map(i -> firstSeed + i).boxed().toList();
    Synod selected = synod.selectDevice(false); // every model is small
    Protocol protocol = new Protocol(selected, all, extras, temperature);
    List<Result> results =
        new Runner(
                selected, experiments.stream().flatMap(e -> protocol.groups(e).stream()).toList())
            .run();
    List<Shattering> shatterings =
        experiments.contains(Experiment.CAPACITY) ? Capacity.run(selected) : List.of();
    synod.listener().progress("reproduce", 1);
    double seconds = (System.nanoTime() - began) / 1e9;
    return new Results(
        experiments, all, temperature, selected.device(), seconds, results, shatterings);
  }

  /** The experiments that {@link #run} would run. Fails if an option applies to none of them. */
  public List<Experiment> settle(Experiment... named) {
    List<Experiment> experiments =
        named.length == 0
            ? List.of(Experiment.REGRESSION, Experiment.CLASSIFICATION)
            : Arrays.stream(named).distinct().sorted().toList();
    boolean classes = experiments.contains(Experiment.CLASSIFICATION);
    if (seeds > 1 && experiments.equals(List.of(Experiment.CAPACITY))) {
      throw new InputException("--seeds does not apply to capacity, where nothing is random");
    }
    if (extras && !classes && !experiments.contains(Experiment.REGRESSION)) {
      throw new InputException("--extras applies only to regression and classification");
    }
    if (temperature != 1 && !classes && !experiments.contains(Experiment.OVERFITTING)) {
      throw new InputException("--temperature applies only to classification and overfitting");
    }
    return experiments;
  }
}
