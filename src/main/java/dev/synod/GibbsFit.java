package dev.synod;

import ai.djl.ndarray.NDArray;
import dev.synod.data.Encoding;
import dev.synod.data.InputException;
import dev.synod.data.Rows;
import dev.synod.gibbs.Chain;
import dev.synod.gibbs.Draw;
import dev.synod.gibbs.InfiniteMixture;
import dev.synod.gp.Bank;
import dev.synod.gp.KernelPrior;
import dev.synod.gp.Members;
import dev.synod.gp.Neighbours;
import dev.synod.gp.Points;
import dev.synod.gp.Supports;
import dev.synod.infer.Checkpoint;
import dev.synod.infer.Diagnostics;
import dev.synod.inspect.History;
import dev.synod.model.DirichletGate;
import dev.synod.model.Inputs;
import dev.synod.model.Processes;
import dev.synod.nn.Tree;
import dev.synod.nn.Weights;
import dev.synod.select.SoleProcess;
import dev.synod.tensor.Cores;
import dev.synod.tensor.Host;
import dev.synod.tensor.Memory;
import dev.synod.tensor.Torch;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.concurrent.CancellationException;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/** Samples an infinite mixture of Gaussian processes, and averages evenly spaced draws. */
record GibbsFit(Job job, Spec spec) {
  private static final int MOST_ROWS = 2_000; // a sweep's time grows with their cube
  private static final int MOST_INPUTS = 100;
  private static final int MOST_RECORDS = 1_000; // of a chain
  private static final int LEAST_RECORDS = 4; // for R-hat

  Findings run() {
    requireRoom();
    Rows rows = ProcessFit.shuffled(job, spec);
    Inputs inputs = Inputs.of(job.data().encoding());
    Points points = Points.of(inputs.ofExperts(rows.terms()), rows.targets());
    KernelPrior vague = ProcessFit.prior(job, spec, points);
    job.meter().plan(spec.get(Option.CHAINS), spec.get(Option.EPOCHS) + 10L);
    double[] shared =
        SoleProcess.fit(spec.get(Option.KERNEL), points, vague, job.meter(), Checkpoint.NONE);
    InfiniteMixture model =
        new InfiniteMixture(
            byRow(points.inputs()),
            byRow(Points.inputsOf(inputs.ofGate(rows.terms()))),
            Host.doubles(points.values()),
            spec.get(Option.KERNEL),
            vague.about(shared),
            spec.find(Option.CONCENTRATION));
    List<List<Draw>> chains = sample(model, new Neighbours(points));
    List<Draw> all = chains.stream().flatMap(List::stream).toList();

    Findings.Evidence evidence = diagnose(chains);
    Map<Integer, Long> counts =
        all.stream()
            .collect(Collectors.groupingBy(Draw::count, TreeMap::new, Collectors.counting()));
    evidence.candidates =
        counts.entrySet().stream()
            .map(count ->
                Summary.Candidate.of(
                    Tree.flat(count.getKey()), null, (double) count.getValue() / all.size()))
            .toList();
    evidence.logLikelihood =
        all.stream().mapToDouble(Draw::logLikelihood).average().orElseThrow()
            + rows.count() * job.logJacobian();
    int likeliest = Collections.max(counts.entrySet(), Map.Entry.comparingByValue()).getKey();
    if (likeliest > Math.max(10, rows.count() / 4)) {
      job.notices()
          .accept(
              "the gate parts the rows among about "
                  + likeliest
                  + " experts, so each has few; name fewer --gate-features");
    }
    List<Draw> saved =
        new ArrayList<>(
            Arrays.stream(Job.spaced(spec.get(Option.DRAWS), all.size()))
                .mapToObj(all::get)
                .toList());
    saved.set(
        0,
        all.stream()
            .filter(draw -> draw.count() == likeliest)
            .max(Comparator.comparingDouble(Draw::logLikelihood))
            .orElseThrow());
    evidence.drawn = saved.stream().map(draw -> Tree.flat(draw.experts().size())).toList();
    evidence.shares =
        saved.get(0).experts().stream()
            .limit(likeliest)
            .mapToDouble(expert -> (double) expert.rows().length / rows.count())
            .toArray();
    return new Findings(
        spec.set(Option.DRAWS, saved.size()),
        predictor(saved, evidence.drawn, points, shared),
        null,
        evidence);
  }

  /**
   * Chains start from different numbers of experts, so that R-hat can tell if they have not met.
   */
  private List<List<Draw>> sample(InfiniteMixture model, Neighbours neighbours) {
    int rows = job.rows().count();
    SplittableRandom random = new SplittableRandom(spec.get(Option.SEED));
    List<Supplier<List<Draw>>> chains = new ArrayList<>();
    for (int chain = 0; chain < spec.get(Option.CHAINS); chain++) {
      int experts = Math.min(rows, Math.max(2, rows / 250) + 2 * (chain % 4));
      List<int[]> start =
          neighbours.cells(Members.range(0, rows), experts, model.prior().center()).stream()
              .map(Members::rows)
              .toList();
      SplittableRandom own = random.split();
      chains.add(() -> record(new Chain(model, start, own)));
    }
    return Cores.sideBySide(chains, Math.min(Torch.threads(), chains.size()));
  }

  private List<Draw> record(Chain chain) {
    int burnIn = (int) (spec.get(Option.EPOCHS) * spec.get(Option.BURN_IN));
    int sweeps = Math.max(LEAST_RECORDS, spec.get(Option.EPOCHS) - burnIn);
    int[] recorded = Job.spaced(MOST_RECORDS, sweeps);
    List<Draw> draws = new ArrayList<>();
    for (int sweep = -burnIn; sweep < sweeps; sweep++) {
      if (Thread.currentThread().isInterrupted()) {
        throw new CancellationException("the fit was interrupted");
      }
      chain.sweep();
      job.meter().record(1, job.rows().count());
      if (sweep == recorded[draws.size()]) {
        draws.add(chain.draw());
      }
    }
    return draws;
  }

  /** By quantities that do not depend on the experts' order. */
  private Findings.Evidence diagnose(List<List<Draw>> chains) {
    Map<String, ToDoubleFunction<Draw>> quantities = new LinkedHashMap<>();
    quantities.put(
        "mean log-likelihood of left-out rows",
        draw -> draw.logLikelihood() / job.rows().count() + job.logJacobian());
    quantities.put("number of experts", Draw::count);
    double[] values =
        chains.stream()
            .flatMap(List::stream)
            .flatMapToDouble(draw ->
                quantities.values().stream().mapToDouble(quantity -> quantity.applyAsDouble(draw)))
            .toArray();
    int[] shown = History.spaced(chains.get(0).size());
    List<History.Trace> traces = new ArrayList<>();
    quantities.forEach((name, quantity) ->
        traces.add(
            History.Trace.of(
                name,
                chains.stream()
                    .limit(Traces.MOST_CHAINS)
                    .map(chain ->
                        Arrays.stream(shown).mapToObj(chain::get).mapToDouble(quantity).toArray())
                    .toArray(double[][]::new))));
    Findings.Evidence evidence = new Findings.Evidence();
    evidence.diagnostics =
        job.noted(Diagnostics.worst(values, chains.size(), chains.get(0).size()));
    evidence.history = new History(List.of(), traces);
    return evidence;
  }

  private Processes predictor(List<Draw> draws, List<Tree> trees, Points points, double[] padding) {
    DirichletGate gate = (DirichletGate) job.architecture(spec).gate(trees);
    List<Members> members = new ArrayList<>();
    DoubleStream.Builder kernels = DoubleStream.builder();
    for (Draw draw : draws) {
      for (int i = 0; i < gate.experts(); i++) {
        boolean present = i < draw.experts().size();
        members.add(Members.whole(present ? draw.experts().get(i).rows() : new int[0]));
        Arrays.stream(present ? draw.experts().get(i).hyperparameters() : padding).forEach(kernels);
      }
    }
    Supports supports =
        Supports.exact(
            points,
            members,
            Host.upload(
                points.manager(), kernels.build().toArray(), members.size(), padding.length));
    Weights weights =
        gate.weights(
            points.manager(),
            draws.stream()
                .map(draw -> draw.experts().stream().map(Draw.Expert::region).toList())
                .toList());
    return new Processes(
        gate,
        weights,
        Inputs.of(job.data().encoding()),
        new Bank(spec.get(Option.KERNEL), supports),
        draws.get(0).count(),
        0);
  }

  private void requireRoom() {
    int rows = job.rows().count();
    Encoding encoding = job.data().encoding();
    int inputs = Math.max(encoding.expertInputs().size(), encoding.gateInputs().size()) - 1;
    if (rows > MOST_ROWS || inputs > MOST_INPUTS) {
      throw new InputException(
          "%s has %d rows and %d terms, and --method gibbs takes at most %d and %d; use --expert gp --method em, which has inducing points"
              .formatted(job.data().table().source(), rows, inputs, MOST_ROWS, MOST_INPUTS));
    }
    Memory.require(
        job.rows().manager().getDevice(),
        2.0 * Double.BYTES * spec.get(Option.DRAWS) * rows * rows,
        "this fit",
        "ask for fewer --draws");
  }

  private static double[][] byRow(NDArray matrix) {
    double[] values = Host.doubles(matrix);
    int width = (int) matrix.size(1);
    return IntStream.range(0, values.length / width)
        .mapToObj(row -> Arrays.copyOfRange(values, row * width, (row + 1) * width))
        .toArray(double[][]::new);
  }
}
