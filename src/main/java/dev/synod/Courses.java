package dev.synod;

import dev.synod.data.Axis;
import dev.synod.data.Sequences;
import dev.synod.data.Table;
import dev.synod.data.Target;
import dev.synod.inspect.Course;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;

/** What a report draws of a series. */
final class Courses {
  private Courses() {}

  /** Of the first sequences and the first target. */
  static List<Course> of(FittedModel model, Table table) {
    Ordering ordering = new Ordering(model.spec(), notice -> {});
    Sequences all = ordering.sequences(table);
    int count = Math.min(Course.MOST, all.count());
    Table shown = all.table().select(IntStream.range(0, all.starts()[count]).toArray());
    Target target = model.encoding().target();
    double[] values =
        target.isNumber()
            ? shown.numbers(target.column())
            : new Axis(target.column(), 0, 0, target.classes()).positions(shown);
    boolean predictable =
        Arrays.stream(values).anyMatch(Double::isFinite)
            && ordering.steps(shown, model.encoding().targets()).known().length > 0;
    Intervals intervals =
        predictable && target.isNumber()
            ? new Predictions(
                    model,
                    new Outlook.OfRows(
                        model,
                        Query.toPredict(model.spec(), model.encoding(), shown, notice -> {})))
                .of(target.column())
                .intervals(0.9)
            : null;
    int[] regimes =
        predictable
            ? regimes(model, shown)
            : IntStream.range(0, values.length).map(step -> -1).toArray();
    List<Course> courses = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      int end =
          1
              + all.steps(i)
                  .filter(step -> !Double.isNaN(values[step]))
                  .max()
                  .orElse(all.starts()[i]);
      int start = Math.max(all.starts()[i], end - Course.MOST_STEPS);
      Function<double[], List<Double>> part =
          each -> Arrays.stream(each, start, end).boxed().toList();
      courses.add(
          new Course(
              all.name(i),
              start - all.starts()[i] + 1,
              part.apply(values),
              intervals == null ? List.of() : part.apply(intervals.lower()),
              intervals == null ? List.of() : part.apply(intervals.upper()),
              Arrays.stream(regimes, start, end).boxed().toList()));
    }
    return courses;
  }

  private static int[] regimes(FittedModel model, Table steps) {
    if (model.hasStates()) {
      return Arrays.stream(model.states(steps).path()).map(state -> state - 1).toArray();
    }
    return Arrays.stream(model.responsibilities(steps))
        .mapToInt(each -> Double.isNaN(each[0]) ? -1 : Predictions.greatest(each))
        .toArray();
  }
}
