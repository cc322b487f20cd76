package dev.synod;

import dev.synod.data.InputException;
import dev.synod.data.Rows;
import dev.synod.data.Split;
import dev.synod.gp.KernelPrior;
import dev.synod.gp.Neighbours;
import dev.synod.gp.Points;
import dev.synod.infer.Assignment;
import dev.synod.infer.Sweep;
import dev.synod.model.Inputs;
import dev.synod.model.LoneGate;
import dev.synod.model.Processes;
import dev.synod.nn.Gate;
import dev.synod.nn.Tree;
import dev.synod.part.CoefficientPrior;
import dev.synod.part.Parts;
import dev.synod.select.Candidates;
import dev.synod.select.ProcessSearch;
import dev.synod.select.Replica;
import dev.synod.select.Shrinkage;
import dev.synod.tensor.Host;
import dev.synod.tensor.Memory;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** Fits a finite mixture of Gaussian processes, by EM or variationally. */
record ProcessFit(Job job, Spec spec) {
  private static final int MOST_EXPERTS = 1_024;
  private static final double WORRYING_SHORTFALL = 2;
  private static final int ROW_COPIES = 12; // of each expert's share of each row
  private static final int MATRIX_COPIES = 3;

  Findings run() {
    Candidates candidates =
        new Candidates(
            spec.get(Option.EXPERTS), spec.mostExperts() == 1 ? 1 : spec.get(Option.RESTARTS));
    requireRoom(candidates);
    job.meter()
        .plan(candidates.replicas() * (2 + spec.mostExperts()), 4L * spec.get(Option.EPOCHS) + 8);
    Rows rows = shuffled(job, spec);
    Inputs inputs = Inputs.of(job.data().encoding());
    Points points = Points.of(inputs.ofExperts(rows.terms()), rows.targets());
    boolean variational = spec.is(Option.METHOD, Method.VB);
    ProcessSearch.Result result =
        new ProcessSearch(
                spec.get(Option.KERNEL),
                rows,
                points,
                new Neighbours(points),
                this::gates,
                variational,
                spec.get(Option.INDUCING),
                spec.is(Option.SUPPORT, Choices.Support.MEANS),
                spec.get(Option.EPOCHS),
                job.meter(),
                job.checkpoint().climbs())
            .run(candidates, prior(job, spec, points), new SplittableRandom(spec.get(Option.SEED)));

    Tree tree = result.trees().get(0);
    int experts = tree.experts();
    Findings.Evidence evidence = new Findings.Evidence();
    evidence.logLikelihood = result.bound() + rows.count() * job.logJacobian();
    if (experts == 1 && result.last().bank().supports().factors() == null) {
      evidence.logEvidence = evidence.logLikelihood;
    } else {
      evidence.elbo = evidence.logLikelihood;
    }
    evidence.shares = result.masses().stream().mapToDouble(mass -> mass / rows.count()).toArray();
    if (result.last().shortfall() > WORRYING_SHORTFALL) {
      job.notices()
          .accept(
              spec.get(Option.INDUCING)
                  + " inducing points miss more of a process than its noise does; raise --inducing or --experts");
    }
    evidence.history = job.history(experts, result.trace());
    evidence.candidates =
        result.tried().stream().map(entry -> candidate(entry, variational)).toList();
    evidence.drawn = result.trees().size() == 1 ? List.of() : result.trees();
    evidence.center = first(1, result);
    return new Findings(
        spec.set(Option.EXPERTS, List.of(tree)),
        first(result.trees().size(), result),
        null,
        evidence);
  }

  /** With the gates of so many replicas. */
  private Processes first(int count, ProcessSearch.Result result) {
    List<Tree> trees = result.trees().subList(0, count);
    Gate gate = job.architecture(spec).gate(trees);
    List<Replica> replicas =
        IntStream.range(0, count)
            .mapToObj(i -> Replica.of(result.gate(), i, trees.get(i)))
            .toList();
    return new Processes(
        gate,
        Replica.stack(gate, replicas, job.rows().manager()),
        Inputs.of(job.data().encoding()),
        result.last().bank(),
        trees.get(0).experts(),
        0);
  }

  /** The training rows, so that the first of them are a fair sample. */
  static Rows shuffled(Job job, Spec spec) {
    return job.rows()
        .take(
            Host.indices(
                job.rows().manager(), Split.shuffled(job.rows().count(), spec.get(Option.SEED))));
  }

  /** Of a sole process. */
  static KernelPrior prior(Job job, Spec spec, Points points) {
    double leastNoiseSd = job.architecture(spec).leastNoiseSd(job.data().encoding().target());
    return new Shrinkage(spec.get(Option.KERNEL), points)
        .of(KernelPrior.vague(points.width(), leastNoiseSd));
  }

  private Sweep gates(List<Tree> trees) {
    Gate gate = job.architecture(spec).gate(trees);
    Inputs inputs = Inputs.of(job.data().encoding());
    Parts parts =
        new Parts(
            null,
            CoefficientPrior.normal(1),
            spec.getOr(Option.GATE_PRIOR_SD, 1.0),
            job.rows().count());
    return new Sweep(new LoneGate(gate, inputs), parts.ofGate(gate, inputs), Assignment.POSTERIOR);
  }

  private Summary.Candidate candidate(ProcessSearch.Entry entry, boolean variational) {
    double score = entry.score() + job.logJacobian();
    int rows = job.rows().count();
    double aic = -2 * (score * rows - entry.penalty());
    return new Summary.Candidate(
        entry.tree().experts(),
        Summary.Candidate.nested(entry.tree()),
        variational ? null : -score,
        null,
        aic,
        null,
        null,
        variational ? score * rows : null,
        null);
  }

  private void requireRoom(Candidates candidates) {
    int rows = job.rows().count();
    int experts = spec.mostExperts();
    Job.requireUnits(spec, rows);
    if (experts > MOST_EXPERTS) {
      throw new InputException(
          "--expert gp takes at most " + MOST_EXPERTS + " experts, not " + experts);
    }
    double points = Math.min(2.0 * rows / experts, 2.0 * spec.get(Option.INDUCING));
    double raced = (double) candidates.replicas() * ProcessSearch.sample(rows, experts);
    double values =
        experts
            * (ROW_COPIES * Math.max(rows, raced)
                + MATRIX_COPIES * candidates.replicas() * points * points);
    Memory.require(
        job.rows().manager().getDevice(),
        Double.BYTES * values,
        "this fit",
        "ask for fewer experts, restarts or --inducing points");
    Job.requireSavable(
        2.0 * experts * Math.pow(Math.min(points, spec.get(Option.INDUCING)), 2)); // in float64
  }
}
