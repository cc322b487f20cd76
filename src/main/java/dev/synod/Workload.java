package dev.synod;

import ai.djl.ndarray.types.DataType;
import dev.synod.data.Encoding;
import dev.synod.select.Search;
import java.util.Collection;
import java.util.List;

/**
 * Approximate totals of the tensor work in a job. They depend on the options and the table's shape
 * alone, never on a clock, so the same command selects the same device.
 *
 * @param stepCount sequential steps, each of about a hundred operators
 * @param valueCount elements that those operators produce
 */
record Workload(
    double stepCount, double valueCount, double float32MultiplyAdds, double float64MultiplyAdds) {
  static final Workload NONE = new Workload(0, 0, 0, 0);

  private static final int FORWARD_AND_BACKWARD = 3; // matrix products for each layer
  // Typical numbers of EM iterations, and what one costs in launches relative to a gradient step.
  private static final int SEARCH_ITERATIONS = 200;
  private static final int FINAL_ITERATIONS = 100;
  private static final int STEPS_PER_ITERATION = 8;
  private static final int KERNEL_ITERATIONS = 50;
  // A model is loaded before its input is known.
  private static final int NOMINAL_PREDICTED_ROWS = 100_000;

  /** Estimates the work of fitting each of {@code settledSpecs} to {@code data}. */
  static Workload estimateFits(Collection<Spec> settledSpecs, TrainingSet data) {
    return settledSpecs.stream()
        .map(settled -> estimateFit(Defaults.fill(settled, data), data))
        .reduce(NONE, Workload::add);
  }

  /** Estimates the work of predicting a large table with the model that {@code card} describes. */
  static Workload estimatePrediction(Card card) {
    int rowCount = card.summary().rows();
    Workload row =
        card.members().isEmpty()
            ? estimatePredictedRow(card.spec(), card.encoding(), rowCount)
            : card.members().stream()
                .map(m -> estimatePredictedRow(m.spec(), m.encoding(card.encoding()), rowCount))
                .reduce(NONE, Workload::add);
    return row.scale(NOMINAL_PREDICTED_ROWS);
  }

  private static Workload estimatePredictedRow(Spec spec, Encoding encoding, int trainingRowCount) {
    int drawCount = spec.getOr(Option.DRAWS, spec.getOr(Option.FOLDS, 1));
    if (Applies.PROCESSES.holds(spec)) {
      double pointCount = countKernelPoints(spec, trainingRowCount);
      return new Workload(0, pointCount, 0, pointCount * pointCount).scale(drawCount);
    }
    return estimateRow(spec, encoding).scale(drawCount);
  }

  private static Workload estimateFit(Spec spec, TrainingSet data) {
    Encoding encoding = data.encoding();
    int rowCount = data.matrix().rows();
    return switch (spec.get(Option.METHOD)) {
      case RACE ->
          estimateFits(
              new Entrants(spec, data)
                  .others(encoding).stream()
                      .map(entrant -> Structure.settle(entrant, data))
                      .toList(),
              data);
      case ADAM ->
          estimateGradientFit(
              spec, encoding, rowCount, spec.getOr(Option.FOLDS, countStarts(spec)));
      case SGHMC -> estimateGradientFit(spec, encoding, rowCount, spec.get(Option.CHAINS));
      case VI -> estimateGradientFit(spec, encoding, rowCount, 2 * VariationalFit.countPairs(spec));
      case EM, VB -> estimateEmFit(spec, encoding, rowCount);
      case EXACT, GIBBS -> NONE; // one pass, and a sampler that runs on the host
    };
  }

  private static Workload estimateGradientFit(
      Spec spec, Encoding encoding, int rowCount, int replicaCount) {
    double stepCount = (double) Job.steps(spec, rowCount);
    double weightCount =
        (double) new Architecture(spec, encoding).freeParameters(spec.mostExperts());
    Workload replicaStep =
        estimateRow(spec, encoding)
            .scale(FORWARD_AND_BACKWARD * Math.min(rowCount, spec.get(Option.BATCH)))
            .add(new Workload(0, weightCount, 0, 0));
    return replicaStep.scale(replicaCount).add(new Workload(1, 0, 0, 0)).scale(stepCount);
  }

  private static Workload estimateEmFit(Spec spec, Encoding encoding, int rowCount) {
    if (Applies.PROCESSES.holds(spec)) {
      double pointCount = countKernelPoints(spec, rowCount);
      double covarianceCount = countStarts(spec) * pointCount * rowCount;
      return new Workload(STEPS_PER_ITERATION, covarianceCount, 0, covarianceCount * pointCount)
          .scale(KERNEL_ITERATIONS);
    }
    double visitedRowCount =
        (double) SEARCH_ITERATIONS * countStarts(spec) * Math.min(rowCount, Search.SAMPLE_ROWS)
            + (double) FINAL_ITERATIONS * rowCount;
    Workload row = estimateRow(spec, encoding);
    // The M-step's second moments take a product for each pair of terms.
    double secondMoments = row.float64MultiplyAdds * encoding.terms().size() / 2;
    return row.scale(FORWARD_AND_BACKWARD)
        .add(new Workload(0, 0, 0, secondMoments))
        .scale(visitedRowCount)
        .add(new Workload(STEPS_PER_ITERATION * (SEARCH_ITERATIONS + FINAL_ITERATIONS), 0, 0, 0));
  }

  /** Estimates one replica's forward pass on one row. */
  private static Workload estimateRow(Spec spec, Encoding encoding) {
    int expertCount = spec.mostExperts();
    double termCount = encoding.terms().size();
    double outputCount = Math.max(1, encoding.target().classes().size());
    double width = termCount;
    double values = outputCount;
    double multiplyAdds = 0;
    for (int hidden : spec.getOr(Option.HIDDEN, List.of())) {
      multiplyAdds += width * hidden;
      values += hidden;
      width = hidden;
    }
    multiplyAdds += width * outputCount;
    double activeCount = Math.min(expertCount, spec.getOr(Option.TOP_K, expertCount));
    double logitCount =
        spec.is(Option.GATE, Choices.Gate.TWO_LEVEL) ? 2 * Math.sqrt(expertCount) : expertCount;
    values = activeCount * values + logitCount;
    multiplyAdds = activeCount * multiplyAdds + logitCount * termCount;
    return new Architecture(spec, encoding).type() == DataType.FLOAT64
        ? new Workload(0, values, 0, multiplyAdds)
        : new Workload(0, values, multiplyAdds, 0);
  }

  /** The order of one Gaussian process's covariance matrix. */
  private static double countKernelPoints(Spec spec, int rowCount) {
    return Math.min((double) rowCount / spec.mostExperts(), spec.getOr(Option.INDUCING, rowCount));
  }

  private static int countStarts(Spec spec) {
    return spec.getOr(Option.RESTARTS, 1) * spec.get(Option.EXPERTS).size();
  }

  private Workload add(Workload other) {
    return new Workload(
        stepCount + other.stepCount,
        valueCount + other.valueCount,
        float32MultiplyAdds + other.float32MultiplyAdds,
        float64MultiplyAdds + other.float64MultiplyAdds);
  }

  private Workload scale(double factor) {
    return new Workload(
        factor * stepCount,
        factor * valueCount,
        factor * float32MultiplyAdds,
        factor * float64MultiplyAdds);
  }
}
