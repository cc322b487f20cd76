package dev.synod.paper;

import dev.synod.report.Figure;
import dev.synod.report.TextTable;
import java.util.List;
import java.util.Map;

/** How one experiment's results are shown. */
interface Exhibit {
  /** What was done, in a paragraph. */
  String explanation();

  /** By file name, in order. */
  Map<String, Figure> figures();

  List<TextTable> tables();

  static Exhibit of(Experiment experiment, Results results) {
    return switch (experiment) {
      case REGRESSION -> new RegressionExhibit(results.of(experiment));
      case CLASSIFICATION -> new ClassificationExhibit(results.of(experiment));
      case CAPACITY -> new CapacityExhibit(results.shatterings());
      case OVERFITTING -> new OverfittingExhibit(results.of(experiment));
    };
  }

  /** A sentence about the models beyond the paper's, if there are any. */
  static String extras(List<Result> results) {
    return results.stream().noneMatch(result -> result.model().equals(Protocol.DEFAULT_MIXTURE))
        ? ""
        : " Beyond the paper, moe-default is Synod's mixture with no options, and bma-poly is a"
            + " Bayesian average over polynomial bases of degrees 1 to 8.";
  }
}
