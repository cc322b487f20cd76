package dev.synod;

import ai.djl.ndarray.types.DataType;
import ai.djl.nn.Block;
import ai.djl.nn.Parameter;
import dev.synod.data.Encoding;
import dev.synod.data.Scale;
import dev.synod.data.Target;
import dev.synod.family.Bernoulli;
import dev.synod.family.Categorical;
import dev.synod.family.Family;
import dev.synod.family.Gaussian;
import dev.synod.family.JointGaussian;
import dev.synod.family.LogNormal;
import dev.synod.family.Poisson;
import dev.synod.family.Student;
import dev.synod.gp.Bank;
import dev.synod.gp.Kernel;
import dev.synod.gp.Supports;
import dev.synod.model.ArraySource;
import dev.synod.model.Average;
import dev.synod.model.ClassChains;
import dev.synod.model.DirichletGate;
import dev.synod.model.Inputs;
import dev.synod.model.LinearPosterior;
import dev.synod.model.LocalizedGate;
import dev.synod.model.Mixture;
import dev.synod.model.PooledClassifier;
import dev.synod.model.PooledMixture;
import dev.synod.model.Predictor;
import dev.synod.model.Processes;
import dev.synod.nn.Balance;
import dev.synod.nn.Branching;
import dev.synod.nn.Gate;
import dev.synod.nn.MarkovGate;
import dev.synod.nn.MlpGate;
import dev.synod.nn.NoisyTopKGate;
import dev.synod.nn.Prior;
import dev.synod.nn.RecurrentGate;
import dev.synod.nn.SoftmaxGate;
import dev.synod.nn.SoleGate;
import dev.synod.nn.StackedBlock;
import dev.synod.nn.StackedExperts;
import dev.synod.nn.Tree;
import dev.synod.nn.TreeGate;
import dev.synod.nn.TwoLevelGate;
import dev.synod.nn.Weights;
import dev.synod.tensor.Scope;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Builds the blocks that a settled spec describes. A new gate or family is registered here. */
record Architecture(Spec spec, Encoding encoding) {
  // On a standardised target. An average has no second expert to leave the other rows to, and so no
  // use for a spike: only float32 limits it.
  private static final double LEAST_MIXTURE_NOISE_SD = 1e-3;
  private static final double LEAST_AVERAGE_NOISE_SD = 1e-5;
  // Of an expert's log scale, on a standardised target: from the floor to 1 is within 2.3 sds.
  private static final double LOG_SCALE_PRIOR_SD = 3;
  private static final double DRAWN_LOG_SCALE_MEAN = -1.5;
  private static final double DRAWN_LOG_SCALE_SD = 1;
  private static final double MOST_HIDDEN_PRIOR_SD = 1; // of the layers inside a gate

  /** A stack with one replica for each tree. */
  Mixture mixture(List<Tree> trees) {
    int widest = trees.stream().mapToInt(Tree::experts).max().orElseThrow();
    Family family = family();
    List<Integer> hidden = Applies.MLP.holds(spec) ? spec.get(Option.HIDDEN) : List.of();
    return new Mixture(
        widest == 1 ? new SoleGate() : gate(trees),
        new StackedExperts(trees.size(), widest, terms(), hidden, family.outputs()),
        family,
        spec.is(Option.COMBINE, Choices.Combine.BLEND),
        Inputs.of(encoding));
  }

  /** A stack of {@code replicas} like the fitted model. */
  Mixture mixture(int replicas) {
    return mixture(Collections.nCopies(replicas, tree()));
  }

  /**
   * A fitted model, from the arrays that training made or that a file holds.
   *
   * @param drawn each draw's tree; empty if every one has the spec's
   */
  Predictor predictor(ArraySource source, List<Tree> drawn) {
    if (spec.is(Option.METHOD, Method.EXACT)) {
      return LinearPosterior.from(source, terms());
    }
    List<Tree> trees =
        drawn.isEmpty() ? Collections.nCopies(spec.getOr(Option.DRAWS, 1), tree()) : drawn;
    DataType type = type();
    Function<Block, Weights> read =
        block ->
            Weights.assemble(block, p -> source.get(p.getName(), p.getShape(), type))
                .map(Scope::escape);
    if (Applies.CHAINS.holds(spec)) {
      Mixture chains =
          chains(
              Collections.nCopies(
                  encoding.target().classes().size(), chainTree(spec.get(Option.STATES))));
      return ClassChains.from(source, chains, read.apply(chains));
    }
    if (spec.isWhole()) {
      PooledMixture pooled = new PooledMixture(mixture(trees));
      return new PooledClassifier(pooled, read.apply(pooled));
    }
    // The last expert of an infinite mixture's draw stands for those with no rows.
    int experts = trees.get(0).experts() - (spec.is(Option.METHOD, Method.GIBBS) ? 1 : 0);
    if (!Applies.PROCESSES.holds(spec)) {
      Mixture mixture = mixture(trees);
      return new Average(mixture, read.apply(mixture), experts, 0);
    }
    Gate gate = gate(trees);
    Bank bank =
        new Bank(
            spec.get(Option.KERNEL),
            Supports.from(
                (name, shape) -> source.get(name, shape, type),
                trees.size() * gate.experts(),
                terms() - 1));
    bank.made().forEach(Scope::escape);
    return new Processes(gate, read.apply(gate), Inputs.of(encoding), bank, experts, 0);
  }

  /** A stack of hidden Markov models of the terms. */
  Mixture chains(List<Tree> trees) {
    return ClassChains.stack(trees, terms() - 1, tree().experts() > 1);
  }

  /** The states of one class's hidden Markov models. */
  Tree chainTree(int states) {
    return Tree.parse(tree().experts() + "x" + states, MarkovGate.MOST_EXPERTS);
  }

  /** Of the weights, and of the targets in a fit. */
  DataType type() {
    return Applies.SCREENED.holds(spec) ? DataType.FLOAT64 : DataType.FLOAT32;
  }

  /** A fitted model's experts. */
  Tree tree() {
    return spec.getOr(Option.EXPERTS, List.of(Tree.EXPERT)).get(0);
  }

  /** Of one fitted mixture; for Gaussian processes, those that are not integrated out. */
  long freeParameters(int experts) {
    if (Applies.CHAINS.holds(spec)) {
      Tree states = chainTree(spec.get(Option.STATES));
      return experts * (1 + chains(List.of(states)).freeParameters(states.experts()));
    }
    if (spec.isWhole()) {
      return new PooledMixture(mixture(1)).freeParameters(experts);
    }
    return Applies.PROCESSES.holds(spec)
        ? gate(List.of(tree())).freeParameters(experts)
            + (long) experts * (Kernel.LENGTHS + terms() - 1)
        : mixture(1).freeParameters(experts);
  }

  int terms() {
    return encoding.terms().size();
  }

  Prior prior(Mixture mixture) {
    if (spec.is(Option.PRIOR, Choices.Prior.NONE)) {
      return Prior.NONE;
    }
    // An expert with few rows draws its noise from the prior, so that must be plausible.
    boolean drawn = spec.has(Option.DRAWS) && mixture.gate().experts() > 1;
    return new Prior() {
      @Override
      public double sd(Parameter parameter) {
        if (parameter.equals(mixture.logScale()) || parameter.equals(mixture.shape())) {
          return drawn ? DRAWN_LOG_SCALE_SD : LOG_SCALE_PRIOR_SD;
        }
        if (parameter.getName().startsWith(StackedBlock.SHARED)) {
          return Math.min(spec.get(Option.PRIOR_SD), MOST_HIDDEN_PRIOR_SD);
        }
        return mixture.gate() instanceof Branching gate && parameter.equals(gate.weight())
            ? spec.getOr(Option.GATE_PRIOR_SD, spec.get(Option.PRIOR_SD))
            : spec.get(Option.PRIOR_SD);
      }

      @Override
      public double mean(Parameter parameter) {
        return drawn && parameter.equals(mixture.logScale()) ? DRAWN_LOG_SCALE_MEAN : 0;
      }
    };
  }

  /** What restores an expert's output, and its noise. */
  Scale outputScale(Target target) {
    Double logCount = target.logCount();
    return spec.is(Option.FAMILY, Choices.Family.LOG_NORMAL)
        ? Objects.requireNonNull(target.ofLogs())
        : logCount == null ? target.scale() : new Scale(logCount, 1);
  }

  /** The known noise of the standardised target; null if it is to be learned. */
  @Nullable Double knownNoiseSd() {
    Double given = spec.find(Option.NOISE_SD);
    return given == null ? null : given / encoding.target().scale().sd();
  }

  /** For the standardised target. Rounding to a grid is itself noise, of sd spacing / sqrt(12). */
  double leastNoiseSd(Target target) {
    // EM works in float64, and guards against spikes by itself, unless most targets are ties.
    boolean guarded =
        Applies.CLASSICAL.holds(spec)
            && (target.resolution() == 0 || spec.is(Option.PRIOR, Choices.Prior.NONE));
    double least =
        spec.is(Option.MODEL, Choices.Model.MOE) && !guarded
            ? LEAST_MIXTURE_NOISE_SD
            : LEAST_AVERAGE_NOISE_SD;
    return Math.max(least, target.resolution() / Math.sqrt(12) / target.scale().sd());
  }

  /** A stack with one replica for each tree. */
  Gate gate(List<Tree> trees) {
    int[] counts = trees.stream().mapToInt(Tree::experts).toArray();
    int terms = encoding.gateInputs().size();
    return switch (spec.get(Option.GATE)) {
      case SOFTMAX ->
          trees.stream().distinct().allMatch(Tree::isFlat)
              ? new SoftmaxGate(counts, terms)
              : new TreeGate(trees, terms);
      case MARKOV ->
          new MarkovGate(
              trees,
              terms,
              spec.is(Option.INITIAL, Choices.Initial.LEARNED)
                  ? MarkovGate.Start.LEARNED
                  : MarkovGate.Start.STATIONARY);
      case MLP -> new MlpGate(counts, terms, spec.get(Option.GATE_HIDDEN));
      case RECURRENT -> new RecurrentGate(counts, terms, spec.get(Option.GATE_HIDDEN));
      case LOCALIZED -> new LocalizedGate(counts, terms);
      case DIRICHLET_PROCESS -> new DirichletGate(counts, terms);
      case TOPK -> new NoisyTopKGate(counts, terms, spec.get(Option.TOP_K), balance());
      case TWO_LEVEL ->
          new TwoLevelGate(counts.length, counts[0], terms, spec.get(Option.TOP_K), balance());
    };
  }

  private Balance balance() {
    return new Balance(spec.get(Option.IMPORTANCE_LOSS), spec.get(Option.LOAD_LOSS));
  }

  private Family family() {
    List<Double> leastSds = encoding.targets().stream().map(this::leastNoiseSd).toList();
    return switch (spec.get(Option.FAMILY)) {
      case GAUSSIAN ->
          leastSds.size() > 1
              ? new JointGaussian(leastSds)
              : new Gaussian(knownNoiseSd(), leastSds.get(0));
      case STUDENT_T -> new Student(spec.find(Option.DEGREES), leastSds.get(0));
      case LOG_NORMAL ->
          new LogNormal(
              encoding.target().scale(),
              outputScale(encoding.target()),
              new Gaussian(null, leastSds.get(0)));
      case POISSON -> new Poisson(Objects.requireNonNull(encoding.target().logCount()));
      case BERNOULLI -> new Bernoulli();
      case CATEGORICAL -> new Categorical(encoding.target().classes().size());
    };
  }
}
