package dev.synod;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import dev.synod.data.Observations;
import dev.synod.data.RowWeights;
import dev.synod.data.Sequences;
import dev.synod.data.Split;
import dev.synod.infer.Assignment;
import dev.synod.infer.Sweep;
import dev.synod.model.ClassChains;
import dev.synod.model.Mixture;
import dev.synod.model.Serial;
import dev.synod.nn.MarkovGate;
import dev.synod.nn.Tree;
import dev.synod.part.CoefficientPrior;
import dev.synod.part.Parts;
import dev.synod.select.Criterion;
import dev.synod.select.Em;
import dev.synod.select.Replica;
import dev.synod.select.Search;
import dev.synod.select.Solution;
import dev.synod.select.Start;
import dev.synod.tensor.Host;
import dev.synod.tensor.Indexing;
import dev.synod.tensor.Ops;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;

/**
 * Fits hidden Markov models to each class's sequences by EM. Validation sequences choose the number
 * of states, by how well their own class's models explain them, and the power on the likelihoods.
 */
final class ChainsFit {
  private static final List<Integer> STATES = List.of(1, 2, 3, 4, 6);
  private static final double TOLERANCE = 1e-5;
  private static final double PRIOR_SD = 3;
  private static final double[] POWERS =
      IntStream.range(0, 60).mapToDouble(i -> Math.pow(0.85, i)).toArray();

  private final Job job;
  private final Spec spec;
  private final Architecture architecture;
  private final Observations all;
  private final double[] classes; // of each sequence
  private final int count;
  private final Search search;

  ChainsFit(Job job, Spec spec) {
    this.job = job;
    this.spec = spec;
    architecture = job.architecture(spec);
    classes = job.data().classesOfSequences();
    count = job.data().encoding().target().classes().size();
    all =
        Observations.of(
            ClassChains.emitted(job.rows(), architecture.terms() - 1),
            RowWeights.EQUAL,
            Objects.requireNonNull(job.data().series()).sequences().groups());
    Em em =
        new Em(
            this::stack,
            y -> y,
            Start.MIXED,
            spec.get(Option.EPOCHS),
            true,
            job.meter(),
            job.checkpoint().climbs());
    search =
        new Search(
            em,
            Criterion.BIC,
            spec.get(Option.RESTARTS),
            0,
            TOLERANCE,
            0,
            0,
            false,
            0,
            spec.get(Option.SEED));
  }

  Findings run() {
    List<Integer> states =
        spec.has(Option.STATES)
            ? List.of(spec.get(Option.STATES))
            : STATES.stream()
                .filter(each -> each * spec.mostExperts() <= MarkovGate.MOST_EXPERTS)
                .toList();
    List<Tree> trees = states.stream().map(architecture::chainTree).toList();
    Serial.requireRoom(
        all.manager().getDevice(),
        (long) search.restarts() * trees.size() * stack(trees).mixture().valuesPerRow(),
        longest());
    job.meter().plan(count * trees.size() * search.restarts(), 30);
    Split split = job.data().split(spec);
    double[] losses = new double[trees.size()];
    List<List<Solution>> found = new ArrayList<>();
    for (int label = 0; label < count; label++) {
      Observations own = all.select(ofClass(split.kept(), label));
      int[] held = ofClass(split.held(), label);
      List<Solution> each =
          search.run(own, trees).tried().stream().map(Search.Entry::best).toList();
      for (int i = 0; i < losses.length; i++) {
        Solution one = each.get(i);
        losses[i] +=
            split.held().length == 0
                ? Criterion.BIC.of(one.scores(), one.parameters(), own.total())
                : held.length == 0
                    ? 0
                    : -search.em().score(all.select(held), one.replica()).logLikelihood();
      }
      found.add(each);
    }
    int best = Predictions.greatest(Arrays.stream(losses).map(loss -> -loss).toArray());
    List<Replica> replicas = found.stream().map(each -> each.get(best).replica()).toList();
    Findings.Evidence evidence = new Findings.Evidence();
    double power = 1;
    if (split.held().length > 0) {
      power = calibrate(assemble(replicas, 1), split.held(), evidence);
      int[] every = IntStream.range(0, classes.length).toArray();
      replicas =
          IntStream.range(0, count)
              .mapToObj(label ->
                  search
                      .polish(
                          all.select(ofClass(every, label)),
                          found.get(label).get(best).replica(),
                          List.of())
                      .replica())
              .toList();
    }
    return new Findings(
        spec.set(Option.STATES, states.get(best)), assemble(replicas, power), null, evidence);
  }

  /**
   * Of so many sequences that were all classified right, the next may not be. So each class is
   * taken to be wrong once in that many, or the best power would be the greatest.
   */
  private double calibrate(ClassChains model, int[] held, Findings.Evidence evidence) {
    NDManager manager = all.manager();
    NDArray logLikelihoods =
        Ops.take(model.logLikelihoods(job.rows()), 2, Host.indices(manager, held));
    NDArray posterior =
        model.posterior(logLikelihoods, Host.upload(manager, POWERS, POWERS.length, 1, 1));
    NDArray labels =
        Host.indices(manager, Arrays.stream(held).map(i -> (int) classes[i]).toArray())
            .broadcast(POWERS.length, 1, held.length);
    NDArray own = Ops.mean(posterior.gather(labels, 1).squeeze(1), 1);
    Indexing.fill(posterior, 1, labels, Double.NEGATIVE_INFINITY);
    NDArray rival = Ops.mean(Ops.max(posterior, 1), 1);
    int best =
        Predictions.greatest(Host.doubles(Ops.addScaled(own, rival, 1.0 / (held.length + 1))));
    evidence.validationNll = -Host.doubles(own)[best];
    return POWERS[best];
  }

  private ClassChains assemble(List<Replica> replicas, double power) {
    Mixture chains = architecture.chains(replicas.stream().map(Replica::tree).toList());
    double[] shares = new double[count];
    Arrays.stream(classes).forEach(label -> shares[(int) label] += 1.0 / classes.length);
    NDManager manager = all.manager();
    return new ClassChains(
        chains,
        Replica.stack(chains, replicas, manager),
        Host.upload(manager, shares, 1, count, 1).log(),
        Host.upload(manager, new double[] {power}, 1));
  }

  private Sweep stack(List<Tree> trees) {
    Mixture chains = architecture.chains(trees);
    return new Sweep(
        chains,
        new Parts(null, CoefficientPrior.normal(PRIOR_SD), PRIOR_SD, all.total()).ofChains(chains),
        Assignment.of(chains));
  }

  private int[] ofClass(int[] sequences, int label) {
    return Arrays.stream(sequences).filter(i -> classes[i] == label).toArray();
  }

  private int longest() {
    Sequences sequences = Objects.requireNonNull(job.data().series()).sequences();
    return sequences.indices().map(sequences::length).max().orElseThrow();
  }
}
