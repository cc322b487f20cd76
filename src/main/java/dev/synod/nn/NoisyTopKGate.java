package dev.synod.nn;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.nn.Activation;
import ai.djl.nn.Parameter;
import ai.djl.training.ParameterStore;
import ai.djl.training.initializer.Initializer;
import dev.synod.tensor.Constant;
import dev.synod.tensor.Ops;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The sparse gate of Shazeer et al. (2017):
 *
 * <pre>
 * H(x) = W x + noise * softplus(V x)
 * G(x) = softmax(the k largest of H(x))
 * </pre>
 *
 * <p>The noise is off at prediction. Training adds the paper's {@link Balance} losses.
 *
 * <p>At k = 1 the weight is always 1 and has no gradient, so in training the gate also names the
 * runner-up, and marks its answer {@link Routing#winnerOnly}.
 */
public final class NoisyTopKGate extends LinearGate {
  private static final int FEW_EXPERTS = 8;
  // Under this many logits in a batch, a shortlist saves less than it costs.
  private static final long MANY_LOGITS = 1 << 17;
  // What hideAllButTop adds to a rank, for each of the few values that it can be.
  private static final Map<Integer, Constant> MARGINS = new ConcurrentHashMap<>();

  private final int k;
  private final Balance balance;
  private final boolean mayMask;
  private final @Nullable Parameter noiseWeight;

  /**
   * How a gate is used.
   *
   * @param name begins its parameters' names
   * @param mayMask whether few experts are all computed anyway, so that it need not name the chosen
   * @param start of its weights
   */
  record Style(String name, boolean noisy, boolean mayMask, Initializer start) {}

  /** A stack with one replica for each of {@code expertCounts}. */
  public NoisyTopKGate(int[] expertCounts, int terms, int k, Balance balance) {
    this(expertCounts, terms, k, balance, new Style("gate", true, true, normal(1, terms)));
  }

  NoisyTopKGate(int[] expertCounts, int terms, int k, Balance balance, Style style) {
    super(style.name, expertCounts, terms, k, style.start);
    if (k < 1) {
      throw new IllegalArgumentException("k must be at least 1, not " + k);
    }
    if (balance.load() > 0 && !style.noisy) {
      throw new IllegalArgumentException("the load loss needs the gate's noise");
    }
    this.k = Math.min(k, experts());
    this.balance = balance;
    mayMask = style.mayMask;
    noiseWeight =
        style.noisy
            ? learn(style.name + ".noise", Initializer.ZEROS, expertCounts.length, experts(), terms)
            : null;
  }

  @Override
  public Routing route(ParameterStore store, NDArray x, boolean training) {
    NDArray unused = unused(store, x);
    if (k == experts()) { // every expert takes every row, so the load is even
      Routing all = Routing.dense(everyLogit(store, x, training).noisy().logSoftmax(1));
      return training ? balanced(all, unused) : all;
    }
    boolean loaded = training && balance.load() > 0;
    if (training && mayMask && k > 1 && experts() <= FEW_EXPERTS && !loaded) {
      return balanced(
          Routing.dense(hideAllButTop(everyLogit(store, x, true).noisy()).logSoftmax(1)), unused);
    }
    int named = training ? Math.max(k, 2) : k;
    int ranked = loaded ? k + 1 : named;
    Shortlist shortlist = isWide(x, ranked) ? shortlist(store, x, ranked, training, loaded) : null;
    Logits logits = shortlist == null ? everyLogit(store, x, training) : shortlist.logits();
    NDList top = logits.best(ranked);
    Routing routing =
        new Routing(
            first(top.get(1), named), first(top.get(0), named).logSoftmax(1), null, named > k);
    if (!training) {
      return routing;
    }
    return balanced(routing, unused)
        .plusLoss(loaded ? balance.ofLoad(load(logits, top.get(0), shortlist), unused) : null);
  }

  /** Whether to shortlist, which gathers the keys of the ranked experts for each row. */
  private boolean isWide(NDArray x, int ranked) {
    return experts() > Math.max(8L * ranked, x.size(1) / 2) && experts() * x.size(2) >= MANY_LOGITS;
  }

  private Logits everyLogit(ParameterStore store, NDArray x, boolean training) {
    NDArray clean = logits(store, x, training); // [replicas, experts, rows]
    if (!training || noiseWeight == null) {
      return new Logits(null, clean, null, clean);
    }
    NDArray noiseLogits = project(store.getValue(noiseWeight, x.getDevice(), true), x);
    // Replicas share the draw, so that one's path does not depend on which others are in the stack.
    NDArray draws = PassStore.contextOf(store).noise().normal(Ops.narrow(clean, 0, 0, 1));
    return Logits.noisy(null, clean, noiseLogits, draws);
  }

  private Shortlist shortlist(
      ParameterStore store, NDArray x, int ranked, boolean training, boolean loaded) {
    NDArray unused = unused(store, x);
    Shortlist.Keys keys =
        new Shortlist.Keys(
            store.getValue(weight(), x.getDevice(), training),
            training && noiseWeight != null
                ? store.getValue(noiseWeight, x.getDevice(), true)
                : null,
            unused == null ? null : Ops.scale(unused, HIDDEN_LOGIT));
    return new Shortlist(x, keys, PassStore.contextOf(store).noise(), ranked, loaded);
  }

  private Routing balanced(Routing routing, @Nullable NDArray unused) {
    return routing.plusLoss(balance.ofImportance(routing, experts(), unused));
  }

  /**
   * The paper's KeepTopK. Among few experts, comparing every pair and giving the losers no weight
   * is much faster than ranking them and gathering the winners.
   */
  private NDArray hideAllButTop(NDArray logits) {
    NDArray fixed = logits.stopGradient();
    // Rivals ahead less rivals behind, which is 2 * rank - experts - 1 for ranks from 1.
    NDArray behind = Ops.sum(fixed.expandDims(1).sub(fixed.expandDims(2)).signi(), 2);
    NDArray hidden =
        Activation.relu(MARGINS.computeIfAbsent(experts() - 2 * k, Constant::new).shift(behind));
    return Ops.addScaled(logits, hidden, HIDDEN_LOGIT);
  }

  /** Each expert's expected number of rows, {@code [replicas, experts]}. */
  private NDArray load(Logits logits, NDArray top, @Nullable Shortlist shortlist) {
    NDArray margins = logits.margins(top, k);
    if (shortlist == null) {
      return Ops.sumOfNormalCdf(margins, 2);
    }
    NDArray listed = Objects.requireNonNull(logits.experts()).flatten(1, 2);
    NDArray chances = Ops.sumOfNormalCdf(margins.flatten(1, 2).expandDims(2), 2);
    return Ops.scatterAdd(shortlist.loadOfOthers(Ops.narrow(top, 1, k - 1, 1)), 1, listed, chances);
  }

  private static NDArray first(NDArray ranked, int count) {
    return ranked.size(1) == count ? ranked : Ops.narrow(ranked, 1, 0, count);
  }
}
