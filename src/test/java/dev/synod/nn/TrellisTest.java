package dev.synod.nn;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import ai.djl.ndarray.NDManager;
import dev.synod.Fixtures;
import dev.synod.tensor.Host;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Scans;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TrellisTest {
  private final NDManager manager = Fixtures.manager();

  @AfterEach
  void close() {
    manager.close();
  }

  /**
   * Log steps {@code [1 + from][to][row]}, emissions {@code [state][row]}, and where sequences
   * start.
   */
  private static final class Chain {
    final int states;
    final int rows;
    final boolean fixed;
    final double[][][] steps;
    final double[][] emissions;
    final double[] first;

    Chain(Random random, int states, int rows, boolean fixed, double sharpness, double spread) {
      this.states = states;
      this.rows = rows;
      this.fixed = fixed;
      steps = new double[1 + states][states][fixed ? 1 : rows];
      for (double[][] from : steps) {
        for (int row = 0; row < from[0].length; row++) {
          double[] logits = random.doubles(states).map(u -> sharpness * u).toArray();
          for (int to = 0; to < states; to++) {
            from[to][row] = logits[to] - logSum(logits);
          }
        }
      }
      emissions =
          IntStream.range(0, states)
              .mapToObj(i -> random.doubles(rows).map(u -> -spread * u).toArray())
              .toArray(double[][]::new);
      first =
          IntStream.range(0, rows)
              .mapToDouble(row -> row == 0 || random.nextInt(Math.max(4, rows / 3)) == 0 ? 1 : 0)
              .toArray();
    }

    double step(int from, int to, int row) {
      return steps[first[row] == 1 ? 0 : 1 + from][to][fixed ? 0 : row] + emissions[to][row];
    }

    double logJoint(int[] path, int length) {
      return IntStream.range(0, length)
          .mapToDouble(row -> step(row == 0 ? 0 : path[row - 1], path[row], row))
          .sum();
    }

    List<int[]> paths(int length) {
      return IntStream.range(0, (int) Math.pow(states, length))
          .mapToObj(code ->
              IntStream.range(0, length)
                  .map(row -> code / (int) Math.pow(states, row) % states)
                  .toArray())
          .toList();
    }

    /** Of the paths over the first rows that pass a test. */
    double logMass(int length, Predicate<int[]> test) {
      return logSum(
          paths(length).stream()
              .filter(test)
              .mapToDouble(path -> logJoint(path, length))
              .toArray());
    }

    /** The plain recursion in logs, by the sum or the greatest. */
    double recurse(ToDoubleFunction<double[]> join) {
      double[] alpha = new double[states];
      Arrays.fill(alpha, 1, states, Double.NEGATIVE_INFINITY);
      for (int row = 0; row < rows; row++) {
        double[] next = new double[states];
        double[] ways = new double[states];
        for (int to = 0; to < states; to++) {
          for (int from = 0; from < states; from++) {
            ways[from] = alpha[from] + step(from, to, row);
          }
          next[to] = join.applyAsDouble(ways);
        }
        alpha = next;
      }
      return join.applyAsDouble(alpha);
    }

    Trellis on(NDManager manager) {
      return new Trellis(
          Host.upload(
              manager,
              Arrays.stream(steps)
                  .flatMap(Arrays::stream)
                  .flatMapToDouble(Arrays::stream)
                  .toArray(),
              1,
              (1L + states) * states,
              fixed ? 1 : rows),
          Host.upload(
              manager,
              Arrays.stream(emissions).flatMapToDouble(Arrays::stream).toArray(),
              1,
              states,
              rows),
          Host.upload(manager, first, 1, 1, rows));
    }
  }

  /** Some have transitions of e^-100 and emissions that differ by e^2000. */
  @ParameterizedTest
  @CsvSource({"3,4", "100,2000", "100,150"})
  void everyAnswerMatchesEnumeration(double sharpness, double spread) {
    Random random = new Random(1);
    for (int trial = 0; trial < 28; trial++) {
      Chain chain =
          new Chain(random, 2 + trial % 2, 1 + trial % 7, trial % 4 < 2, sharpness, spread);
      int rows = chain.rows;
      double total = chain.logMass(rows, path -> true);
      Trellis trellis = chain.on(manager);
      Trellis.Posterior posterior = trellis.smooth();
      Trellis.Filter filter = trellis.filter();
      assertThat(Host.doubles(posterior.logLikelihood())[0]).isCloseTo(total, within(1e-9));
      assertThat(Arrays.stream(Host.doubles(filter.logDensities())).sum())
          .isCloseTo(total, within(1e-9));
      double[] smoothed = Host.doubles(posterior.smoothed());
      double[] filtered = Host.doubles(filter.filtered());
      double[] predicted = Host.doubles(filter.logWeights());
      double[] counts = new double[(1 + chain.states) * chain.states * (chain.fixed ? 1 : rows)];
      for (int i = 0; i < smoothed.length; i++) {
        int state = i / rows;
        int row = i % rows;
        double soFar = chain.logMass(row + 1, path -> path[row] == state);
        assertThat(smoothed[i])
            .isCloseTo(
                Math.exp(chain.logMass(rows, path -> path[row] == state) - total), within(1e-9));
        assertThat(filtered[i])
            .isCloseTo(Math.exp(soFar - chain.logMass(row + 1, path -> true)), within(1e-9));
        assertThat(predicted[i])
            .isCloseTo(
                soFar - chain.emissions[state][row] - chain.logMass(row, path -> true),
                within(1e-9));
      }
      for (int[] path : chain.paths(rows)) {
        for (int row = 0; row < rows; row++) {
          int cell = (chain.first[row] == 1 ? 0 : 1 + path[row - 1]) * chain.states + path[row];
          counts[chain.fixed ? cell : cell * rows + row] +=
              Math.exp(chain.logJoint(path, rows) - total);
        }
      }
      assertThat(Host.doubles(posterior.counts())).containsExactly(counts, within(1e-9));
      assertThat(trellis.viterbi())
          .isEqualTo(
              Collections.max(
                  chain.paths(rows),
                  Comparator.comparingDouble(path -> chain.logJoint(path, rows))));
    }
  }

  @Test
  void aMillionStepsMatchThePlainRecursions() {
    Chain chain = new Chain(new Random(2), 3, 1_000_000, true, 8, 50);
    Trellis trellis = chain.on(manager);
    Trellis.Posterior posterior = trellis.smooth();
    assertThat(Host.doubles(posterior.logLikelihood())[0])
        .isCloseTo(chain.recurse(TrellisTest::logSum), within(1e-4));
    assertThat(
            Arrays.stream(Host.doubles(Ops.sum(posterior.smoothed(), 1)))
                .allMatch(sum -> Math.abs(sum - 1) < 1e-12))
        .isTrue();
    assertThat(Host.doubles(posterior.counts().sum())[0]).isCloseTo(1e6, within(1e-4));
    assertThat(chain.logJoint(trellis.viterbi(), chain.rows))
        .isCloseTo(chain.recurse(ways -> Arrays.stream(ways).max().orElseThrow()), within(1e-4));
  }

  /**
   * Long enough to be cut into blocks, the last of one row; sticky, so that a block's ends matter.
   */
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void blocksMatchAPlainForwardBackward(boolean fixed) {
    Chain chain = new Chain(new Random(4), 4, 2 * 65_536 + 1, fixed, 8, 1);
    double[][] forward = new double[chain.rows + 1][4];
    forward[0][0] = 1;
    for (int row = 0; row < chain.rows; row++) {
      for (int cell = 0; cell < 16; cell++) {
        forward[row + 1][cell % 4] +=
            forward[row][cell / 4] * Math.exp(chain.step(cell / 4, cell % 4, row));
      }
      normalize(forward[row + 1]);
    }
    double[] smoothed = new double[4 * chain.rows];
    double[] counts = new double[20 * (fixed ? 1 : chain.rows)];
    double[] after = {1, 1, 1, 1};
    for (int row = chain.rows - 1; row >= 0; row--) {
      double[] pairs = new double[16];
      double[] earlier = new double[4];
      for (int cell = 0; cell < 16; cell++) {
        double onward = Math.exp(chain.step(cell / 4, cell % 4, row)) * after[cell % 4];
        earlier[cell / 4] += onward;
        pairs[cell] = forward[row][cell / 4] * onward;
      }
      normalize(pairs);
      for (int cell = 0; cell < 16; cell++) {
        int step = chain.first[row] == 1 ? cell % 4 : 4 + cell;
        smoothed[cell % 4 * chain.rows + row] += pairs[cell];
        counts[fixed ? step : step * chain.rows + row] += pairs[cell];
      }
      after = normalize(earlier);
    }

    Trellis.Posterior posterior = chain.on(manager).smooth();

    assertArrayEquals(smoothed, Host.doubles(posterior.smoothed()), 1e-9);
    assertArrayEquals(counts, Host.doubles(posterior.counts()), 1e-6);
  }

  private static double[] normalize(double[] values) {
    double sum = Arrays.stream(values).sum();
    Arrays.setAll(values, i -> values[i] / sum);
    return values;
  }

  @Test
  void theLinearScanMatchesALoop() {
    Random random = new Random(3);
    for (int length = 1; length < 20; length++) {
      double[] kept = random.doubles(length).toArray();
      double[] added = Fixtures.normal(random, length);
      double[] before = new double[length];
      for (int i = 1; i < length; i++) {
        before[i] = kept[i - 1] * before[i - 1] + added[i - 1];
      }
      assertThat(
              Host.doubles(
                  Scans.linear(
                      Host.upload(manager, kept, 1, length),
                      Host.upload(manager, added, 1, length))))
          .containsExactly(before, within(1e-12));
    }
  }

  private static double logSum(double[] logs) {
    double most = Arrays.stream(logs).max().orElseThrow();
    return most + Math.log(Arrays.stream(logs).map(log -> Math.exp(log - most)).sum());
  }
}
