package dev.synod;

import static dev.synod.data.InputException.quote;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import ai.djl.nn.Parameter;
import dev.synod.data.Encoding;
import dev.synod.data.InputException;
import dev.synod.data.Scale;
import dev.synod.data.Target;
import dev.synod.data.Term;
import dev.synod.family.JointGaussian;
import dev.synod.infer.Information;
import dev.synod.model.Average;
import dev.synod.model.Gated;
import dev.synod.model.LocalizedGate;
import dev.synod.model.Predictor;
import dev.synod.nn.Contexts;
import dev.synod.nn.Gate;
import dev.synod.nn.LinearGate;
import dev.synod.nn.MarkovGate;
import dev.synod.nn.Tree;
import dev.synod.nn.TreeGate;
import dev.synod.nn.Weights;
import dev.synod.tensor.Host;
import dev.synod.tensor.Matrices;
import dev.synod.tensor.Ops;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** Puts a fit's standardised coefficients, and their uncertainty, in the data's own units. */
final class Coefficients {
  private static final int MOST_EXPERTS = 4_096; // nobody reads a longer list
  private static final double UNDETERMINED =
      0.01; // of a coefficient's direction, lying in a flat one
  private static final Scale PLAIN = new Scale(0, 1);

  private final Encoding encoding;
  private final Architecture architecture;
  private final @Nullable Information information;
  private final List<Summary.Coefficient> list = new ArrayList<>();
  private @Nullable String undetermined;

  /** What one row of coefficients is of, and how its output is restored. */
  private record Label(
      String part, int expert, @Nullable String outcome, Scale scale, boolean isTransition) {
    Label(String part, int expert, @Nullable String outcome, Scale scale) {
      this(part, expert, outcome, scale, false);
    }
  }

  Coefficients(Findings findings, Encoding encoding) {
    this.encoding = encoding;
    architecture = new Architecture(findings.spec(), encoding);
    information = findings.evidence().information;
    if (findings.spec().mostExperts() > MOST_EXPERTS) {
      return;
    }
    Predictor model = Objects.requireNonNullElse(findings.evidence().center, findings.predictor());
    if (findings.coefficients() != null) {
      addExperts(
          findings.coefficients(), Applies.SWEPT.holds(findings.spec()) ? (Average) model : null);
    }
    // Parameters are never averaged over draws, in which experts can swap places.
    if (model instanceof Gated gated && gated.weights().replicas() == 1 && gated.experts() > 1) {
      addGate(gated, architecture.tree());
    }
    for (Summary.Coefficient found : list) {
      if (!Double.isFinite(found.estimate()) || (found.sd() != null && found.sd().isInfinite())) {
        throw new InputException(
            "the coefficient of " + quote(found.term()) + " overflows; rescale its column");
      }
    }
  }

  List<Summary.Coefficient> list() {
    return list;
  }

  /**
   * Which is the first that has no standard error because the likelihood is level along it, and
   * why.
   */
  @Nullable String undetermined() {
    return undetermined;
  }

  /**
   * {@code byEm} is the model if sweeps fitted it, whose classes are given relative to the first.
   */
  private void addExperts(Findings.Estimates estimates, @Nullable Average byEm) {
    int outputs = (int) estimates.mean().size(1);
    IntFunction<Label> labels = row -> label(row / outputs + 1, row % outputs, outputs);
    if (byEm == null) {
      NDArray map = unstandardize(encoding.terms(), estimates.mean().getManager());
      double[] sds = estimates.sdOf() == null ? null : Host.doubles(estimates.sdOf().apply(map));
      add(labels, encoding.terms(), Host.doubles(exact(estimates.mean()).matMul(map)), sds);
      return;
    }
    Parameter weight = byEm.mixture().experts().firstWeight();
    boolean relative = outputs > 1 && !encoding.target().isNumber();
    add(
        labels,
        encoding.terms(),
        byEm.weights(),
        at -> relative ? at.get(weight).sub(Ops.narrow(at.get(weight), 2, 0, 1)) : at.get(weight));
  }

  private Label label(int expert, int output, int outputs) {
    Target target = encoding.targets().get(encoding.targets().size() > 1 ? output : 0);
    if (!target.isNumber()) { // a single logit belongs to the second of two classes
      return new Label("expert", expert, target.classes().get(outputs == 1 ? 1 : output), PLAIN);
    }
    return new Label(
        "expert", expert, outputs == 1 ? null : target.column(), architecture.outputScale(target));
  }

  private void addGate(Gated model, Tree tree) {
    Gate gate = model.gate();
    if (gate instanceof LinearGate flat) {
      add(
          row -> new Label("gate", row + 1, null, PLAIN),
          encoding.gateTerms(),
          model.weights(),
          at -> exact(at.get(flat.weight())).sub(Ops.narrow(at.get(flat.weight()), 1, 0, 1)));
    } else if (gate instanceof TreeGate nested) {
      tree.visit((node, branches, firstExperts) ->
          addBranches(model.weights(), nested.weight(), node, branches, firstExperts));
    } else if (gate instanceof MarkovGate chain) {
      Contexts.of(tree).nodes().forEach(node -> addTransitions(model.weights(), chain, node));
    } else if (gate instanceof LocalizedGate localized) {
      addRegions(model.weights(), localized);
    }
  }

  private void addBranches(
      Weights weights, Parameter weight, Tree node, int[] branches, int[] firstExperts) {
    IntFunction<String> under =
        child ->
            experts(
                firstExperts[child], firstExperts[child] + node.children().get(child).experts());
    NDArray later =
        Host.indices(weights.manager(), Arrays.copyOfRange(branches, 1, branches.length));
    add(
        row ->
            new Label(
                "gate",
                firstExperts[row + 1] + 1,
                under.apply(row + 1) + " against " + under.apply(0),
                PLAIN),
        encoding.gateTerms(),
        weights,
        at ->
            exact(Ops.take(at.get(weight), 1, later))
                .sub(Ops.narrow(at.get(weight), 1, branches[0], 1)));
  }

  private void addTransitions(Weights weights, MarkovGate gate, Contexts.Node node) {
    IntFunction<String> under =
        branch -> experts(node.bounds().get(branch), node.bounds().get(branch + 1));
    for (int from = node.entry() > 0 || gate.learnsStart() ? -1 : 0; from < node.width(); from++) {
      String when =
          from >= 0
              ? "after " + under.apply(from)
              : node.entry() == 0 ? "at the start" : "on arrival";
      int context = node.entry() + 1 + from;
      add(
          row ->
              new Label(
                  "gate",
                  node.bounds().get(row + 1) + 1,
                  under.apply(row + 1) + " against " + under.apply(0) + ", " + when,
                  PLAIN,
                  true),
          encoding.gateTerms(),
          weights,
          at -> {
            NDArray logits = exact(Ops.narrow(at.get(gate.weight()), 1, context, 1));
            return Ops.narrow(logits, 2, 1, node.width() - 1).sub(Ops.narrow(logits, 2, 0, 1));
          });
    }
  }

  /** Such as "3" or "3-4", of experts that are counted from 0. */
  private static String experts(int first, int end) {
    return (first + 1) + (end == first + 1 ? "" : "-" + end);
  }

  private void addRegions(Weights weights, LocalizedGate gate) {
    List<Term> terms = encoding.gateTerms().stream().skip(1).toList();
    double[] centers = Host.doubles(weights.get(gate.center()));
    double[] errors = information == null ? null : lengths(information.spread().get(gate.center()));
    double[] variances =
        Host.doubles(
            Matrices.diagonal(
                JointGaussian.covariance(gate.regions().whitener(weights.get(gate.shape())))));
    for (int i = 0; i < centers.length; i++) {
      Term term = terms.get(i % terms.size());
      double unit = 1 / term.polynomial().get(1);
      int expert = i / terms.size() + 1;
      list.add(
          new Summary.Coefficient(
              "gate",
              expert,
              "center",
              term.name(),
              unit * (centers[i] - term.polynomial().get(0)),
              errors == null ? null : unit * errors[i]));
      list.add(
          new Summary.Coefficient(
              "gate", expert, "sd", term.name(), unit * Math.sqrt(variances[i]), null));
    }
  }

  /**
   * Adds a linear function of the weights, {@code [replicas, ..., terms]}, with any standard
   * errors.
   */
  private void add(
      IntFunction<Label> labels,
      List<Term> terms,
      Weights weights,
      Function<Weights, NDArray> contrast) {
    NDArray map = unstandardize(terms, weights.manager());
    Function<Weights, NDArray> raw = at -> exact(contrast.apply(at)).matMul(map);
    double[] sds = information == null ? null : lengths(raw.apply(information.spread()));
    Weights flat = information == null ? null : information.flat();
    if (sds != null && flat != null) {
      double[] involved = lengths(raw.apply(flat).div(Ops.sum(map.square(), 0).sqrt()));
      for (int i = 0; i < sds.length; i++) {
        if (involved[i] > UNDETERMINED) {
          sds[i] = 0;
          undetermined =
              undetermined != null ? undetermined : whyFlat(labels.apply(i / terms.size()));
        }
      }
    }
    add(labels, terms, Host.doubles(raw.apply(weights)), sds);
  }

  /** An sd of 0 is that of a baseline, or stands for none. */
  private void add(
      IntFunction<Label> labels, List<Term> terms, double[] means, double @Nullable [] sds) {
    for (int i = 0; i < means.length; i++) {
      Label label = labels.apply(i / terms.size());
      int term = i % terms.size();
      double estimate = label.scale.sd() * means[i] + (term == 0 ? label.scale.center() : 0);
      Double sd = sds == null || sds[i] == 0 ? null : label.scale.sd() * sds[i];
      list.add(
          new Summary.Coefficient(
              label.part, label.expert, label.outcome, terms.get(term).name(), estimate, sd));
    }
  }

  private String whyFlat(Label label) {
    if (label.isTransition) {
      return "a transition is never or always made (" + label.outcome + ")";
    }
    if (label.part.equals("gate")) {
      return "the gate's boundary for expert "
          + label.expert
          + " has become a step, or two experts are alike";
    }
    return "expert "
        + label.expert
        + (encoding.target().isNumber()
            ? encoding.target().logCount() == null
                ? " has too few distinct rows"
                : " has too few rows, or only zero counts, for some term"
            : " separates its classes");
  }

  /** Over the first axis. */
  private static double[] lengths(NDArray vectors) {
    return Host.doubles(Ops.sum(vectors.square(), 0).sqrt());
  }

  private static NDArray exact(NDArray array) {
    return array.toType(DataType.FLOAT64, false);
  }

  /** The matrix that takes a row of coefficients for standardised terms to one for raw terms. */
  private static NDArray unstandardize(List<Term> terms, NDManager manager) {
    int size = terms.size();
    double[] map = new double[size * size];
    for (int i = 0; i < size; i++) {
      Term term = terms.get(i);
      for (int power = 0; power <= term.power(); power++) {
        map[i * size + (power == 0 ? 0 : i - term.power() + power)] = term.polynomial().get(power);
      }
      Term.Siblings siblings = term.siblings();
      for (int j = 0; siblings.factor() != 0 && j < siblings.count(); j++) {
        map[i * size + i - siblings.index() + j] += siblings.factor();
      }
    }
    return Host.upload(manager, map, size, size);
  }
}
