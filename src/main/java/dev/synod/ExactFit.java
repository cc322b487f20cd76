package dev.synod;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.types.DataType;
import dev.synod.infer.ConjugateRegression;
import dev.synod.model.LinearPosterior;
import dev.synod.model.Predictor;
import dev.synod.tensor.Host;
import java.util.List;
import java.util.Objects;

/** Fits Bayesian linear regression in closed form. */
final class ExactFit {
  private ExactFit() {}

  static Findings run(Job job, Spec given) {
    TrainingSet data = job.data();
    NDArray products =
        data.sum(
            job.rows(),
            new NDList(),
            (rows, weights, none) -> List.of(ConjugateRegression.products(rows)));
    ConjugateRegression reduced = new ConjugateRegression(products, data.count(), 1, job.meter());
    // A fixed prior on so many terms would leave no variance to the noise.
    Spec spec =
        given.has(Option.PRIOR_SD)
            ? given
            : given.set(
                Option.PRIOR_SD,
                reduced.estimatePriorSd(0.2 / Math.sqrt(data.encoding().expertInputs().size())));
    ConjugateRegression regression = reduced.withPriorSd(spec.get(Option.PRIOR_SD));
    Double noiseSd = job.architecture(spec).knownNoiseSd();
    ConjugateRegression.Fit fit =
        noiseSd == null ? regression.withUnknownNoise() : regression.withKnownNoise(noiseSd);
    Findings.Evidence evidence = new Findings.Evidence();
    evidence.logEvidence = Host.doubles(fit.logEvidence())[0] + data.count() * job.logJacobian();
    LinearPosterior posterior = fit.posterior();
    Scattered whole = data.whole();
    if (whole != null) {
      Blocks.of(whole, data.encoding(), DataType.FLOAT32).sizes(job.notices());
    }
    evidence.logLikelihood = logLikelihood(job, posterior) + data.count() * job.logJacobian();
    return new Findings(spec, posterior, Findings.Estimates.of(posterior), evidence);
  }

  private static double logLikelihood(Job job, LinearPosterior posterior) {
    int terms = job.data().encoding().terms().size();
    return Host.doubles(
        job.data()
            .sum(
                job.rows(),
                Host.named(posterior.arrays()),
                (rows, weights, arrays) -> {
                  Predictor model =
                      LinearPosterior.from(
                          (name, shape, type) -> Objects.requireNonNull(arrays.get(name)), terms);
                  return List.of(
                      rows.sumOfChunks(
                          model.valuesPerRow(),
                          chunk ->
                              model
                                  .predict(chunk.terms())
                                  .logDensity(chunk.targets())
                                  .sum()
                                  .reshape(1)));
                }))[0];
  }
}
