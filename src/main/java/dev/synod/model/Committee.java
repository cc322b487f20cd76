package dev.synod.model;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.Shape;
import dev.synod.data.Rows;
import dev.synod.tensor.Ops;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A weighted average of models of different kinds. What is said of single experts is said of the
 * first.
 */
public record Committee(List<Seat> seats) implements Predictor {
  /**
   * One model.
   *
   * @param inputs where its terms are in the committee's rows
   */
  public record Seat(Predictor model, NDArray inputs, double weight) {
    NDArray read(NDArray x) {
      return Ops.take(x, 1, inputs);
    }

    Rows read(Rows rows) {
      return new Rows(read(rows.terms()), rows.targets());
    }
  }

  /** Begins the names of a member's arrays. */
  public static String prefix(int member) {
    return "member." + member + ".";
  }

  @Override
  public Predictive predict(NDArray x) {
    List<Predictive> each = seats.stream().map(seat -> seat.model.predict(seat.read(x))).toList();
    List<Predictive> flat =
        IntStream.range(0, each.size())
            .mapToObj(i -> flattened(each.get(i), seats.get(i).weight))
            .toList();
    Predictive all =
        new Predictive(
            Ops.concat(flat.stream().map(Predictive::logWeights).toList(), 1),
            Joined.of(
                flat.stream().map(Predictive::members).toList(),
                flat.stream().mapToLong(one -> one.logWeights().size(1)).toArray()));
    return all.withNoise(() ->
        IntStream.range(0, each.size())
            .mapToObj(i ->
                Ops.scale(
                    each.get(i).uncertainty().sub(each.get(i).ignorance()), seats.get(i).weight))
            .reduce(NDArray::add)
            .orElseThrow());
  }

  private static Predictive flattened(Predictive one, double weight) {
    Shape members = one.logWeights().getShape().slice(0, 2);
    return one.map(
        array -> {
          Shape rest = array.getShape().slice(2);
          return array
              .broadcast(members.addAll(rest))
              .reshape(new Shape(1, members.size()).addAll(rest));
        },
        Math.log(weight));
  }

  @Override
  public int experts() {
    return first().model.experts();
  }

  @Override
  public NDArray expertWeights(NDArray x) {
    return first().model.expertWeights(first().read(x));
  }

  @Override
  public NDArray logTerms(Rows rows) {
    return first().model.logTerms(first().read(rows));
  }

  @Override
  public Predictor pruned(double least) {
    return new Committee(
        seats.stream()
            .map(seat -> new Seat(seat.model.pruned(least), seat.inputs, seat.weight))
            .toList());
  }

  @Override
  public double[] load(Rows rows) {
    return first().model.load(first().read(rows));
  }

  @Override
  public double[] leaders(Rows rows) {
    return first().model.leaders(first().read(rows));
  }

  @Override
  public @Nullable NDArray noiseSd() {
    return first().model.noiseSd();
  }

  @Override
  public long valuesPerRow() {
    return seats.stream().mapToLong(seat -> seat.model.valuesPerRow()).max().orElseThrow();
  }

  @Override
  public Map<String, NDArray> arrays() {
    Map<String, NDArray> named = new LinkedHashMap<>();
    IntStream.range(0, seats.size())
        .forEach(i ->
            seats
                .get(i)
                .model
                .arrays()
                .forEach((name, array) -> named.put(prefix(i) + name, array)));
    return named;
  }

  private Seat first() {
    return seats.get(0);
  }
}
