package dev.synod;

import dev.synod.data.Encoding;
import dev.synod.data.Target;
import dev.synod.model.Metrics;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A model's quality on rows with known targets, in the data's own units.
 *
 * @param nll the mean negative log predictive density, or for classes the log loss
 * @param rmse of the predictive mean; null for classes
 * @param coverage90 the share of targets inside the central 90% interval; null for classes
 * @param accuracy of the likeliest class; null for numbers
 * @param targets with several targets, each one's scores in place of {@code rmse} and {@code
 *     coverage90}
 * @param totalWeight of the rows, by which every score is weighted; without weights, their number
 */
public record Evaluation(
    int rows,
    double nll,
    @Nullable Double rmse,
    @Nullable Double coverage90,
    @Nullable Double accuracy,
    @Nullable List<Marginal> targets,
    double totalWeight)
    implements Serializable {
  /** The scores of one of several targets. */
  public record Marginal(String target, double rmse, double coverage90) implements Serializable {}

  /** From the metrics of so many encoded rows. */
  static Evaluation of(Metrics metrics, Encoding encoding, int rows, double totalWeight) {
    double nll = -metrics.logDensity() - encoding.logJacobian();
    if (!encoding.target().isNumber()) {
      return new Evaluation(rows, nll, null, null, metrics.hits().get(0), null, totalWeight);
    }
    List<Marginal> each = new ArrayList<>();
    for (Target target : encoding.targets()) {
      double rmse = target.scale().sd() * Math.sqrt(metrics.squaredErrors().get(each.size()));
      each.add(new Marginal(target.column(), rmse, metrics.hits().get(each.size())));
    }
    return each.size() == 1
        ? new Evaluation(
            rows, nll, each.get(0).rmse(), each.get(0).coverage90(), null, null, totalWeight)
        : new Evaluation(rows, nll, null, null, null, List.copyOf(each), totalWeight);
  }

  /** Of the rows of several together. */
  public static Evaluation pooled(List<Evaluation> parts) {
    Evaluation first = parts.get(0);
    if (parts.size() == 1) {
      return first;
    }
    int rows = parts.stream().mapToInt(Evaluation::rows).reduce(0, Math::addExact);
    double totalWeight = parts.stream().mapToDouble(Evaluation::totalWeight).sum();
    ToDoubleFunction<Function<Evaluation, @Nullable Double>> mean =
        score ->
            parts.stream()
                    .mapToDouble(
                        part -> part.totalWeight * Objects.requireNonNull(score.apply(part)))
                    .sum()
                / totalWeight;
    ToDoubleFunction<Function<Evaluation, @Nullable Double>> rms =
        score ->
            Math.sqrt(
                mean.applyAsDouble(part -> Math.pow(Objects.requireNonNull(score.apply(part)), 2)));
    List<Marginal> targets =
        first.targets == null
            ? null
            : IntStream.range(0, first.targets.size())
                .mapToObj(i ->
                    new Marginal(
                        first.marginal(i).target,
                        rms.applyAsDouble(part -> part.marginal(i).rmse),
                        mean.applyAsDouble(part -> part.marginal(i).coverage90)))
                .toList();
    return new Evaluation(
        rows,
        mean.applyAsDouble(Evaluation::nll),
        first.rmse == null ? null : rms.applyAsDouble(Evaluation::rmse),
        first.coverage90 == null ? null : mean.applyAsDouble(Evaluation::coverage90),
        first.accuracy == null ? null : mean.applyAsDouble(Evaluation::accuracy),
        targets,
        totalWeight);
  }

  private Marginal marginal(int index) {
    return Objects.requireNonNull(targets).get(index);
  }
}
