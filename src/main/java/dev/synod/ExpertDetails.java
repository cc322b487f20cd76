package dev.synod;

import ai.djl.ndarray.NDArray;
import ai.djl.nn.Parameter;
import dev.synod.data.InputException;
import dev.synod.data.Target;
import dev.synod.data.Term;
import dev.synod.family.JointGaussian;
import dev.synod.family.Student;
import dev.synod.gp.Kernel;
import dev.synod.infer.Information;
import dev.synod.model.Average;
import dev.synod.model.Processes;
import dev.synod.model.Serial;
import dev.synod.tensor.Host;
import dev.synod.tensor.Matrices;
import dev.synod.tensor.Ops;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Each expert's share and noise, in the data's own units. */
record ExpertDetails(Job job, Findings findings) {
  List<Summary.Expert> list() {
    double[] given = findings.evidence().shares;
    double[] shares = given == null ? findings.predictor().load(job.rows()) : given;
    double[] sds = noiseSds();
    double[] errors = relativeErrors();
    double[] degrees = ofShape(Student.class, (family, shape) -> Student.degrees(shape));
    double[] covariances =
        ofShape(
            JointGaussian.class,
            (family, shape) -> JointGaussian.covariance(family.whitener(shape)));
    List<List<String>> kept = findings.evidence().kept;
    double[][] kernels = kernels();
    Serial serial = Serial.of(findings.predictor());
    NDArray matrix = serial == null ? null : serial.transitions();
    double[] transitions = matrix == null ? null : Host.doubles(matrix);
    noteTiedTargets();
    return IntStream.range(0, shares.length)
        .mapToObj(i ->
            new Summary.Expert(
                i + 1,
                shares[i],
                sds == null ? findings.spec().find(Option.NOISE_SD) : Double.valueOf(sds[i]),
                sds == null || errors == null || errors[i] < 1e-12 ? null : sds[i] * errors[i],
                degrees == null ? findings.spec().find(Option.DEGREES) : Double.valueOf(degrees[i]),
                covariances == null ? null : covariance(covariances, i),
                kept == null ? null : kept.get(i),
                kernels == null
                    ? null
                    : kernels[i][Kernel.SIGNAL] * job.data().encoding().target().scale().sd(),
                kernels == null ? null : lengthScales(kernels[i]),
                transitions == null
                    ? null
                    : Arrays.stream(transitions, i * shares.length, (i + 1) * shares.length)
                        .boxed()
                        .toList()))
        .toList();
  }

  private double @Nullable [] noiseSds() {
    NDArray noise =
        Objects.requireNonNullElse(findings.evidence().center, findings.predictor()).noiseSd();
    if (noise == null) {
      return null;
    }
    Target target = job.data().encoding().target();
    double unit = job.architecture(findings.spec()).outputScale(target).sd();
    double[] sds = Host.doubles(Ops.scale(noise, unit));
    if (!Arrays.stream(sds).allMatch(Double::isFinite)) {
      throw Job.divergence();
    }
    double floor = job.architecture(findings.spec()).leastNoiseSd(target) * unit;
    int[] floored = IntStream.range(0, sds.length).filter(i -> sds[i] < 1.05 * floor).toArray();
    if (floored.length > 0
        && !findings.spec().is(Option.METHOD, Method.EXACT)
        && (target.resolution() == 0 || Applies.SCREENED.holds(findings.spec()))) {
      job.notices()
          .accept(
              String.format(
                  Locale.ROOT,
                  "the noise sd%s is held at its floor, %.3g: some values of %s are tied, or fitted almost exactly%s",
                  sds.length == 1 ? "" : " of expert " + (floored[0] + 1),
                  floor,
                  InputException.quote(target.column()),
                  target.resolution() == 1 ? "; for counts, try --family poisson" : ""));
    }
    return sds;
  }

  private void noteTiedTargets() {
    double[] logSds =
        ofShape(JointGaussian.class, (family, shape) -> Matrices.diagonal(family.square(shape)));
    List<Target> targets = job.data().encoding().targets();
    for (int i = 0; logSds != null && i < logSds.length; i++) {
      Target target = targets.get(i % targets.size());
      if (Math.exp(logSds[i]) < 1.05 * job.architecture(findings.spec()).leastNoiseSd(target)) {
        job.notices()
            .accept(
                "the noise of expert %d is held at its floor: %s is tied, or follows almost exactly from the inputs and the targets before it"
                    .formatted(i / targets.size() + 1, InputException.quote(target.column())));
        return;
      }
    }
  }

  /** The standard errors of the log scales. */
  private double @Nullable [] relativeErrors() {
    Information information = findings.evidence().information;
    Parameter logScale =
        findings.evidence().em != null && findings.predictor() instanceof Average average
            ? average.mixture().logScale()
            : null;
    return information == null || logScale == null
        ? null
        : Host.doubles(Ops.sum(information.spread().get(logScale).square(), 0).sqrt());
  }

  /** A function of the experts' shapes, averaged over any draws; null under another family. */
  private <F> double @Nullable [] ofShape(Class<F> kind, BiFunction<F, NDArray, NDArray> function) {
    if (findings.predictor() instanceof Average average
        && kind.isInstance(average.mixture().family())) {
      Parameter shape = average.mixture().shape();
      return shape == null
          ? null
          : Host.doubles(
              average.ofEachExpert(
                  shape, values -> function.apply(kind.cast(average.mixture().family()), values)));
    }
    return null;
  }

  /** Each process's hyperparameters, not as logs; null for other experts. */
  private double @Nullable [][] kernels() {
    return findings.predictor() instanceof Processes processes
        ? IntStream.range(0, processes.experts())
            .mapToObj(i -> Host.doubles(processes.hyperparameters().get(i).exp()))
            .toArray(double[][]::new)
        : null;
  }

  private Map<String, Double> lengthScales(double[] kernel) {
    List<Term> terms = job.data().encoding().terms();
    Map<String, Double> lengths = new LinkedHashMap<>();
    for (int i = 1; i < terms.size(); i++) {
      lengths.put(
          terms.get(i).name(), kernel[Kernel.LENGTHS + i - 1] / terms.get(i).polynomial().get(1));
    }
    return lengths;
  }

  private List<List<Double>> covariance(double[] standardized, int expert) {
    double[] sds =
        job.data().encoding().targets().stream()
            .mapToDouble(target -> target.scale().sd())
            .toArray();
    int size = sds.length;
    return IntStream.range(0, size)
        .mapToObj(i ->
            IntStream.range(0, size)
                .mapToObj(j -> standardized[(expert * size + i) * size + j] * sds[i] * sds[j])
                .toList())
        .toList();
  }
}
