package dev.synod.inspect;

import ai.djl.ndarray.NDManager;
import dev.synod.data.Encoding;
import dev.synod.data.Rows;
import dev.synod.data.Table;
import dev.synod.data.Target;
import dev.synod.model.Predictor;
import dev.synod.tensor.Host;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * All that a report draws for one model. It is plain numbers, so it outlives the model.
 *
 * @param classes empty if the target is a number
 * @param checks on the rows that were given or, with none, on the training rows
 * @param surface null unless the model has one or two inputs
 * @param sample of the rows that were given, if any were
 * @param courses of their first sequences, if they are a series
 */
public record Inspection(
    String target,
    List<String> classes,
    Checks checks,
    History history,
    @Nullable Surface surface,
    @Nullable Sample sample,
    List<Course> courses) {
  public Inspection with(List<Course> others) {
    return new Inspection(target, classes, checks, history, surface, sample, others);
  }

  /** From what was recorded when the model was fitted. */
  public static Inspection of(
      Predictor predictor, Encoding encoding, Checks checks, History history, NDManager manager) {
    Target target = encoding.target();
    return new Inspection(
        target.column(),
        target.classes(),
        checks,
        history,
        Surface.of(predictor, encoding, manager),
        null,
        List.of());
  }

  /** On a table whose rows all have a target, and are encoded as {@code rows}. */
  public static Inspection of(
      Predictor predictor,
      Encoding encoding,
      Table table,
      Rows rows,
      History history,
      List<Course> courses) {
    Target target = encoding.target();
    Function<int[], Rows> some = indices -> rows.take(Host.indices(rows.manager(), indices));
    int[] shown = Checks.sample(table.rows(), Sample.MOST_ROWS);
    Surface surface = Surface.of(predictor, encoding, rows.manager());
    return new Inspection(
        target.column(),
        target.classes(),
        Checks.of(predictor, some.apply(Checks.sample(table.rows(), Checks.MOST_ROWS)), target),
        history,
        surface,
        Sample.of(
            predictor,
            table.select(shown),
            some.apply(shown),
            target,
            surface == null ? List.of() : surface.inputs()),
        courses);
  }
}
