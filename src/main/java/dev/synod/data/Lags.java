package dev.synod.data;

import static dev.synod.data.InputException.quote;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/**
 * The targets' earlier values, as columns named like {@code y.lag1}. A count's hold the log of one
 * more than it, so that a rate cannot grow faster and faster.
 */
public record Lags(List<Target> targets, int count) {
  /** The columns' names. */
  public List<String> names() {
    return targets.stream()
        .flatMap(target -> IntStream.rangeClosed(1, count).mapToObj(lag -> name(target, lag)))
        .toList();
  }

  /**
   * With lags that are given in place of the table's.
   *
   * @param earlier {@code [lag - 1][target][row]}, encoded
   */
  public Table replace(Table table, List<double[][]> earlier) {
    Map<String, Column> columns = new LinkedHashMap<>();
    for (int lag = 1; lag <= count; lag++) {
      for (int i = 0; i < targets.size(); i++) {
        Target target = targets.get(i);
        double[] values = earlier.get(lag - 1)[i];
        Column cells;
        if (target.isNumber()) {
          cells = numbers(target, Arrays.stream(values).map(target.scale()::restore));
        } else {
          Column.Text classes = new Column.Text(Reading.Custom.of(Format.AUTO));
          target.classes().forEach(classes::add);
          cells =
              new Column.Picked(
                  classes, Arrays.stream(values).mapToInt(index -> (int) index).toArray());
        }
        columns.put(name(target, lag), cells);
      }
    }
    return table.with(columns);
  }

  /**
   * The steps with their lags. One that is not there takes the nearest earlier value, or failing
   * that the first, so that it can be encoded; no such row is fitted or predicted.
   *
   * @param present whether each step has its targets, as at least one does
   */
  Table addTo(Sequences sequences, boolean[] present) {
    Table table = sequences.table();
    int[] sequenceOf = sequences.ofStep();
    int[] latest = new int[present.length];
    int any =
        IntStream.range(0, present.length).filter(step -> present[step]).findFirst().orElseThrow();
    for (int i = 0; i < sequences.count(); i++) {
      int last = sequences.steps(i).filter(step -> present[step]).findFirst().orElse(any);
      for (int step = sequences.starts()[i]; step < sequences.starts()[i + 1]; step++) {
        last = present[step] ? step : last;
        latest[step] = last;
      }
    }
    Map<String, Column> columns = new LinkedHashMap<>();
    for (Target target : targets) {
      Column cells =
          target.isNumber()
              ? numbers(target, Arrays.stream(target.values(table.select(latest))))
              : table.pick(target.column(), latest);
      for (int lag = 1; lag <= count; lag++) {
        int back = lag;
        int[] from = new int[latest.length];
        Arrays.setAll(from, step -> Math.max(sequences.starts()[sequenceOf[step]], step - back));
        columns.put(name(target, lag), new Column.Picked(cells, from));
      }
    }
    for (String name : columns.keySet()) {
      if (table.has(name)) {
        throw new InputException(
            table.source()
                + ": column "
                + quote(name)
                + " has the name of one that --lags makes; rename it");
      }
    }
    return table.with(columns);
  }

  private static Column numbers(Target target, DoubleStream values) {
    return new Column.Numbers(
        (target.logCount() == null ? values : values.map(Math::log1p)).toArray());
  }

  private static String name(Target target, int lag) {
    return target.column() + ".lag" + lag;
  }
}
