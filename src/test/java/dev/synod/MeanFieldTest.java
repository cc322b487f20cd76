package dev.synod;

import static dev.synod.Fixtures.SYNOD;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.google.gson.JsonElement;
import com.google.gson.JsonParser;
import dev.synod.data.Generated;
import dev.synod.data.Scale;
import dev.synod.data.Table;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.zip.ZipFile;
import org.apache.commons.numbers.gamma.LogGamma;
import org.apache.commons.statistics.distribution.TDistribution;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class MeanFieldTest {
  private static final Table TRAIN = Regimes.table(300, 1);

  @ParameterizedTest
  @CsvSource({"1, 0.5, 300", "0.05, 2, 300", "30, 1, 9"})
  void oneExpertWithFixedPrecisionsIsTheExactPosterior(double priorSd, double noiseSd, int rows) {
    String options = "features=a,b,h prior-sd=" + priorSd + " noise-sd=" + noiseSd;
    Table table = Regimes.table(rows, 2);
    try (FittedModel exact = SYNOD.fit(table, "y", Fixtures.spec("method=exact " + options));
        FittedModel bound =
            SYNOD.fit(table, "y", Fixtures.spec("method=vb experts=1 " + options))) {
      assertThat(bound.summary().elbo())
          .isCloseTo(exact.summary().logEvidence(), within(1e-4)); // whose targets are float32

      for (Summary.Coefficient expected : exact.summary().coefficients()) {
        Summary.Coefficient found =
            Regimes.coefficient(bound.summary(), "expert", 1, expected.term());
        assertThat(found.estimate()).isCloseTo(expected.estimate(), within(1e-5));
        assertThat(found.sd()).isCloseTo(expected.sd(), within(1e-5));
      }
    }
  }

  @ParameterizedTest
  @CsvSource({
    "y, experts=3",
    "y, experts=2x2",
    "y, experts=(1+3) acceleration=none epochs=60",
    "y, experts=2 weights=w",
    "y, experts=2 group=g gate-features=h",
    "y, experts=3 prior=sparse",
    "y, grow=3",
    "n, experts=2 family=poisson",
    "two, experts=2",
    "three, experts=2 family=categorical",
    "n, experts=(1+2) family=poisson"
  })
  void theBoundNeverFallsAndBeatsOneExperts(String target, String options) {
    Spec spec = Fixtures.spec("method=vb restarts=3 features=a,b " + options);
    try (FittedModel model = SYNOD.fit(TRAIN, target, spec);
        FittedModel one = SYNOD.fit(TRAIN, target, spec.experts(1).without(Option.GROW))) {
      assertThat(model.inspect().history().learning().get(0).training())
          .hasSizeGreaterThan(3)
          .isSortedAccordingTo(Comparator.reverseOrder());
      if (!spec.has(Option.GROUP)) { // the groups are not the regimes
        assertThat(model.summary().elbo()).isGreaterThan(one.summary().elbo());
      }
    }
  }

  /**
   * The evidence is the likelihood's mean over draws from the prior, which on so few rows is
   * precise.
   */
  @ParameterizedTest
  @CsvSource({"two, 1, 0.5", "n, 1, 0.1", "y, 2, 3", "y, 3, 4.5"})
  void theBoundIsJustUnderTheEvidence(String target, int experts, double gap) {
    Table table = Regimes.table(12, 4);
    double[] x = standardized(table.numbers("b"));
    double[] raw = table.numbers(target);
    double[] y = standardized(raw);
    double sd = Scale.of(raw).sd();
    double offset = Arrays.stream(raw).map(count -> Math.log(count + 0.5)).average().orElse(0);
    Random random = new Random(1);
    double mean = 0;
    for (int draw = 0; draw < 400_000; draw++) {
      double[] w = Fixtures.normal(random, 4 * experts);
      double likelihood = 1;
      for (int row = 0; row < x.length; row++) {
        double mixed = 0;
        double total = 0;
        for (int i = 0; i < experts; i++) {
          double output = w[4 * i] + w[4 * i + 1] * x[row];
          double gate = i == 0 ? 1 : Math.exp(w[4 * i + 2] + w[4 * i + 3] * x[row]);
          total += gate;
          mixed +=
              gate
                  * switch (target) {
                    case "two" -> 1 / (1 + Math.exp((1 - 2 * raw[row]) * output));
                    case "n" ->
                        Math.exp(
                            raw[row] * (offset + output)
                                - Math.exp(offset + output)
                                - LogGamma.value(raw[row] + 1));
                    default ->
                        Math.exp(-2 * Math.pow(y[row] - output, 2))
                            / (0.5 * sd * Math.sqrt(2 * Math.PI));
                  };
        }
        likelihood *= mixed / total;
      }
      mean += likelihood / 400_000;
    }

    String family =
        target.equals("n") ? " family=poisson" : target.equals("y") ? " noise-sd=" + 0.5 * sd : "";
    try (FittedModel model =
        SYNOD.fit(
            table,
            target,
            Fixtures.spec(
                "method=vb features=b prior-sd=1 outliers=keep experts=" + experts + family))) {
      assertThat(model.summary().elbo()).isBetween(Math.log(mean) - gap, Math.log(mean) + 0.03);
    }
  }

  /** An intercept's prior is then Student's t, and the noise precision's is a ratio of gammas. */
  @Test
  void withLearnedPrecisionsTheBoundIsJustUnderTheEvidenceByQuadrature() {
    double[] y = standardized(TRAIN.numbers("y"));
    double squares = Arrays.stream(y).map(value -> value * value).sum();
    double logBeta = LogGamma.value(1.5) + LogGamma.value(0.2) - LogGamma.value(1.7);
    double sum = 0;
    for (int i = -200; i <= 200; i++) {
      for (int j = -200; j <= 200; j++) {
        double mean = i * 0.002;
        double precision = Math.exp(j * 0.003);
        double logLikelihood =
            y.length * Math.log(precision / 2 / Math.PI) / 2
                - precision * (squares + y.length * mean * mean) / 2;
        double prior =
            TDistribution.of(2).density(mean / Math.sqrt(0.1))
                / Math.sqrt(0.1)
                * Math.pow(precision, 1.5)
                * Math.pow(1 + precision, -1.7)
                / Math.exp(logBeta);
        sum += Math.exp(logLikelihood + 400) * prior * 0.002 * 0.003;
      }
    }
    double evidence = Math.log(sum) - 400 - y.length * Math.log(Scale.of(TRAIN.numbers("y")).sd());

    try (FittedModel model =
        SYNOD.fit(TRAIN, "y", Fixtures.spec("method=vb features=none experts=1"))) {
      assertThat(model.summary().elbo()).isBetween(evidence - 0.02, evidence);
    }
  }

  @Test
  void theBoundFindsTwoRegimesAndTheirCoefficients() {
    try (FittedModel model =
        SYNOD.fit(TRAIN, "y", Fixtures.spec("method=vb features=a,b restarts=3"))) {
      Summary summary = model.summary();
      assertThat(summary.experts()).isEqualTo(2);
      assertThat(summary.candidates().stream().mapToDouble(Summary.Candidate::probability).sum())
          .isCloseTo(1, within(1e-12));
      Map.of(
              "expert 1 b",
              2.0,
              "expert 2 b",
              -1.0,
              "expert 2 (Intercept)",
              -2.0,
              "gate 2 a",
              -2.0,
              "gate 2 b",
              0.0)
          .forEach((name, truth) -> {
            String[] words = name.split(" ", -1);
            Summary.Coefficient found =
                Regimes.coefficient(summary, words[0], Integer.parseInt(words[1]), words[2]);
            assertThat(found.estimate()).as(name).isCloseTo(truth, within(3.5 * found.sd()));
            assertThat(found.sd()).isBetween(0.01, 0.4);
          });
    }
  }

  @Test
  void candidatesGetDrawsInProportionToTheirProbability(@TempDir Path folder) throws IOException {
    try (FittedModel model =
        SYNOD.fit(
            Regimes.table(30, 3),
            "y",
            Fixtures.spec("method=vb features=a,b experts=2,3,(1+2) draws=1000"))) {
      model.save(folder.resolve("m.synod"));
      try (ZipFile zip = new ZipFile(folder.resolve("m.synod").toFile())) {
        List<String> trees =
            JsonParser.parseString(
                    new String(
                        zip.getInputStream(zip.getEntry("model.json")).readAllBytes(), UTF_8))
                .getAsJsonObject()
                .getAsJsonArray("trees")
                .asList()
                .stream()
                .map(JsonElement::getAsString)
                .toList();
        for (Summary.Candidate candidate : model.summary().candidates()) {
          String tree = Objects.requireNonNullElse(candidate.tree(), "" + candidate.experts());
          assertThat((double) Collections.frequency(trees, tree))
              .isCloseTo(1000 * candidate.probability(), within(2.0));
        }
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"em", "vb"})
  void aSparsePriorKeepsWhatEachExpertUses(String method) {
    Table regimes = Regimes.table(900, 5);
    double[] b = regimes.numbers("b");
    try (FittedModel model =
        SYNOD.fit(
            Regimes.with(regimes, "copy", row -> 2 * b[row]),
            "z",
            Fixtures.spec("prior=sparse experts=2 features=a,b,h,w,copy method=" + method))) {
      Summary summary = model.summary();
      assertThat(summary.expertDetails().get(0).kept()).singleElement().isIn("b", "copy");
      assertThat(summary.expertDetails().get(1).kept()).isEmpty();
      assertThat(
              Regimes.coefficient(summary, "expert", 1, "b").estimate()
                  + 2 * Regimes.coefficient(summary, "expert", 1, "copy").estimate())
          .isCloseTo(1, within(0.05));
      assertThat(Regimes.coefficient(summary, "gate", 2, "a").estimate())
          .isCloseTo(-2, within(0.5));
      assertThat(Regimes.coefficient(summary, "gate", 2, "h").estimate()).isZero();
      assertThat(summary.parameters()).isEqualTo(7);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"2,3", "1..3"})
  void aCandidateThatBreaksTheLeastShareGetsNoDraws(String experts) {
    try (FittedModel model =
        SYNOD.fit(
            TRAIN,
            "y",
            Fixtures.spec("method=vb features=a,b restarts=2 min-share=0.45 experts=" + experts))) {
      assertThat(model.summary().candidates())
          .allMatch(candidate -> candidate.probability() == (candidate.experts() == 1 ? 1 : 0));
      assertThat(model.evaluate(TRAIN).nll()).isGreaterThan(1.7); // a plane's
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3})
  void aSparseFitCountsTheCoefficientsThatItLists(int seed) {
    try (FittedModel model =
        SYNOD.fit(
            Generated.regimes(600, 1),
            "y",
            Fixtures.spec("prior=sparse experts=3 restarts=1 seed=" + seed))) {
      long listed =
          model.summary().coefficients().stream()
              .filter(coefficient -> coefficient.estimate() != 0)
              .count();
      assertThat(model.summary().parameters()).isEqualTo(listed + 3); // with the noise sds
    }
  }

  private static double[] standardized(double[] values) {
    return Arrays.stream(values).map(Scale.of(values)::standardize).toArray();
  }
}
