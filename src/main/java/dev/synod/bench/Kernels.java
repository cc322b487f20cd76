package dev.synod.bench;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Block;
import dev.synod.nn.Balance;
import dev.synod.nn.Dispatch;
import dev.synod.nn.Gate;
import dev.synod.nn.NoisyTopKGate;
import dev.synod.nn.Routing;
import dev.synod.nn.Slices;
import dev.synod.nn.StackedExperts;
import dev.synod.nn.TwoLevelGate;
import dev.synod.nn.Weights;
import dev.synod.tensor.Autodiff;
import dev.synod.tensor.Noise;
import dev.synod.tensor.Ops;
import dev.synod.tensor.Randomness;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The parts of a sparse layer's step, forward and backward, beside one plain product. */
record Kernels(int rows, int experts) {
  private static final int WIDTH = 32;
  private static final int HIDDEN = 64;
  private static final int ROUNDS = 9;

  Case.Group group() {
    int[] count = {experts};
    Balance both = new Balance(0.01, 0.01);
    return new Case.Group(
        "kernels, %d experts".formatted(experts),
        ROUNDS,
        List.of(
            new Case("plain product", rows, (synod, manager) -> product(manager)),
            gate("top-k gate, predicting", () -> new NoisyTopKGate(count, WIDTH, 2, both), false),
            gate(
                "top-k gate, noise and both losses",
                () -> new NoisyTopKGate(count, WIDTH, 2, both),
                true),
            gate(
                "two-level gate, noise and both losses",
                () -> new TwoLevelGate(1, experts, WIDTH, 2, both),
                true),
            new Case("dispatch", rows, (synod, manager) -> dispatch(manager)),
            new Case("expert products", rows, (synod, manager) -> products(manager)),
            new Case("fused Adam", rows, (synod, manager) -> adam(manager))));
  }

  private Case.Work product(NDManager manager) {
    NDArray x = input(manager).squeeze(0).transpose();
    NDArray weight = normal(manager, WIDTH, 2 * HIDDEN);
    return () -> Autodiff.gradient(List.of(x, weight), at -> at.get(0).matMul(at.get(1)).square());
  }

  private Case gate(String name, Supplier<Gate> make, boolean training) {
    return new Case(
        name,
        rows,
        (synod, manager) -> {
          NDArray x = input(manager);
          Gate gate = make.get();
          Weights weights = start(gate, manager);
          Noise noise = new Randomness(1);
          if (!training) {
            return () -> gate.route(weights.store(noise), x, false);
          }
          return () ->
              Autodiff.gradient(
                  weights.learned(),
                  at -> {
                    Routing routing = gate.route(weights.withLearned(at).store(noise), x, true);
                    return routing
                        .logWeights()
                        .mean()
                        .add(Objects.requireNonNull(routing.balanceLoss()));
                  });
        });
  }

  private Case.Work dispatch(NDManager manager) {
    NDArray x = input(manager);
    NDArray chosen = choices(manager);
    NDArray shares = normal(manager, 1, 2, rows);
    StackedExperts stack = stack();
    return () ->
        Autodiff.gradient(
            List.of(x, shares),
            at -> {
              Dispatch dispatch = stack.dispatch(chosen);
              return dispatch.blend(dispatch.send(at.get(0)), at.get(1));
            });
  }

  private Case.Work products(NDManager manager) {
    NDArray x = input(manager);
    StackedExperts stack = stack();
    Weights weights = start(stack, manager);
    Dispatch dispatch = stack.dispatch(choices(manager));
    return () -> {
      Slices slices = new Slices();
      NDArray total =
          Autodiff.recording(
              true,
              () ->
                  stack
                      .compute(weights.through(slices).store(Noise.ENGINE), x, dispatch, true)
                      .stream()
                      .map(output -> output.square().sum())
                      .reduce(NDArray::add)
                      .orElseThrow());
      List<Slices.Slice> taken = slices.taken();
      List<NDArray> slopes =
          Autodiff.gradient(total, taken.stream().map(Slices.Slice::tracked).toList());
      for (int i = 0; i < slopes.size(); i++) {
        taken.get(i).toGradient().apply(slopes.get(i)).close();
      }
    };
  }

  private Case.Work adam(NDManager manager) {
    Supplier<List<NDArray>> array =
        () -> List.of(normal(manager, experts, 2 * HIDDEN, WIDTH).square());
    List<List<NDArray>> state = Stream.generate(array).limit(4).toList();
    List<NDArray> steps = List.of(manager.ones(new Shape()));
    NDArray skip = manager.zeros(new Shape());
    return () ->
        Ops.adam(state.get(0), state.get(1), state.get(2), state.get(3), steps, skip, 1e-5);
  }

  private StackedExperts stack() {
    return new StackedExperts(1, experts, WIDTH, List.of(HIDDEN), WIDTH);
  }

  private NDArray input(NDManager manager) {
    return normal(manager, 1, rows, WIDTH).swapAxes(1, 2);
  }

  private NDArray choices(NDManager manager) {
    return new Randomness(2).indices(manager, experts, new Shape(1, 2, rows));
  }

  private static NDArray normal(NDManager manager, long... shape) {
    return new Randomness(Arrays.hashCode(shape)).normal(manager.create(new Shape(shape)));
  }

  private static Weights start(Block block, NDManager manager) {
    return new Randomness(3)
        .draw(() -> {
          block.initialize(manager, DataType.FLOAT32, new Shape(1, WIDTH, 1));
          return Weights.of(block);
        });
  }
}
