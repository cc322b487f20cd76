package dev.synod.paper;

import ai.djl.ndarray.NDManager;
import dev.synod.data.Rows;
import dev.synod.data.Table;
import dev.synod.tensor.Host;
import java.util.Arrays;
import java.util.List;
import java.util.function.UnaryOperator;
import org.apache.commons.numbers.core.ArithmeticUtils;

/** Generated rows on the host, with the true curve at each. */
final class Dataset {
  static final String TARGET = "y";

  private final List<double[]> inputs;
  private final double[] targets;
  private final double[] curve;

  Dataset(List<double[]> inputs, double[] targets, double[] curve) {
    this.inputs = inputs;
    this.targets = targets;
    this.curve = curve;
  }

  int rows() {
    return targets.length;
  }

  List<double[]> inputs() {
    return inputs;
  }

  double[] targets() {
    return targets;
  }

  /** A regression's true mean, or the height at which the classes meet. */
  double[] curve() {
    return curve;
  }

  Dataset first(int rows) {
    return slice(0, rows);
  }

  Dataset test() {
    return slice(Problem.ROWS, rows());
  }

  Table table() {
    Table.Builder table = Table.builder("generated rows");
    for (int i = 0; i < inputs.size(); i++) {
      table.numbers("x" + (i + 1), inputs.get(i));
    }
    return table.numbers(TARGET, targets).build();
  }

  /**
   * A replica's rows for each set. Sets of different lengths are repeated, whole, to a common one.
   */
  static Rows upload(List<Dataset> sets, NDManager manager) {
    int rows = sets.stream().mapToInt(Dataset::rows).reduce(1, ArithmeticUtils::lcm);
    int width = 1 + sets.get(0).inputs.size();
    float[] terms = new float[sets.size() * rows * width];
    float[] targets = new float[sets.size() * rows];
    for (int at = 0; at < targets.length; at++) {
      Dataset set = sets.get(at / rows);
      int row = at % rows % set.rows();
      targets[at] = (float) set.targets[row];
      terms[at * width] = 1;
      for (int term = 1; term < width; term++) {
        terms[at * width + term] = (float) set.inputs.get(term - 1)[row];
      }
    }
    return new Rows(
        Host.upload(manager, terms, sets.size(), rows, width).swapAxes(1, 2),
        Host.upload(manager, targets, sets.size(), 1, rows));
  }

  Rows upload(NDManager manager) {
    return upload(List.of(this), manager);
  }

  private Dataset slice(int from, int to) {
    UnaryOperator<double[]> cut = values -> Arrays.copyOfRange(values, from, to);
    return new Dataset(inputs.stream().map(cut).toList(), cut.apply(targets), cut.apply(curve));
  }
}
