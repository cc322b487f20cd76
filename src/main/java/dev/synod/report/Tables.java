package dev.synod.report;

import static dev.synod.report.TextTable.fixed;
import static dev.synod.report.TextTable.grouped;

import dev.synod.Comparison;
import dev.synod.Evaluation;
import dev.synod.FittedModel;
import dev.synod.Method;
import dev.synod.Summary;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The tables that describe models, for the commands and the reports alike. */
public final class Tables {
  private Tables() {}

  public static TextTable of(Comparison comparison) {
    TextTable table =
        TextTable.headed("Held-out scores", "lrrrrrrl")
            .row(
                "model", "nll", "rmse", "coverage90", "accuracy", "seconds", "rows/s", "structure");
    for (Comparison.Entry entry : comparison.models()) {
      Evaluation test = entry.test();
      table.row(
          entry.name(),
          fixed(test.nll(), 3),
          test.rmse(),
          fixed(test.coverage90(), 3),
          fixed(test.accuracy(), 3),
          fixed(entry.seconds(), 2),
          grouped(entry.rowsPerSecond()),
          entry.structure());
    }
    return table;
  }

  /** The sentences that go with a comparison's table. */
  public static List<String> notes(Comparison comparison) {
    String sizes =
        "Trained on %s rows and scored on %s, in %s s on %s. Lower nll is better."
            .formatted(
                grouped(comparison.trainingRows()),
                grouped(comparison.testRows()),
                fixed(comparison.seconds(), 1),
                comparison.device());
    Comparison.Entry first = comparison.models().get(0);
    String judge = first.validationNll() == null ? "by BIC" : "on validation rows";
    return first.name().equals("moe") && comparison.models().size() > 2
        ? List.of(sizes, "moe is the mixture that did best " + judge + ".")
        : List.of(sizes);
  }

  public static TextTable of(Evaluation evaluation) {
    TextTable table =
        TextTable.facts("Scores")
            .fact("rows", evaluation.rows())
            .fact("nll", fixed(evaluation.nll(), 4))
            .fact("rmse", evaluation.rmse())
            .fact("coverage90", fixed(evaluation.coverage90(), 4))
            .fact("accuracy", fixed(evaluation.accuracy(), 4));
    for (Evaluation.Marginal each :
        Objects.requireNonNullElse(evaluation.targets(), List.<Evaluation.Marginal>of())) {
      table
          .fact("rmse of " + each.target(), each.rmse())
          .fact("coverage90 of " + each.target(), fixed(each.coverage90(), 4));
    }
    return table;
  }

  /** The model and how well it fitted. */
  public static TextTable overview(FittedModel model) {
    Summary summary = model.summary();
    Summary.Em em = summary.em();
    boolean raced = model.method() == Method.RACE;
    boolean marginal = !raced && summary.expertDetails().get(0).lengthScales() != null;
    String likelihood =
        model.method() == Method.GIBBS
            ? "left-out log-likelihood"
            : marginal ? "log marginal likelihood" : "log-likelihood";
    boolean divided =
        model.hasPosterior()
            && summary.candidates().stream()
                    .filter(c -> c.probability() != null && c.probability() > 0.01)
                    .count()
                > 1;
    boolean stepped = List.of(Method.ADAM, Method.SGHMC, Method.VI).contains(model.method());
    return TextTable.facts("The fit")
        .fact("model", model.structure())
        .fact(
            "predicts with",
            divided ? "every candidate, by its probability; the likeliest is described" : null)
        .fact(
            "chosen",
            summary.race().size() < 2
                ? null
                : "from "
                    + summary.race().size()
                    + " models, on held-out rows"
                    + (raced ? "; the first is the one described" : ""))
        .fact("method", model.method().name().toLowerCase(Locale.ROOT))
        .fact("target", String.join(", ", model.targets()))
        .fact("rows", summary.rows())
        .fact("sequences", summary.sequences())
        .fact("parameters", summary.parameters())
        .fact(likelihood, fixed(summary.logLikelihood(), 2))
        .fact("BIC", marginal || raced ? null : fixed(summary.bic(), 2))
        .fact("AIC", em == null ? null : fixed(em.aic(), 2))
        .fact("ICL", em == null ? null : fixed(em.icl(), 2))
        .fact(
            "starts",
            em == null
                ? null
                : "%d, of which %d agreed, %d fell behind and %d collapsed"
                    .formatted(
                        em.starts(), em.startsAgreed(), em.startsAbandoned(), em.startsDiscarded()))
        .fact("sweeps", em == null ? null : em.sweeps() + (em.converged() ? "" : ", not converged"))
        .fact("validation nll", fixed(summary.validationNll(), 4))
        .fact("log evidence", marginal ? null : fixed(summary.logEvidence(), 2))
        .fact("ELBO", marginal ? null : fixed(summary.elbo(), 2))
        .fact("max R-hat", fixed(summary.maxRhat(), 3))
        .fact("min ESS", fixed(summary.minEss(), 0))
        .fact("step size", summary.stepSize())
        .fact("seconds", fixed(summary.seconds(), 2) + " on " + summary.device())
        .fact("model-steps/s", stepped ? grouped(summary.modelSteps() / summary.seconds()) : null);
  }

  /** The overview, then the candidates, experts, coefficients and provenance. */
  public static List<TextTable> details(FittedModel model) {
    Summary summary = model.summary();
    List<TextTable> tables = new ArrayList<>(List.of(overview(model)));
    if (!summary.race().isEmpty()) {
      TextTable race =
          TextTable.headed("The race", "lrlrr")
              .row("tried", "features", "round", "held-out nll", "weight");
      summary
          .race()
          .forEach(e ->
              race.row(
                  e.structure(),
                  e.features(),
                  e.round(),
                  fixed(e.validationNll(), 4),
                  e.weight() == 0 ? null : fixed(e.weight(), 2)));
      tables.add(race);
    }
    if (summary.candidates().size() > 1) {
      TextTable tried =
          TextTable.headed("Candidates", "rlrrrrrrl")
              .row(
                  model.method() == Method.GIBBS ? "experts" : "experts tried",
                  "tree",
                  summary.expertDetails().get(0).lengthScales() == null
                      ? "validation nll"
                      : "left-out nll",
                  "BIC",
                  "AIC",
                  "ICL",
                  "ELBO",
                  "probability",
                  "end");
      summary
          .candidates()
          .forEach(c ->
              tried.row(
                  c.experts(),
                  c.tree(),
                  fixed(c.validationNll(), 4),
                  fixed(c.bic(), 2),
                  fixed(c.aic(), 2),
                  fixed(c.icl(), 2),
                  fixed(c.elbo(), 2),
                  fixed(c.probability(), 3),
                  c.end()));
      tables.add(tried);
    }
    TextTable experts =
        TextTable.headed("Experts", "rrrrrrl")
            .row(
                "expert",
                "share",
                "noise sd",
                "its standard error",
                "degrees",
                "signal sd",
                "inputs kept");
    summary
        .expertDetails()
        .forEach(e ->
            experts.row(
                e.expert(),
                fixed(e.share(), 3),
                e.noiseSd(),
                e.noiseSdError(),
                fixed(e.degrees(), 1),
                e.signalSd(),
                e.kept() == null
                    ? null
                    : e.kept().isEmpty() ? "none" : String.join(", ", e.kept())));
    tables.add(experts);
    if (summary.expertDetails().get(0).transitions() != null) {
      tables.add(transitions(summary));
    }
    if (summary.expertDetails().get(0).lengthScales() != null) {
      tables.add(lengthScales(summary));
    }
    if (model.targets().size() > 1) {
      tables.add(covariances(model));
    }
    if (!summary.coefficients().isEmpty()) {
      tables.add(coefficients(summary));
    }
    Summary.Em em = summary.em();
    if (em != null && em.standardErrors() != null) {
      tables.add(TextTable.facts("Standard errors").fact("note", em.standardErrors()));
    }
    tables.add(provenance(model));
    return tables;
  }

  private static TextTable coefficients(Summary summary) {
    TextTable table =
        TextTable.headed("Coefficients", "lrllrr")
            .row(
                "part",
                "expert",
                "of",
                "term",
                "estimate",
                summary.em() == null ? "sd" : "standard error");
    summary.coefficients().stream()
        .filter(c -> summary.expertDetails().get(0).kept() == null || c.estimate() != 0)
        .filter(c ->
            !c.part().equals("gate")
                || c.expert() > 1
                || c.outcome() != null) // the first is the baseline
        .forEach(c -> table.row(c.part(), c.expert(), c.outcome(), c.term(), c.estimate(), c.sd()));
    return table;
  }

  private static TextTable transitions(Summary summary) {
    TextTable table =
        TextTable.headed(
                "Transitions, at the mean of any inputs", "r".repeat(summary.experts() + 2))
            .row(
                Stream.of(
                        Stream.of("from"),
                        IntStream.rangeClosed(1, summary.experts()).mapToObj(to -> "to " + to),
                        Stream.of("mean stay"))
                    .flatMap(cells -> cells)
                    .toArray());
    for (Summary.Expert expert : summary.expertDetails()) {
      List<Double> next = Objects.requireNonNull(expert.transitions());
      List<Object> cells = new ArrayList<>(List.of(expert.expert()));
      next.forEach(probability -> cells.add(String.valueOf(fixed(probability, 4))));
      cells.add(1 / Math.max(1e-15, 1 - next.get(expert.expert() - 1)));
      table.row(cells.toArray());
    }
    return table;
  }

  private static TextTable lengthScales(Summary summary) {
    TextTable table =
        TextTable.headed("Length scales", "rlr").row("expert", "term", "length scale");
    for (Summary.Expert expert : summary.expertDetails()) {
      Objects.requireNonNull(expert.lengthScales())
          .forEach((term, length) -> table.row(expert.expert(), term, length));
    }
    return table;
  }

  private static TextTable covariances(FittedModel model) {
    List<String> targets = model.targets();
    TextTable table =
        TextTable.headed("Noise", "rllr").row("expert", "target", "with", "covariance");
    for (Summary.Expert expert : model.summary().expertDetails()) {
      List<List<Double>> covariance = Objects.requireNonNull(expert.covariance());
      for (int i = 0; i < targets.size(); i++) {
        for (int j = i; j < targets.size(); j++) {
          table.row(expert.expert(), targets.get(i), targets.get(j), covariance.get(i).get(j));
        }
      }
    }
    return table;
  }

  private static TextTable provenance(FittedModel model) {
    return TextTable.facts("Provenance")
        .fact("features", model.features().isEmpty() ? "none" : String.join(", ", model.features()))
        .fact("classes", model.classes().isEmpty() ? null : String.join(", ", model.classes()))
        .fact("spec", model.spec())
        .fact("data SHA-256", model.dataHash())
        .fact("fitted by", "Synod " + model.libraryVersion());
  }
}
