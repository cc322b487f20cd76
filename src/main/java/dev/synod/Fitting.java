package dev.synod;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import dev.synod.data.InputDistribution;
import dev.synod.data.Rows;
import dev.synod.data.Series;
import dev.synod.infer.Checkpoint;
import dev.synod.infer.Diagnostics;
import dev.synod.infer.Meter;
import dev.synod.inspect.Checks;
import dev.synod.model.Committee;
import dev.synod.model.Predictor;
import dev.synod.select.Candidates;
import dev.synod.tensor.Devices;
import dev.synod.tensor.Host;
import dev.synod.tensor.Randomness;
import dev.synod.tensor.Torch;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Runs one fit, from a settled spec to a model that owns its memory. */
final class Fitting {
  private static final int CHECKED_BY_PROCESSES = 1_000; // rows, each of which is slow to predict

  private Fitting() {}

  static FittedModel fit(
      Synod synod,
      TrainingSet given,
      Spec settled,
      Consumer<String> notices,
      Meter meter,
      @Nullable Checkpoints checkpoints) {
    try (NDManager scratch = Torch.newManager(synod.resolvedDevice())) {
      return synod.compute(() -> {
        long began = System.nanoTime();
        List<String> noticed = new ArrayList<>();
        TrainingSet data =
            new Screening(settled, scratch, notices.andThen(noticed::add)).apply(given);
        Spec spec = Defaults.fill(settled, data);
        Checkpoint checkpoint =
            checkpoints == null ? Checkpoint.NONE : checkpoints.open(synod, data, spec);
        Rows rows = data.upload(spec, scratch, new Architecture(spec, data.encoding()).type());
        Job job =
            new Job(
                data,
                rows,
                new Randomness(spec.get(Option.SEED)),
                meter,
                notices.andThen(noticed::add),
                checkpoint);
        Outcome outcome =
            spec.is(Option.METHOD, Method.RACE)
                ? new Race(job, spec).run()
                : new Outcome(job, run(job, spec));
        Findings findings = outcome.findings();
        Job fitted = outcome.job().seenBy(findings.predictor(), spec);
        Summary summary = summarize(fitted, findings, began);
        if (spec.hasMemory() && summary.experts() == 1 && spec.mostExperts() > 1) {
          job.notices()
              .accept(
                  "one expert did best, so there are no regimes; --experts 2 would insist on two");
        }
        Rows sample =
            fitted
                .rows()
                .take(
                    Host.indices(
                        scratch,
                        Checks.sample(
                            fitted.rows().count(),
                            Applies.PROCESSES.holds(spec)
                                ? CHECKED_BY_PROCESSES
                                : Checks.MOST_ROWS)));
        Checks checks =
            Checks.of(findings.predictor(), sample, data.encoding().target()).fitToSave();
        Map<String, NDArray> arrays = findings.predictor().arrays();
        return new FittedModel(
            synod,
            new Card(
                findings.spec(),
                findings.evidence().drawn,
                findings.evidence().members,
                fitted.data().encoding(),
                given.findNotations(spec),
                learnInputs(fitted.data(), findings),
                LagPosterior.drawCorrections(
                    fitted.data(), findings.spec(), summary.logLikelihood(), scratch),
                summary,
                checks,
                findings.evidence().history,
                List.copyOf(noticed),
                fitted.data().matrix().hash(),
                Synod.version()),
            manager ->
                (name, shape, type) -> copy(Objects.requireNonNull(arrays.get(name)), manager));
      });
    }
  }

  static Findings run(Job job, Spec spec) {
    return switch (spec.get(Option.METHOD)) {
      case ADAM -> spec.has(Option.FOLDS) ? FoldedFit.run(job, spec) : new AdamFit(job, spec).run();
      case RACE -> throw new IllegalArgumentException("a race cannot enter another");
      case EM, VB ->
          Applies.PROCESSES.holds(spec)
              ? new ProcessFit(job, spec).run()
              : Applies.CHAINS.holds(spec)
                  ? new ChainsFit(job, spec).run()
                  : Applies.CLASSICAL.holds(spec)
                      ? new EmFit(job, spec).run()
                      : new MeanFieldFit(job, spec).run();
      case GIBBS -> new GibbsFit(job, spec).run();
      case EXACT -> ExactFit.run(job, spec);
      case SGHMC -> new SghmcFit(job, spec).run();
      case VI -> VariationalFit.run(job, spec);
    };
  }

  private static List<InputDistribution> learnInputs(TrainingSet data, Findings findings) {
    Spec spec = findings.spec();
    boolean isAverage = !findings.evidence().members.isEmpty();
    return InputDistribution.learn(
        data.encoding(),
        data.table(),
        isAverage || spec.mostExperts() > 1,
        !spec.isOrdered() && (isAverage || Applies.POINTS.holds(spec)));
  }

  private static NDArray copy(NDArray array, NDManager manager) {
    // Laid out as a file would be: strides choose the kernel, and so the last digit.
    NDArray copy = array.flatten().duplicate().reshape(array.getShape());
    copy.attach(manager);
    return copy;
  }

  private static Summary summarize(Job job, Findings findings, long began) {
    int rows = job.data().count();
    Findings.Evidence evidence = findings.evidence();
    double logLikelihood =
        Objects.requireNonNullElseGet(
            evidence.logLikelihood, () -> logLikelihood(job, findings.predictor()));
    if (!Double.isFinite(logLikelihood)) {
      throw Job.divergence();
    }
    int experts = findings.predictor().experts();
    Outcome described =
        evidence.members.isEmpty() ? new Outcome(job, findings) : leader(job, findings);
    long parameters =
        evidence.members.isEmpty()
            ? job.architecture(findings.spec()).freeParameters(experts) - evidence.pruned
            : evidence.members.stream()
                .mapToLong(member -> member.parameters(job.data().encoding()))
                .sum();
    Coefficients coefficients =
        new Coefficients(described.findings(), described.job().data().encoding());
    Summary.Em em = evidence.em;
    String flat = coefficients.undetermined();
    if (em != null && flat != null) {
      job.notices().accept(flat + ", so the rows do not settle some coefficients");
      em =
          em.withStandardErrors(
              "Some coefficients have no standard error, because the likelihood is level along them: "
                  + flat
                  + ".");
    }
    Diagnostics diagnostics = evidence.diagnostics;
    Series series = job.data().series();
    return new Summary(
        rows,
        series == null || !findings.spec().has(Option.SEQUENCE) ? null : series.sequences().count(),
        experts,
        parameters,
        logLikelihood,
        Candidates.bic(logLikelihood, parameters, job.data().total()),
        Devices.name(job.rows().manager().getDevice()),
        (System.nanoTime() - began) / 1e9,
        job.meter().modelSteps(),
        job.meter().rows(),
        evidence.validationNll,
        evidence.logEvidence,
        evidence.elbo,
        diagnostics == null ? null : diagnostics.rhat(),
        diagnostics == null ? null : diagnostics.ess(),
        evidence.stepSize,
        em,
        evidence.race,
        evidence.candidates,
        new ExpertDetails(described.job(), described.findings()).list(),
        coefficients.list());
  }

  /** An average's first member, as if it had been fitted alone to a sample. */
  private static Outcome leader(Job job, Findings findings) {
    Member member = findings.evidence().members.get(0);
    Predictor model = ((Committee) findings.predictor()).seats().get(0).model();
    TrainingSet sample = job.data().select(Checks.sample(job.rows().count(), Checks.MOST_ROWS));
    return new Outcome(
        job.on(sample.encodedAs(member.encoding(sample.encoding())), member.spec()),
        new Findings(member.spec(), model, Findings.Estimates.of(model), new Findings.Evidence()));
  }

  private static double logLikelihood(Job job, Predictor predictor) {
    double[] mean =
        job.rows()
            .meanOfChunks(
                predictor.valuesPerRow(),
                chunk ->
                    predictor.predict(chunk.terms()).logDensity(chunk.targets()).mean().reshape(1));
    return job.rows().count() * (mean[0] + job.logJacobian());
  }
}
