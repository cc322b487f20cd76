package dev.synod.nn;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import ai.djl.Device;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Activation;
import ai.djl.nn.Block;
import ai.djl.training.ParameterStore;
import dev.synod.Fixtures;
import dev.synod.tensor.Autodiff;
import dev.synod.tensor.Host;
import dev.synod.tensor.Noise;
import dev.synod.tensor.Ops;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MixtureLayerTest {
  private static final int IN = 5;
  private static final int OUT = 3;

  private final NDManager manager = Fixtures.manager();
  private final Random random = new Random(1);

  @AfterEach
  void close() {
    manager.close();
  }

  @ParameterizedTest
  @CsvSource({
    "8,2,50,false,false",
    "8,1,50,false,false",
    "6,6,50,false,false",
    "1,1,7,false,false",
    "40,3,1,false,false",
    "300,2,9,false,false",
    "20,2,200,true,false",
    "301,2,600,false,false",
    "256,1,600,false,false",
    "30,2,5000,false,false",
    "36,2,50,false,true",
    "36,1,50,false,true",
    "12,12,9,false,true",
    "13,3,20,false,true",
    "36,2,200,true,true"
  })
  void outputsAndGradientsMatchAPlainDenseComputation(
      int experts, int k, int rows, boolean skewed, boolean twoLevel) {
    MixtureLayer.Builder builder =
        MixtureLayer.builder(IN, OUT)
            .experts(experts)
            .topK(k)
            .hidden(7, 2)
            .noise(false)
            .balance(0, 0);
    MixtureLayer layer = (twoLevel ? builder.twoLevel() : builder).build();
    Weights weights = weights(layer);
    NDArray x = Fixtures.normal(manager, random, rows, IN);
    NDArray input = skewed ? x.mul(1e-6).add(1) : x;
    NDArray direction = Fixtures.normal(manager, random, rows, OUT);
    List<NDArray> at = Stream.concat(weights.arrays().stream(), Stream.of(input)).toList();
    Function<List<NDArray>, NDArray> sparse =
        all ->
            layer
                .forward(
                    weights.withLearned(all).store(Noise.ENGINE),
                    new NDList(all.get(all.size() - 1)),
                    true)
                .head();
    Function<List<NDArray>, NDArray> dense = all -> dense(all, k, twoLevel);

    assertThat(Host.doubles(sparse.apply(at)))
        .containsExactly(Host.doubles(dense.apply(at)), within(1e-9));
    long[] load = layer.load();
    List<NDArray> found = Autodiff.gradient(at, all -> sparse.apply(all).mul(direction));
    List<NDArray> expected = Autodiff.gradient(at, all -> dense.apply(all).mul(direction));

    for (int i = 0; i < at.size(); i++) {
      assertThat(Host.doubles(found.get(i)))
          .containsExactly(Host.doubles(expected.get(i)), within(1e-8));
    }
    double[] sizes =
        Host.doubles(Ops.sum(found.get(twoLevel ? 2 : 1).abs().reshape(experts, -1), 1));
    assertThat(IntStream.range(0, experts).filter(e -> load[e] == 0)).allMatch(e -> sizes[e] == 0);
    assertThat(Arrays.stream(load).sum()).isEqualTo((long) rows * k);
    assertThat(!skewed || Arrays.stream(load).filter(count -> count > 0).count() == k).isTrue();
    assertThat(
            Host.doubles(
                layer.forward(weights.store(Noise.ENGINE), new NDList(input), false).head()))
        .containsExactly(Host.doubles(dense.apply(at)), within(1e-9));
  }

  @Test
  void aRowsOutputDependsNeitherOnItsBatchNorOnTheLeadingAxes() {
    MixtureLayer layer = MixtureLayer.builder(IN, OUT).experts(512).hidden(4).build();
    ParameterStore store = weights(layer).store(Noise.ENGINE);
    NDArray x = Fixtures.normal(manager, random, 20, 30, IN);
    UnaryOperator<NDArray> apply = rows -> layer.forward(store, new NDList(rows), false).head();

    NDArray all = apply.apply(x);

    assertThat(all.getShape()).isEqualTo(new Shape(20, 30, OUT));
    assertThat(Host.doubles(apply.apply(x.get(7).get(11))))
        .containsExactly(Host.doubles(all.get(7).get(11)), within(1e-12));
    assertThat(apply.apply(Ops.narrow(x, 0, 0, 0)).getShape()).isEqualTo(new Shape(0, 30, OUT));
    assertThatThrownBy(() -> apply.apply(x.swapAxes(1, 2))).hasMessageContaining("rows of width 5");
  }

  @Test
  void spareSlotsAreHarmlessEvenIfTheActivationIsUndefinedAtZero() {
    MixtureLayer layer =
        MixtureLayer.builder(IN, OUT).hidden(4).bias(false).activation(u -> u.sin().div(u)).build();

    NDList y =
        layer.forward(
            weights(layer).store(Noise.ENGINE),
            new NDList(Fixtures.normal(manager, random, 20, IN)),
            false);

    assertThat(Arrays.stream(Host.doubles(y.head()))).allMatch(Double::isFinite);
  }

  @Test
  void aRowThatIsNotANumberSpoilsNoOther() {
    MixtureLayer layer = MixtureLayer.builder(IN, OUT).experts(301).hidden(4).build();
    NDArray x = Fixtures.normal(manager, random, 600, IN);
    ParameterStore store = weights(layer).store(Noise.ENGINE);
    double[] clean = Host.doubles(layer.forward(store, new NDList(x), false).head());
    Ops.narrow(x, 0, 0, 1).muli(Double.NaN);

    double[] found = Host.doubles(layer.forward(store, new NDList(x), false).head());

    assertThat(Arrays.copyOfRange(found, OUT, found.length))
        .containsExactly(Arrays.copyOfRange(clean, OUT, clean.length), within(1e-12));
  }

  @Property(tries = 100, seed = "1")
  void paddingStaysInProportionToTheRows(
      @ForAll @IntRange(min = 1, max = 3_000) int experts,
      @ForAll @IntRange(min = 0, max = 14) int skew,
      @ForAll long seed) {
    long[] loads =
        new Random(seed)
            .doubles(experts)
            .mapToLong(u -> 1 + (long) Math.pow(2, skew * u * u * u))
            .toArray();
    DispatchPlan.Costs costs = DispatchPlan.Costs.on(Device.cpu());

    DispatchPlan plan = new DispatchPlan(loads, 512, costs);

    long slots = plan.batches().stream().mapToLong(DispatchPlan.Batch::slots).sum();
    assertThat((double) slots)
        .isLessThanOrEqualTo(
            1.125 * Arrays.stream(loads).sum() + plan.batches().size() * costs.overhead() / 512.0);
    assertThat(plan.batches().size()).isLessThan(25);
    long end = 0;
    for (int expert : plan.order()) {
      assertThat(plan.firstSlot(expert)).isGreaterThanOrEqualTo(end);
      end = plan.firstSlot(expert) + loads[expert];
    }
    assertThat(end).isLessThanOrEqualTo(slots);
  }

  private Weights weights(Block block) {
    block.initialize(manager, DataType.FLOAT64, new Shape(1, IN));
    Weights start = Weights.of(block);
    return start.map(
        array -> Fixtures.normal(manager, random, array.getShape().getShape()).mul(0.7));
  }

  /**
   * Every expert on every row, with zero weight for the losers. The input is the last of {@code
   * all}.
   */
  private static NDArray dense(List<NDArray> all, int k, boolean twoLevel) {
    NDArray x = all.get(all.size() - 1);
    NDArray logits = x.matMul(all.get(0).squeeze(0).transpose());
    if (twoLevel) {
      logits =
          logits
              .expandDims(2)
              .add(x.matMul(all.get(1).squeeze(0).transpose()).expandDims(1))
              .flatten(1, 2);
    }
    NDArray shares = keepBest(logits, k);
    if (k == 1
        && logits.size(1)
            > 1) { // the winner's 1, with the gradient of its log share of the top two
      NDArray logShare =
          keepBest(logits, 2).mul(shares.stopGradient()).sum(new int[] {1}, true).log();
      shares = shares.stopGradient().mul(logShare.sub(logShare.stopGradient()).add(1));
    }
    NDArray units = x.transpose();
    for (int i = twoLevel ? 2 : 1; i < all.size() - 1; i += 2) {
      units =
          all.get(i)
              .squeeze(0)
              .matMul(i > 2 ? Activation.relu(units) : units)
              .add(all.get(i + 1).squeeze(0));
    }
    return Ops.sum(units.mul(shares.transpose().expandDims(1)), 0).transpose();
  }

  private static NDArray keepBest(NDArray logits, int k) {
    NDArray kth = Ops.narrow(logits.sort(1), 1, logits.size(1) - k, 1);
    return logits.sub(logits.lt(kth).toType(DataType.FLOAT64, false).mul(1e9)).softmax(1);
  }
}
