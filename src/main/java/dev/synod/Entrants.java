package dev.synod;

import dev.synod.data.Encoding;
import dev.synod.data.Target;
import dev.synod.infer.Epochs;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.apache.commons.statistics.descriptive.Skewness;

/** The models that a race tries, cheapest first. They depend on the table's shape and tails. */
record Entrants(Spec race, TrainingSet data) {
  private static final int HEAT_STEPS = 1_000;
  private static final int MOST_BINNED_TERMS = 320;
  private static final double MOST_BINNED_VALUES = 4e7;
  private static final double MOST_WORK =
      1e11; // weights times rows visited, by all the folds of one entrant

  /** The options that say what the table means, and so leave the model open. */
  static final List<Option<?>> OF_DATA =
      List.of(
          Option.FEATURES,
          Option.IGNORE,
          Option.CATEGORICAL,
          Option.LABEL_CASE,
          Option.OUTLIERS,
          Option.GROUP,
          Option.FAMILY,
          Option.SEED);

  /** A linear model, which every table can have. */
  Spec plain() {
    return isNumber()
        ? base().method(Method.EXACT)
        : base().set(Option.MODEL, Choices.Model.MOE).method(Method.EM).experts(1);
  }

  /** The others, with these of the table's features. */
  List<Spec> others(Encoding encoding) {
    int rows = data.matrix().rows();
    int terms = encoding.terms().size();
    Spec mixture = base().set(Option.MODEL, Choices.Model.MOE);
    mixture =
        encoding.equals(data.encoding())
            ? mixture
            : mixture.set(Option.FEATURES, encoding.columns());
    List<Spec> specs = new ArrayList<>();
    boolean hasFarValues = isNumber() && data.matrix().findFarRows().length > 0;
    if (hasFarValues) { // inputs may explain them, as large coefficients that a Cauchy prior allows
      Spec line = mixture.method(Method.EM).experts(1);
      specs.addAll(List.of(line, line.set(Option.FAMILY, Choices.Family.STUDENT_T)));
    }
    if (terms == 1) {
      return isNumber()
          ? Stream.concat(specs.stream(), Stream.of(mixture.method(Method.EM))).toList()
          : List.of();
    }

    if (terms * outputs() <= 6 && rows >= 16 * terms && rows <= 8_000) {
      specs.add(mixture.method(Method.EM).restarts(8));
    } else if (rows >= 16 * terms) {
      specs.add(
          folded(
              mixture.experts(Math.max(2, Math.min(outputs() > 4 ? 4 : 8, rows / (16 * terms)))),
              terms,
              0));
    }

    int width = outputs() > 4 && rows >= 2_000 ? 128 : 64;
    Spec network = mixture.experts(1).hidden(width, width).priorSd(1.5).learningRate(0.01);
    Spec shaped =
        isNumber() && rows >= 200 ? network.experts(3) : network; // can skew, and vary its noise
    int numeric =
        (int) encoding.features().stream().filter(feature -> feature.axis().isNumber()).count();
    int bins =
        (int)
            Math.min(
                Math.min(32, Math.sqrt(rows) / 4),
                (Math.min(MOST_BINNED_TERMS, MOST_BINNED_VALUES / rows) - terms)
                    / Math.max(1, numeric));
    boolean binned = numeric > 0 && bins >= 3;
    specs.add(folded(network, terms, width));
    specs.add(folded(shaped, terms, width));
    if (rows < 2_000) {
      specs.add(folded(network.priorSd(0.4), terms, width)); // for a weak signal
    }
    if (numeric > 0) {
      specs.add(folded((binned ? network : shaped).set(Option.RANKS, 1), terms, width));
    }
    if (binned) {
      Stream.of(network, shaped)
          .forEach(each ->
              specs.add(folded(each.set(Option.RANKS, bins), terms + bins * numeric, width)));
    }
    if (hasFarValues) {
      specs.add(
          folded(
              shaped.set(Option.RANKS, 1).set(Option.FAMILY, Choices.Family.STUDENT_T),
              terms,
              width));
    }
    if (isSkewed()) {
      specs.add(
          folded(
              shaped.set(Option.RANKS, 1).set(Option.FAMILY, Choices.Family.LOG_NORMAL),
              terms,
              width));
    }
    if (isNumber() && terms <= 64 && rows <= 30_000) {
      specs.add(
          mixture
              .method(Method.EM)
              .experts(1)
              .set(Option.EXPERT, Choices.Expert.GP)
              .set(Option.SUPPORT, Choices.Support.MEANS)
              .set(Option.INDUCING, 512));
    }
    if (terms > 6 && terms * outputs() <= 200 && rows < 50 * terms) {
      specs.add(
          mixture.method(Method.EM).experts(1).set(Option.PRIOR, Choices.Prior.SPARSE).epochs(300));
    }
    return specs.stream().distinct().toList();
  }

  /** For a heat on so many rows. */
  static Spec shortened(Spec entrant, int rows) {
    int batch = Math.min(entrant.get(Option.BATCH), 128);
    int epochs = Epochs.holding(HEAT_STEPS, rows, batch);
    return entrant.batch(batch).epochs(epochs).set(Option.PATIENCE, epochs);
  }

  /** With as many steps as the rows can use, and the work allows. */
  private Spec folded(Spec spec, int terms, int width) {
    int rows = data.matrix().rows();
    int folds = rows > 5 * FoldedFit.MOST_HELD ? 2 : 5;
    int batch =
        Math.max(32, Math.min(rows < 100_000 ? 256 : 1_024, Integer.highestOneBit(rows / 24)));
    double weights =
        (double) spec.mostExperts()
            * (width == 0 ? terms * (outputs() + 1.0) : width * (terms + width + outputs()));
    double work = MOST_WORK * Math.max(1, Math.min(3, rows / 100_000.0));
    double steps =
        Math.min(
            Math.max(1_500, Math.min(120.0 * rows / batch, 12_000)),
            work / weights / batch / folds);
    int epochs = Math.max(1, (int) (steps * batch / (0.8 * rows)));
    return spec.method(Method.ADAM)
        .set(Option.FOLDS, folds)
        .batch(batch)
        .epochs(epochs)
        .set(Option.PATIENCE, Math.max(5, 2 * epochs / 3));
  }

  /** Whether the target is above 0, not coarse, and much further from symmetric than its logs. */
  private boolean isSkewed() {
    Target target = data.encoding().target();
    if (target.ofLogs() == null) {
      return false;
    }
    double[] values = data.table().numbers(target.column());
    double skew = Skewness.of(values).getAsDouble();
    return target.resolution() < 0.2 * Arrays.stream(values).min().orElseThrow()
        && skew > 0.3
        && skew
            > Math.abs(Skewness.of(Arrays.stream(values).map(Math::log).toArray()).getAsDouble());
  }

  private Spec base() {
    return race.without(Option.METHOD)
        .without(Option.BUDGET)
        .without(Option.OUTLIERS)
        .without(Option.GROUP);
  }

  private boolean isNumber() {
    return data.encoding().target().isNumber();
  }

  private int outputs() {
    return race.is(Option.FAMILY, Choices.Family.CATEGORICAL)
        ? data.encoding().target().classes().size()
        : 1;
  }
}
